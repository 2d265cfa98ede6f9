"""A run folder for each period, so that one unchanged command can be scheduled."""

import re
from datetime import UTC, date, datetime

from ..infra import lock
from ..infra.errors import BusyError, require
from ..infra.store import Store, open_store
from .manifest import MANIFEST, Manifest

FORMATS = {"month": "%Y-%m", "week": "%G-W%V", "day": "%Y-%m-%d"}


def period_folder(parent: Store, period: str, day: date | None) -> Store:
    require(period in FORMATS, "--period", period, f"use one of {', '.join(FORMATS)}")
    return open_store(parent.locate((day or datetime.now(UTC)).strftime(FORMATS[period])))


def prune_periods(parent: Store, current: Store, keep: int, lease_seconds: float) -> None:
    """Delete the run folders of earlier periods, so that `keep` remain with the current one."""
    label = current.uri.rpartition("/")[2]
    pattern = re.sub(r"\d", r"\\d", label) + "/" + re.escape(MANIFEST)
    earlier = [
        name.partition("/")[0] for name in parent.names() if re.fullmatch(pattern, name) and name < label
    ]
    for folder in earlier[: max(len(earlier) - (keep - 1), 0)]:
        run = open_store(parent.locate(folder))
        Manifest.read(run)
        try:
            with lock.hold(run, lease_seconds):
                # The manifest goes last, so that the next job finishes what a killed one began.
                run.delete(*(name for name in run.names() if name not in (MANIFEST, lock.LOCK)), MANIFEST)
        except BusyError:
            continue
        run.delete(lock.LOCK)
