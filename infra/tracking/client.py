"""The one door to MLflow: a few calls on one experiment, in a database or on a server.

MLflow's defaults reach beyond this machine and wait minutes for a server, so they are changed before its
import. Every text that passes through here loses its credentials.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock

from ..errors import WordbreedError
from ..messages import redact
from ..settings import TrackingSettings
from . import database

Status = Literal["RUNNING", "FINISHED", "KILLED", "FAILED"]

PARENT_TAG, NOTE_TAG = "mlflow.parentRunId", "mlflow.note.content"
LONGEST_VALUE = 6000  # MLflow's limit
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    # A request that is sent again could create its run twice. The next sync is the retry.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
}
DEFAULTS = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "10", "MLFLOW_LOGGING_LEVEL": "CRITICAL"}


class TrackingError(WordbreedError):
    """MLflow could not be read or written."""


class Point(NamedTuple):
    """MLflow drops a point that it already has, provided that the time is the same too."""

    key: str
    value: float
    time: float
    step: int = 0


class Run(NamedTuple):
    id: str
    name: str
    status: Status
    tags: dict[str, str]
    params: dict[str, str]


def import_mlflow() -> Any:
    os.environ.update({**DEFAULTS, **os.environ, **ENVIRONMENT})
    import mlflow

    return mlflow


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))


class Tracker:
    def __init__(self, uri: str, experiment: str, artifacts: str | None) -> None:
        self.uri, self.mlflow = uri, import_mlflow()
        self.client = self.mlflow.MlflowClient(uri)
        found = self.client.get_experiment_by_name(experiment)
        # Without this tag the UI opens on its view for chat models.
        kind = {"mlflow.experimentKind": "custom_model_development"}
        self.experiment: str = (
            found.experiment_id if found else self.client.create_experiment(experiment, artifacts, kind)
        )

    def runs(self, tags: Mapping[str, str], status: Status | None = None) -> list[Run]:
        """The runs with these tags, whose values are ids and numbers, never a user's text."""
        terms = [f"tags.`{key}` = '{value}'" for key, value in tags.items()]
        query = " and ".join(terms + [f"attributes.status = '{status}'"] * bool(status))
        found: list[Run] = []
        token = None
        while True:
            page = self.client.search_runs([self.experiment], query, page_token=token)
            found += map(_plain, page)
            if not (token := page.token):
                return found

    def create(self, name: str, started: float, tags: Mapping[str, object]) -> Run:
        return _plain(self.client.create_run(self.experiment, _millis(started), _texts(tags), _text(name)))

    def log(self, run: Run, points: Iterable[Point], params: Mapping[str, object] | None = None) -> None:
        """A param cannot change, so those that `run` already has are left as they are."""
        entities = self.mlflow.entities
        self.client.log_batch(
            run.id,
            [entities.Metric(key, float(value), _millis(at), step) for key, value, at, step in points],
            [entities.Param(*item) for item in _texts(params or {}).items() if item[0] not in run.params],
            synchronous=True,
        )

    def tag(self, run: Run, key: str, value: object) -> None:
        self.client.set_tag(run.id, key, _text(value), synchronous=True)

    def set_status(self, run: Run, status: Status, ended: float | None = None) -> None:
        if status == "RUNNING":
            self.client.update_run(run.id, status)
        else:
            self.client.set_terminated(run.id, status, _millis(ended or time.time()))

    def attach(self, run: Run, name: str, text: str) -> None:
        self.client.log_text(run.id, text, name)

    def page(self, run: Run, artifact: str) -> str:
        """The run's page with an artifact open, relative to the UI's address."""
        page = f"#/experiments/{self.experiment}/runs/{run.id}"
        return f"{page}/artifacts/{artifact}?workflowType=machine_learning"


@contextmanager
def open_tracker(uri: str | Path, experiment: str, folder_id: str = "") -> Iterator[Tracker]:
    """`uri` is MLflow's, or the path of the run folder `folder_id`'s own store.

    A SQLite file has one writer: this block."""
    try:
        with ExitStack() as stack:
            mlflow, artifacts = import_mlflow(), None
            if path := database.path_of(uri):
                path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(path.with_name(f".{path.name}.lock")))
                if isinstance(uri, Path):
                    database.repair(path, folder_id)
                if not path.exists():
                    database.create(path, mlflow.MlflowClient)
                uri, artifacts = database.uri_of(path), database.artifacts_of(path)
            yield Tracker(str(uri), experiment, artifacts)
    except WordbreedError:
        raise
    except Exception as error:  # each of MLflow's stores and artifact repositories has errors of its own
        raise TrackingError(redact(f"Cannot update MLflow at {uri} ({_cause(error)}).")) from error


def log_evaluation(uri: str, name: str, params: dict[str, str], metrics: dict[str, float]) -> None:
    """One finished run with these scores, in the store or on the server at `uri`."""
    with open_tracker(uri, TrackingSettings().experiment) as tracker:
        now = time.time()
        run = tracker.create(name, now, {"wordbreed.kind": "evaluation"})
        tracker.log(run, [Point(key, value, now) for key, value in metrics.items()], params)
        tracker.set_status(run, "FINISHED")


def _cause(error: BaseException) -> str:
    """The innermost error: "Connection refused", and not the three libraries' accounts of it."""
    while (inner := error.__cause__ or error.__context__) and str(inner):
        error = inner
    return " ".join(redact(str(error)).split())[:300].rstrip(".")


def _plain(run: Any) -> Run:
    return Run(run.info.run_id, run.info.run_name, run.info.status, run.data.tags, run.data.params)


def _text(value: object) -> str:
    return redact(str(value)).encode(errors="replace").decode()[:LONGEST_VALUE]


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    return {key: _text(value) for key, value in values.items()}


def _millis(seconds: float) -> int:
    return round(seconds * 1000)
