"""The one door to MLflow. Its defaults reach beyond this machine, so they are switched off before its import."""

import os
import time
from typing import Any

from .messages import redact
from .settings import TrackingSettings

OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


def connect(uri: str) -> Any:
    os.environ.update(OFFLINE)
    from mlflow import MlflowClient

    return MlflowClient(uri)


def log_evaluation(uri: str, name: str, params: dict[str, str], metrics: dict[str, float]) -> None:
    """One finished run with these scores, in the store or on the server at `uri`."""
    client, now = connect(uri), int(time.time() * 1000)
    from mlflow.entities import Metric, Param

    title = TrackingSettings().experiment
    found = client.get_experiment_by_name(title)
    experiment = found.experiment_id if found else client.create_experiment(title)
    run = client.create_run(experiment, run_name=redact(name)).info.run_id
    client.log_batch(
        run,
        [Metric(key, value, now, 0) for key, value in metrics.items()],
        [Param(key, redact(value)) for key, value in params.items()],
    )
    client.set_terminated(run)
