"""Recording how a job ends, in the run's manifest, from which every view takes it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..infra import activity
from ..infra.errors import BusyError, WordbreedError
from ..infra.storage import lock
from ..infra.storage.store import Store
from .run_folder.manifest import Manifest, ending_of
from .settings.schema import Settings, tracking_of
from .views.updating import Views


@contextmanager
def recorded(store: Store, manifest: Manifest, settings: Settings) -> Iterator[None]:
    """Note that the job has begun, and where it is tracked, and then how it ended."""
    manifest.settings = manifest.settings | tracking_of(settings.to_record())
    manifest.state, manifest.message, manifest.exit_code, manifest.ended_in = "running", "", 0, ""
    manifest.started, manifest.ended = time.time(), None
    manifest.save(store)
    try:
        yield
    except Exception as error:
        with suppress(WordbreedError, OSError):  # a full disk or a lost lease must not hide the cause
            _note_end(store, error)
        raise
    _note_end(store, None)


@contextmanager
def recording_a_failed_start(store: Store, period: str | None, settings: Settings) -> Iterator[None]:
    """Nobody is watching a period's job, so one that cannot even start leaves a run that says why.

    A folder that holds prepared text, or anything that is not a run, stays as it is."""
    try:
        yield
    except WordbreedError as error:
        if period and not isinstance(error, BusyError):
            with suppress(WordbreedError, OSError):
                _note_failed_start(store, period, settings, error)
        raise


def _note_failed_start(store: Store, period: str, settings: Settings, error: WordbreedError) -> None:
    if not Manifest.find(store) and set(store.names()) - {lock.LOCK}:
        return
    with lock.hold(store, settings.cluster.lease_seconds):
        manifest = Manifest.find(store) or Manifest(period=period)
        if not manifest.documents:
            with Views(store, settings.tracking) as views, recorded(store, manifest, settings):
                views.refresh()
                raise error


def _note_end(store: Store, error: Exception | None) -> None:
    manifest = Manifest.read(store)
    manifest.state, manifest.message, manifest.exit_code = ending_of(error)
    manifest.ended, manifest.ended_in = time.time(), activity.current.stage if error else ""
    manifest.save(store)
