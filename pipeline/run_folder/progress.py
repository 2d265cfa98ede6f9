"""A running job's sign of life: what it is doing, written every few seconds and removed when it ends."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime

from ...infra import activity
from ...infra.errors import RunFolderError
from ...infra.messages import duration
from ...infra.records import Record, RecordFormat
from ...infra.storage.store import Store

PROGRESS = ".wordbreed-progress.json"
PROGRESS_FORMAT = RecordFormat(1, ("stage", "updated", "advanced", "variants"))
STAGES = {
    "input": "checking the input",
    "documents": "reading the text",
    "corpus": "building the dictionary",
    "gate": "checking the corpus",
    "training": "training",
    "export": "exporting the vectors",
    "publishing": "publishing",
}
VARIANT = re.compile(r"round-(\d+)/(.+)")


def write_progress(store: Store) -> None:
    now = dict(vars(activity.current))
    variants = [
        {"round": int(found[1]), "variant": found[2], "fraction": fraction, "loss": loss}
        for name, (fraction, loss) in sorted(now.pop("units").copy().items(), key=lambda e: (len(e[0]), e[0]))
        if (found := VARIANT.search(name))
    ]
    record = {"version": PROGRESS_FORMAT.version, **now, "variants": variants, "updated": time.time()}
    store.replace(PROGRESS, record)


def clear_progress(store: Store) -> None:
    if store.is_claimed(PROGRESS):
        store.delete(PROGRESS)


def read_progress(store: Store) -> Record | None:
    with suppress(RunFolderError):  # the next one will be whole
        return store.record(PROGRESS, PROGRESS_FORMAT)
    return None


def describe_step(progress: Record) -> str:
    """Such as "Reading the text: finding duplicates, 40% done, 3 min left"."""
    stage, step = STAGES.get(progress["stage"], "starting").capitalize(), progress["step"]
    parts = [step[:1].lower() + step[1:]] * (step not in ("", stage))
    if progress["fraction"] is not None:
        parts.append(f"{progress['fraction']:.0%} done")
    if progress["seconds_left"] is not None:
        parts.append(f"{duration(progress['seconds_left'])} left")
    return f"{stage}: {', '.join(parts)}" if parts else stage


def describe_hardware(progress: Record) -> str:
    return ". ".join(filter(None, (progress["hardware"], progress["placement"].rstrip("."))))


def clock_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
