"""A run folder for each period, so that one unchanged command can be scheduled."""

import re
from contextlib import suppress
from datetime import date, timedelta

from ...infra.errors import BusyError, RunFolderError, require
from ...infra.messages import say
from ...infra.storage import lock
from ...infra.storage.disk import DiskStore
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...infra.tracking.database import ARTIFACTS, holds_other_runs
from ..catalogue import Catalogue, version_id
from .manifest import MANIFEST, Manifest
from .status import run_state

FORMATS = {"month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d"}
PLACEHOLDER = re.compile(r"\{(period|previous)(?::([^{}]*))?\}")


def period_folder(parent: Store, period: str, day: date) -> Store:
    require(period in FORMATS, "--period", period, f"use one of {', '.join(FORMATS)}")
    return open_store(parent.locate(day.strftime(FORMATS[period])))


def with_dates(given: str, period: str, day: date) -> str:
    """Fill in `{period}` and `{previous}`: that period's name, or its first day as in `{period:%Y}`."""

    def first_day(day: date) -> date:
        return day - timedelta({"month": day.day - 1, "week": day.weekday(), "day": 0}[period])

    days = {"period": first_day(day), "previous": first_day(first_day(day) - timedelta(1))}
    return PLACEHOLDER.sub(lambda found: days[found[1]].strftime(found[2] or FORMATS[period]), given)


def prune_periods(
    parent: Store, current: Store, target: Store | None, keep: int, lease_seconds: float
) -> None:
    """Delete the periods' runs that are older than the last `keep` good ones, the current included."""
    withdrawn = [version_id(folder) for folder in Catalogue.open(target).withdrawn] if target else []

    def is_good(run: Store, manifest: Manifest) -> bool:
        return run_state(run, manifest) == "finished" and (manifest.release or {}).get("id") not in withdrawn

    label = current.uri.rpartition("/")[2]
    pattern = re.sub(r"\d", r"\\d", label)
    earlier = [name for name in parent.folders() if re.fullmatch(pattern, name) and name < label]
    good = int(is_good(current, Manifest.read(current)))
    for run in (open_store(parent.locate(folder)) for folder in reversed(earlier)):
        # Another program's folder, a damaged one or a busy one is not ours to judge.
        with suppress(RunFolderError, BusyError):
            manifest = Manifest.read(run)
            if manifest.period and good >= keep:
                _delete_run(run, manifest, lease_seconds)
            elif manifest.period:
                good += is_good(run, manifest)


def _delete_run(run: Store, manifest: Manifest, lease_seconds: float) -> None:
    with lock.hold(run, lease_seconds):
        run.clear_drafts()
        names = [name for name in run.written() if name != MANIFEST]
        if any(
            holds_other_runs(run.local_folder / name, manifest.id) for name in names if name.endswith(".db")
        ):
            names = [name for name in names if "mlflow" not in name and not name.startswith(ARTIFACTS)]
        run.delete(*names)
        run.delete(MANIFEST)  # last, so that the next job finishes what a killed one began
    lock.remove(run)
    if others := run.names():
        say(f"Removed the run in {run.uri}, and left {len(others):,} other files there.", event="removed")
        return
    if isinstance(run, DiskStore):
        with suppress(OSError):
            run.root.rmdir()
    say(f"Removed the run {run.uri}.", event="removed")
