"""The one door to MLflow: a few calls on one experiment, in a database or on a server.

MLflow's defaults reach beyond this machine and wait minutes for a server, so they are changed before its
import. Every text that passes through here loses its credentials.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock

from ..errors import WordbreedError
from ..messages import redact
from ..settings import TrackingSettings
from . import database, layout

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
    started: float
    deleted: bool


class ModelVersion(NamedTuple):
    model: str
    number: str
    source: str
    tags: dict[str, str]


def import_mlflow() -> Any:
    os.environ.update({**DEFAULTS, **os.environ, **ENVIRONMENT})
    import mlflow

    return mlflow


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://", "databricks"))


class Tracker:
    def __init__(self, uri: str, experiment: str, artifacts: str | None) -> None:
        self.uri, self.mlflow = uri, import_mlflow()
        self.client = self.mlflow.MlflowClient(uri, registry_uri=uri)
        if uri.startswith("databricks") and not experiment.startswith("/"):  # it takes only paths
            experiment = f"/Shared/{experiment}"
        found = self.client.get_experiment_by_name(experiment)
        # Without the first tag the UI opens on its view for chat models.
        tags = {"mlflow.experimentKind": "custom_model_development", layout.VIEW_TAG: layout.SAVED_VIEW}
        self.experiment: str = (
            found.experiment_id if found else self.client.create_experiment(experiment, artifacts, tags)
        )
        if found and found.lifecycle_stage == "deleted":  # it keeps its name, so no other can be made
            self.client.restore_experiment(self.experiment)
        if found and layout.VIEW_TAG not in found.tags:
            self.client.set_experiment_tag(self.experiment, layout.VIEW_TAG, layout.SAVED_VIEW)

    def runs(
        self, tags: Mapping[str, str], status: Status | None = None, params: Mapping[str, str] | None = None
    ) -> list[Run]:
        """The runs, even deleted ones, with these values: ids and numbers, never a user's text."""
        terms = [f"tags.`{key}` = '{value}'" for key, value in tags.items()]
        terms += [f"params.`{key}` = '{value}'" for key, value in (params or {}).items()]
        query = " and ".join(terms + [f"attributes.status = '{status}'"] * bool(status))
        every = self.mlflow.entities.ViewType.ALL
        return list(map(_plain, _pages(partial(self.client.search_runs, [self.experiment], query, every))))

    def create(self, name: str, started: float, tags: Mapping[str, object]) -> Run:
        return _plain(self.client.create_run(self.experiment, _millis(started), _texts(tags), _text(name)))

    def restore(self, run: Run) -> None:
        if run.deleted:
            self.client.restore_run(run.id)

    def log(
        self,
        run: Run,
        points: Iterable[Point] = (),
        params: Mapping[str, object] | None = None,
        tags: Mapping[str, object] | None = None,
    ) -> None:
        """Send what `run` lacks. A param cannot change, and an empty tag is removed."""
        entities, changed = self.mlflow.entities, _changed(run.tags, tags or {})
        batch = (
            [entities.Metric(key, float(value), _millis(at), step) for key, value, at, step in points],
            [entities.Param(*item) for item in _texts(params or {}).items() if item[0] not in run.params],
            [entities.RunTag(*item) for item in changed.items() if item[1]],
        )
        if any(batch):
            self.client.log_batch(run.id, *batch, synchronous=True)
        for key in (key for key, value in changed.items() if not value):
            self.client.delete_tag(run.id, key)
        run.tags.update(changed)

    def set_status(self, run: Run, status: Status, ended: float | None = None) -> None:
        if status == "RUNNING":
            self.client.update_run(run.id, status)
        else:
            self.client.set_terminated(run.id, status, _millis(ended or time.time()))

    def attach(self, run: Run, name: str, text: str) -> None:
        self.client.log_text(run.id, text, name)

    def model_versions(self, model: str) -> list[ModelVersion]:
        """The versions of a registered model, which is created if need be."""
        try:
            self.client.create_registered_model(model)
        except self.mlflow.MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        found = _pages(partial(self.client.search_model_versions, f"name = '{model}'"))
        return [ModelVersion(model, each.version, each.source, each.tags) for each in found]

    def register(self, model: str, source: str, run: Run | None, tags: Mapping[str, object]) -> ModelVersion:
        made = self.client.create_model_version(model, source, run and run.id, _texts(tags))
        return ModelVersion(model, made.version, source, _texts(tags))

    def tag_version(self, version: ModelVersion, tags: Mapping[str, object]) -> None:
        for key, value in _changed(version.tags, tags).items():
            self.client.set_model_version_tag(version.model, version.number, key, value)

    def set_alias(self, version: ModelVersion, alias: str) -> None:
        self.client.set_registered_model_alias(version.model, alias, version.number)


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
                    database.upgrade(path, mlflow)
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
    info, deleted = run.info, run.info.lifecycle_stage == "deleted"
    return Run(
        info.run_id,
        info.run_name,
        info.status,
        run.data.tags,
        run.data.params,
        info.start_time / 1000,
        deleted,
    )


def _pages(search: Callable[..., Any]) -> Iterator[Any]:
    yield from (page := search())
    while page.token:
        yield from (page := search(page_token=page.token))


def _changed(tags: Mapping[str, str], wanted: Mapping[str, object]) -> dict[str, str]:
    return {key: value for key, value in _texts(wanted).items() if tags.get(key, "") != value}


def _text(value: object) -> str:
    return redact(str(value)).encode(errors="replace").decode()[:LONGEST_VALUE]


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    return {key: _text(value) for key, value in values.items()}


def _millis(seconds: float) -> int:
    return round(seconds * 1000)
