"""The views by hand, from outside a job: catching up, and serving MLflow's UI."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...infra import stopping
from ...infra.errors import RunFolderError, Stopped
from ...infra.messages import redact, say
from ...infra.settings import TrackingSettings
from ...infra.storage import lock
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...infra.tracking.client import TrackingError, is_server
from ...infra.tracking.ui import serving
from ..report.page import Report
from ..run_folder.housekeeping import restore_ledger
from ..run_folder.manifest import Manifest
from ..run_folder.status import REPORT
from .sync import Synced, sync

SECONDS_BETWEEN_SYNCS = 20


def catch_up(folder: str | Path, uri: str | None = None) -> list[str]:
    """Write the report and sync MLflow. Returns a line on where each is."""
    store = open_store(folder)
    manifest = Manifest.read(store)
    if not lock.is_held(store):  # or else the job writes it
        restore_ledger(store, manifest)
        Report(store).write()
    lines = [f"Report: {store.locate(store.free_name(REPORT))}"]
    if manifest.training:
        synced = _sync(store, _settings(manifest, uri))
        lines.append(f"MLflow: {_url(synced.uri, synced) if is_server(synced.uri) else redact(synced.uri)}")
    return lines


def serve(folder: str | Path, show: Callable[[str], None], port: int = 0, uri: str | None = None) -> None:
    """Sync, call `show` with the job's page, and serve it until a signal, unless a server already does."""
    store = open_store(folder)
    manifest = Manifest.read(store)
    if not manifest.training:
        raise RunFolderError(
            f"{store.uri} has no training to show yet. `wordbreed status` shows its corpus report."
        )
    settings = _settings(manifest, uri)
    with suppress(Stopped), stopping.on_signals():
        synced = _sync(store, settings)
        if is_server(synced.uri):
            show(_url(synced.uri, synced))
            return
        with serving(synced.uri, port) as address:
            show(f"{address}{synced.page}")
            say("Serving MLflow's UI. Ctrl-C ends it.", event="dashboard")
            while True:
                # A signal that reaches one of the server's threads does not cut this thread's sleep short.
                for _ in range(4 * SECONDS_BETWEEN_SYNCS):
                    time.sleep(0.25)
                # The job may be on another machine, with a store of its own.
                if synced.running:
                    with suppress(TrackingError):
                        synced = sync(store, settings)


def _settings(manifest: Manifest, uri: str | None) -> TrackingSettings:
    saved, variable = manifest.settings.get("tracking.uri", ""), os.environ.get("MLFLOW_TRACKING_URI", "")
    # The saved address has no credentials; the variable may have them.
    uri = uri or (variable if redact(variable) == saved else saved)
    return TrackingSettings(uri=uri, experiment=manifest.settings.get("tracking.experiment", "wordbreed"))


def _sync(store: Store, settings: TrackingSettings) -> Synced:
    try:
        return sync(store, settings)
    except TrackingError as error:
        raise TrackingError(
            f"{error} Check the address and credentials, or give another --mlflow."
        ) from error


def _url(address: str, synced: Synced) -> str:
    return f"{redact(address).rstrip('/')}/{synced.page}"
