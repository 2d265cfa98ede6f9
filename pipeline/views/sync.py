"""Copying a run's records to MLflow: a parent run for the training, and a child for each candidate.

MLflow itself says how far it has come: the parent's tag counts the rounds that are complete. Within a round,
runs are found by name and points carry their records' times, so a sync may be killed or repeated anywhere.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...breeding.history import fallbacks, read_rounds, winners
from ...infra.records import Record
from ...infra.settings import TrackingSettings
from ...infra.storage.disk import DiskStore
from ...infra.storage.store import Store
from ...infra.tracking.client import NOTE_TAG, PARENT_TAG, Point, Run, Status, Tracker, open_tracker
from ...infra.tracking.database import ARTIFACTS, FOLDER_TAG, holds_run_of
from ..report.page import Pace, Report
from ..run_folder.manifest import Manifest
from ..run_folder.probe_record import read_probe
from ..run_folder.status import REPORT, run_state

DATABASE = "mlflow.db"
TRAINING_TAG, SYNCED_TAG = "wordbreed.training", "wordbreed.rounds_synced"
PROBED_TAG = "wordbreed.probe_synced"
STATUS: dict[str, Status] = {
    "running": "RUNNING",
    "finished": "FINISHED",
    "failed": "FAILED",
    "refused": "FAILED",
}
STEPS_PER_ROUND = 100  # so that the curves of a lineage join up in one chart


class Synced(NamedTuple):
    uri: str
    page: str  # relative to the UI's address
    running: bool
    complete: bool = True


def destination(store: Store, settings: TrackingSettings) -> str | Path:
    """The user's MLflow, or else the run's own database, which is never someone else's file."""
    if uri := settings.uri or os.environ.get("MLFLOW_TRACKING_URI"):
        return uri
    local, folder_id = DiskStore(store.local_folder), Manifest.read(store).id
    name = local.free_name(
        DATABASE, lambda name: local.is_claimed(name) or holds_run_of(local.root / name, folder_id)
    )
    for each in (name, f".{name}.lock"):
        if not local.is_claimed(each):
            local.claim(each)
    return local.root / name


def sync(
    store: Store,
    settings: TrackingSettings,
    *,
    for_job: bool = False,
    pace: Pace | None = None,
    go_on: Callable[[], bool] = lambda: True,
) -> Synced:
    """Bring MLflow up to date. `go_on` is asked before each round; after a no, only the status is set."""
    where, pace = destination(store, settings), pace or Pace()
    with open_tracker(where, settings.experiment, Manifest.read(store).id) as tracker:
        manifest = Manifest.read(store)
        training, status = manifest.training, STATUS.get(run_state(store, manifest), "KILLED")
        running = status == "RUNNING"
        known = {run.tags[TRAINING_TAG]: run for run in tracker.runs({FOLDER_TAG: manifest.id})}
        parent = known.pop(training["fingerprint"], None) if training else None
        if running and not for_job and not isinstance(where, Path):
            # The job writes there, maybe from another machine, where no lock of ours reaches.
            return Synced(tracker.uri, tracker.page(parent, REPORT) if parent else "", running)
        for replaced in known.values():
            if replaced.status == "RUNNING":
                _end_children(tracker, replaced)
                tracker.set_status(replaced, "KILLED")
        if training is None:
            return Synced(tracker.uri, "", running)
        parent = parent or _create_parent(tracker, store, manifest, training)
        if SYNCED_TAG not in parent.tags:
            _describe_parent(tracker, parent, manifest, training)
        if running and parent.status != status:
            tracker.set_status(parent, status)
        complete = _copy_rounds(tracker, parent, store, training, go_on)
        _copy_probe(tracker, parent, read_probe(store, training["folder"]))
        if not complete:
            _end_children(tracker, parent)
        if not running and (parent.status != status or status != "FINISHED"):
            tracker.set_status(parent, status, manifest.ended)
        if parent.tags.get("message", "") != manifest.message:
            tracker.tag(parent, "message", manifest.message)
        if complete and not (running and pace.left()):
            with pace.timing():
                for name, text in Report(store).files().items():
                    if isinstance(where, Path):
                        DiskStore(where.parent).claim(f"{ARTIFACTS}/{parent.id}/artifacts/{name}")
                    tracker.attach(parent, name, text)
        return Synced(tracker.uri, tracker.page(parent, REPORT), running, complete)


def _create_parent(tracker: Tracker, store: Store, manifest: Manifest, training: Record) -> Run:
    tags = {FOLDER_TAG: manifest.id, TRAINING_TAG: training["fingerprint"], "wordbreed.kind": "job"}
    return tracker.create(store.uri.rpartition("/")[2], training["started"], {**tags, "folder": store.uri})


def _describe_parent(tracker: Tracker, parent: Run, manifest: Manifest, training: Record) -> None:
    params = {
        **training["settings"],
        "command": training["command"],
        "train.windows": training["windows"],
        "breeding.variants": training["variants"],
        "sources": " , ".join(manifest.sources),
        **({"from": manifest.origin["location"]} if manifest.origin else {}),
    }
    tracker.log(parent, [], params)
    shows = "the family tree, the loss, the hyperparameters, the neighbours and the corpus"
    tracker.tag(parent, NOTE_TAG, f"[The report]({tracker.page(parent, REPORT)}) shows {shows}.")
    tracker.tag(parent, SYNCED_TAG, 0)


def _end_children(tracker: Tracker, parent: Run) -> None:
    for child in tracker.runs({PARENT_TAG: parent.id}, "RUNNING"):
        tracker.set_status(child, "KILLED")


def _copy_rounds(
    tracker: Tracker, parent: Run, store: Store, training: Record, go_on: Callable[[], bool]
) -> bool:
    first = int(parent.tags.get(SYNCED_TAG, 0)) + 1
    for finished in read_rounds(store, training["folder"], first):
        if not go_on():
            return False
        number = finished["number"]
        # Only the first of these rounds can have been begun.
        begun = tracker.runs({PARENT_TAG: parent.id, "round": str(number)}) if number == first else []
        by_name = {run.name: run for run in begun}
        for candidate in finished["candidates"]:
            _copy_candidate(tracker, parent, finished, candidate, by_name.get(candidate["name"]))
        tracker.log(parent, _round_points(finished))
        if "hardware" in finished:
            tracker.tag(parent, "hardware", finished["hardware"])
        for cause in fallbacks([finished]):
            tracker.tag(parent, "fallback", cause)
        tracker.tag(parent, SYNCED_TAG, number)
    return True


def _copy_probe(tracker: Tracker, parent: Run, probe: Record | None) -> None:
    """A round is probed after it is committed, so its score has a counter of its own."""
    if probe:
        fingerprint, _, count = parent.tags.get(PROBED_TAG, "").partition(":")
        new = probe["rounds"][int(count) if fingerprint == probe["fingerprint"] else 0 :]
        name = "probe/" + re.sub(r"[^a-z0-9-]", "_", probe["title"].lower())
        if new:
            tracker.log(parent, [Point(name, each["score"], each["finished"], each["round"]) for each in new])
            tracker.tag(parent, PROBED_TAG, f"{probe['fingerprint']}:{len(probe['rounds'])}")


def _copy_candidate(
    tracker: Tracker, parent: Run, finished: Record, candidate: Record, run: Run | None
) -> None:
    number, started, ended = finished["number"], candidate["started"], candidate["finished"]
    won = candidate["name"] in finished["winners"]
    tags = {PARENT_TAG: parent.id, "wordbreed.kind": "candidate", "round": number, "won": str(won).lower()}
    run = run or tracker.create(candidate["name"], started, tags)
    params = {
        **candidate["genes"],
        "round": number,
        "kind": candidate["kind"],
        "parent": candidate["parent"] or "none",
        "dictionary": finished["dictionary"],
        "device": finished["device"],
        **{key: candidate[key] for key in ("engine", "fallback") if candidate.get(key)},
        **({"merged_from": " ".join(candidate["sources"])} if "sources" in candidate else {}),
    }
    scores = {
        "validation_loss": candidate["loss"],
        "difference": candidate["difference"],
        "standard_error": candidate["standard_error"],
        "windows_per_second": _speed([candidate]),
        "won": won,
    }
    points = [Point(key, value, ended, number) for key, value in scores.items() if value is not None]
    for index, loss in enumerate(candidate["curve"], 1):
        part = index / len(candidate["curve"])
        step = round((number - 1 + part) * STEPS_PER_ROUND)
        points.append(Point("training_loss", loss, started + part * (ended - started), step))
    tracker.log(run, points, params)
    tracker.set_status(run, "FAILED" if candidate["loss"] is None else "FINISHED", ended)


def _round_points(finished: Record) -> list[Point]:
    best = winners(finished)[0]
    values = {
        "validation_loss": best["loss"],
        "dictionary_words": finished["dictionary"],
        "windows_per_second": _speed(finished["candidates"]),
        "round_seconds": finished["finished"] - finished["started"],
        **{f"winner/{name}": value for name, value in best["genes"].items()},
    }
    at, number = finished["finished"], finished["number"]
    return [Point(key, value, at, number) for key, value in values.items() if value is not None]


def _speed(candidates: list[Record]) -> float | None:
    seconds = sum(each["seconds"] for each in candidates)
    return sum(each["windows"] for each in candidates) / seconds if seconds else None
