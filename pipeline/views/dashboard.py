"""The views by hand, from outside a job: catching up, and serving MLflow's UI and the live report."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...infra import stopping
from ...infra.errors import Stopped, Unavailable
from ...infra.messages import redact, say
from ...infra.records import Record
from ...infra.settings import TrackingSettings
from ...infra.storage import lock
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...infra.tracking.client import TrackingError, is_server, open_tracker
from ...infra.tracking.layout import run_list
from ...infra.tracking.ui import REPORT_PAGE, serving
from ..catalogue import Catalogue
from ..report.page import Report
from ..run_folder.housekeeping import restore_ledger
from ..run_folder.manifest import Manifest
from ..run_folder.status import REPORT, standing
from ..settings.decoding import Overrides
from ..settings.schema import decode
from .registry import sync_registry
from .sync import Synced, sync

SECONDS_BETWEEN_LOOKS = 3


def catch_up(folder: str | Path, uri: str | None = None) -> list[str]:
    """Write the report and sync MLflow, or a publish folder's registry. Returns a line on where each is."""
    store = open_store(folder)
    if not Manifest.find(store) and Catalogue.open(store).current:
        synced_to = catch_up_registry(store, {"tracking.uri": uri} if uri else {})
        return [f"MLflow: {redact(synced_to) or 'no server is named; give --mlflow'}"]
    manifest = Manifest.read(store)
    if not lock.is_held(store):  # or else the job writes it
        restore_ledger(store, manifest)
        Report(store).write()
    synced = _sync(store, _settings(manifest.settings, uri))
    where = _url(synced) if is_server(synced.uri) else redact(synced.uri)
    return [f"Report: {store.locate(store.free_name(REPORT))}", f"MLflow: {where}"]


def catch_up_registry(target: Store, overrides: Overrides = ()) -> str:
    """Sync the registry of the MLflow that the newest version was tracked in, and return its address.

    Without one, each run has a store of its own, which the next sync of that run brings up to date."""
    catalogue = Catalogue.read(target)
    saved = decode(overrides, saved=catalogue.version(catalogue.kept[0]).get("tracking")).tracking
    settings = replace(saved, uri=_address(saved.uri))
    if uri := settings.uri or os.environ.get("MLFLOW_TRACKING_URI", ""):
        with open_tracker(uri, settings.experiment) as tracker:
            sync_registry(tracker, target, settings.model)
    return uri


def serve(
    folder: str | Path, show: Callable[[list[str]], None], port: int = 0, uri: str | None = None
) -> None:
    """Sync, and call `show` with the addresses of the run's page in MLflow and of its live report.

    Both are served until a signal. If the run is on a server, there is only its page there."""
    store = open_store(folder)
    settings = _settings(Manifest.read(store).settings, uri)
    with stopping.on_signals():
        try:
            seen, synced = standing(store, Manifest.read(store)), _sync(store, settings)
            if is_server(synced.uri):
                show([_url(synced)])
                return
            runs = f"/{run_list(synced.experiment)}"
            with serving(synced.uri, port, synced.experiment, lambda: Report(store, mlflow=runs).html) as (
                root,
                query,
            ):
                show([f"{root}{query}{synced.page}", f"{root}{REPORT_PAGE}{query}"])
                say("Serving MLflow's UI and the live report. Ctrl-C ends it.", event="dashboard")
                _follow(store, settings, seen)
        except Stopped:
            if not stopping.requested():
                raise


def _follow(store: Store, settings: TrackingSettings, seen: Record) -> None:
    """A job may start, or be killed, or run on another machine with a store of its own."""
    while True:
        # A signal that reaches one of the server's threads does not cut this thread's sleep short.
        for _ in range(4 * SECONDS_BETWEEN_LOOKS):
            time.sleep(0.25)
        with suppress(TrackingError, Unavailable):
            if (now := standing(store, Manifest.read(store))) != seen:
                sync(store, settings)
                seen = now


def _settings(saved: Record, uri: str | None) -> TrackingSettings:
    names = ("uri", "experiment", "model")
    settings = TrackingSettings(**{n: saved[f"tracking.{n}"] for n in names if f"tracking.{n}" in saved})
    return replace(settings, uri=uri or _address(settings.uri))


def _address(saved: str) -> str:
    """The saved address has no credentials; the variable may have them."""
    variable = os.environ.get("MLFLOW_TRACKING_URI", "")
    return variable if redact(variable) == saved else saved


def _sync(store: Store, settings: TrackingSettings) -> Synced:
    try:
        return sync(store, settings)
    except TrackingError as error:
        raise TrackingError(
            f"{error} Check the address and credentials, or give another --mlflow."
        ) from error


def _url(synced: Synced) -> str:
    address = redact(synced.uri)
    return f"{address.rstrip('/')}/{synced.page}" if address.startswith("http") else address
