"""MLflow's SQLite file, with its artifacts beside it. The caller holds the file's lock.

Only this module knows MLflow's tables.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from ..messages import say
from ..storage.disk import DiskStore
from ..storage.store import kept_name

ARTIFACTS = "mlartifacts"
FOLDER_TAG = "wordbreed.id"
OUR_JOBS = f"SELECT run_uuid FROM tags WHERE key = '{FOLDER_TAG}' AND value = :id"
OUR_RUNS = (
    f"{OUR_JOBS} UNION SELECT run_uuid FROM tags WHERE key = 'mlflow.parentRunId' AND value IN ({OUR_JOBS})"
)


def path_of(uri: str | Path) -> Path | None:
    """The SQLite file that `uri` names, if it names one."""
    if isinstance(uri, Path):
        return uri
    if not uri.startswith("sqlite:///"):
        return None
    from sqlalchemy import make_url

    return Path(make_url(uri).database or "").absolute()


def uri_of(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(path)).render_as_string()


def artifacts_of(path: Path) -> str:
    return path.with_name(ARTIFACTS).as_uri()


def create(path: Path, initialise: Callable[[str], object]) -> None:
    """Aside, since a store whose creation was cut short can never be opened."""
    with DiskStore(path.parent).drafting() as draft:
        initialise(uri_of(draft))
        path.with_name(f"{path.name}-journal").unlink(
            missing_ok=True
        )  # a deleted store's would be played back
        draft.replace(path)


def upgrade(path: Path, mlflow: Any) -> None:
    """Migrate a store that an earlier MLflow wrote. One that cannot be is set aside, to be rebuilt."""
    try:
        if path.exists():
            mlflow.MlflowClient(uri_of(path))
        return
    except mlflow.MlflowException as error:
        if "mlflow db upgrade" not in str(error):
            raise
    from mlflow.db import commands

    store = DiskStore(path.parent)
    # On a copy, since a migration that is cut short cannot be resumed.
    with store.drafting() as migrated, store.drafting() as empty:
        _copy(path, migrated)
        try:
            commands.main(["upgrade", uri_of(migrated)], standalone_mode=False)
        except Exception:  # such as a later MLflow's schema; each migration has errors of its own
            _copy(path, kept := path.with_name(kept_name(path.name)))
            mlflow.MlflowClient(uri_of(empty))
            _copy(empty, path)
            message = f"This MLflow cannot read {path}, which is being rebuilt. It is kept as {kept}."
            say(message, event="kept", level="warning")
        else:
            _copy(migrated, path)
            say(f"{path} has been upgraded for MLflow {mlflow.__version__}.", event="tracking")


def _copy(source: Path, target: Path) -> None:
    """In one transaction, and into the same file, which MLflow keeps open."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target, timeout=20)) as new:
        old.backup(new)


def holds_run_of(path: Path, folder_id: str) -> bool:
    return _finds(path, OUR_JOBS, folder_id)


def holds_other_runs(path: Path, folder_id: str) -> bool:
    """Whether someone has logged work of their own in a run folder's store."""
    return _finds(path, f"SELECT 1 FROM runs WHERE run_uuid NOT IN ({OUR_RUNS})", folder_id)


def _finds(path: Path, query: str, folder_id: str) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=20, uri=True)) as connection:
            return connection.execute(query, {"id": folder_id}).fetchone() is not None
    except sqlite3.DatabaseError:
        return False


def repair(path: Path, folder_id: str) -> None:
    """Point our experiment's absolute paths at where the folder now is, or set a damaged file aside."""
    if not path.exists():
        return
    here = artifacts_of(path)
    ours = f"""SELECT experiment_id, artifact_location FROM experiments
        WHERE experiment_id IN (SELECT experiment_id FROM runs WHERE run_uuid IN ({OUR_JOBS}))
        OR NOT EXISTS (SELECT 1 FROM runs)"""
    try:
        with closing(sqlite3.connect(path, timeout=20)) as connection, connection:
            for experiment, there in connection.execute(ours, {"id": folder_id}).fetchall():
                if there == here or not there.endswith(f"/{ARTIFACTS}"):
                    continue
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    moved = f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?"
                    connection.execute(moved, [there, here, experiment])
    except sqlite3.DatabaseError as error:
        # SQLITE_ERROR here is a missing table. A busy or read-only store is not damaged.
        if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR"):
            raise
        DiskStore(path.parent).set_aside(path.name)
