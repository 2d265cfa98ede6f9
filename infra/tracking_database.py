"""MLflow's SQLite file, with its artifacts beside it. The caller holds the file's lock."""

import shutil
import sqlite3
import uuid
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

ARTIFACTS = "mlartifacts"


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
    drafts = path.with_name(f".{path.name}.draft")
    drafts.mkdir(exist_ok=True)
    draft = drafts / uuid.uuid4().hex
    initialise(uri_of(draft))
    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)  # a deleted store's would be played back
    draft.replace(path)
    shutil.rmtree(drafts, ignore_errors=True)


def repair(path: Path) -> None:
    """MLflow keeps absolute paths: point them at where the folder now is. Set a damaged file aside."""
    if not path.exists():
        return
    here = artifacts_of(path)
    moved = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ?"
    try:
        with closing(sqlite3.connect(path, timeout=20)) as connection, connection:
            for (there,) in set(connection.execute(moved, [f"%/{ARTIFACTS}"])) - {(here,)}:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    connection.execute(
                        f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [there, here]
                    )
    except sqlite3.DatabaseError as error:
        # SQLITE_ERROR here is a missing table. A busy or read-only store is not damaged.
        if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR"):
            raise
        path.replace(path.with_name(f"{path.name}.damaged"))
