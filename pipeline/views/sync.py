"""Copying a run's records to MLflow, as a parent run that is there from the job's start.

MLflow itself says how far it has come, so a sync may be killed or repeated anywhere, and puts back what it
needs of whatever was deleted there.
"""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...infra.records import Record
from ...infra.settings import TrackingSettings
from ...infra.storage.disk import DiskStore
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...infra.tracking import layout
from ...infra.tracking.client import NOTE_TAG, PARENT_TAG, Point, Run, Status, Tracker, open_tracker
from ...infra.tracking.database import ARTIFACTS, FOLDER_TAG, holds_run_of
from ..report.page import Pace, Report
from ..run_folder.manifest import Manifest
from ..run_folder.probe_record import read_probe
from ..run_folder.progress import clock_time, describe_hardware, describe_step
from ..run_folder.status import REPORT, describe_outcome, standing, variant_name
from .child_runs import STEPS_PER_ROUND, copy_rounds, end_children
from .registry import TRAINING_TAG, sync_registry

DATABASE = "mlflow.db"
PROBED_TAG = "wordbreed.probe_synced"
STATUS: dict[str, Status] = {
    "running": "RUNNING",
    "finished": "FINISHED",
    "prepared": "FINISHED",
    "failed": "FAILED",
    "refused": "FAILED",
}


class Synced(NamedTuple):
    uri: str
    experiment: str
    page: str  # relative to the UI's address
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
        now, training = standing(store, manifest, alive=for_job), manifest.training
        status = STATUS.get(now["state"], "KILLED")
        running = status == "RUNNING"
        parent, replaced = _find_parent(tracker, manifest)
        if running and not for_job and not isinstance(where, Path):
            # The job writes there, maybe from another machine, where no lock of ours reaches.
            return _synced(tracker, parent)
        for run in replaced:
            if run.status == "RUNNING" and not run.deleted:
                end_children(tracker, run)
                tracker.set_status(run, "FINISHED" if "vectors" in run.tags else "KILLED")
        parent = _ready_parent(tracker, parent, store, manifest)
        if running and parent.status != status:
            tracker.set_status(parent, status)
        complete = not training or copy_rounds(tracker, parent, store, training, go_on)
        if training:
            _copy_probe(tracker, parent, read_probe(store, training["folder"]))
        if not complete:
            end_children(tracker, parent)
        _copy_standing(tracker, parent, now)
        if not running:
            tracker.set_status(parent, status, manifest.ended or now["last_sign_of_life"] or parent.started)
        if complete and not (running and pace.left()):
            with pace.timing():
                for name, text in Report(store, alive=for_job).files().items():
                    if isinstance(where, Path):
                        DiskStore(where.parent).claim(f"{ARTIFACTS}/{parent.id}/artifacts/{name}")
                    tracker.attach(parent, name, text)
        if complete and now["release"] and not running:
            sync_registry(tracker, open_store(now["release"]["target"]), settings.model)
        return _synced(tracker, parent, complete)


def _synced(tracker: Tracker, parent: Run | None, complete: bool = True) -> Synced:
    experiment = tracker.experiment
    page = layout.run_page(experiment, parent.id, REPORT) if parent else layout.run_list(experiment)
    return Synced(tracker.uri, experiment, page, complete)


def _find_parent(tracker: Tracker, manifest: Manifest) -> tuple[Run | None, list[Run]]:
    """The current training's run, or else one that has no training yet; and the folder's other runs."""
    # A tag can be deleted in the UI, and a param cannot.
    runs = tracker.runs({FOLDER_TAG: manifest.id}) or tracker.runs({}, params={FOLDER_TAG: manifest.id})
    by_training = {run.params.get(TRAINING_TAG) or run.tags.get(TRAINING_TAG): run for run in runs}
    parent = by_training.get(
        manifest.training["fingerprint"] if manifest.training else None
    ) or by_training.get(None)
    return parent, [run for run in runs if run is not parent]


def _ready_parent(tracker: Tracker, parent: Run | None, store: Store, manifest: Manifest) -> Run:
    """Create the parent or bring it back, and give it the params that are known by now."""
    training = manifest.training
    known = {FOLDER_TAG: manifest.id} | ({TRAINING_TAG: training["fingerprint"]} if training else {})
    tags = {**known, "wordbreed.kind": "job", "folder": store.uri}
    params: Record = dict(known)
    if parent is None:
        started = min(manifest.started or time.time(), training["started"] if training else time.time())
        parent = tracker.create(store.uri.rpartition("/")[2], started, tags)
    elif parent.deleted:
        for run in (*tracker.runs({PARENT_TAG: parent.id}), parent):
            tracker.restore(run)
    if training:
        params |= {
            **training["settings"],
            "command": training["command"],
            "train.windows": training["windows"],
            "breeding.variants": training["variants"],
            "sources": " , ".join(manifest.sources),
            **({"from": manifest.origin["location"]} if manifest.origin else {}),
        }
    tracker.log(parent, [], params, tags)
    return parent


def _copy_standing(tracker: Tracker, parent: Run, now: Record) -> None:
    """The outcome, or what the job is doing: as tags for lists and searches, and as the run's description."""
    live = now["progress"] if now["state"] == "running" else None
    tags = {
        "outcome": now["outcome"],
        "stage": now["stage"],
        "message": now["message"] or (live["waiting"] if live else ""),
        "activity": describe_step(live) if live else "",
        "last_sign_of_life": clock_time(now["last_sign_of_life"]) if now["last_sign_of_life"] else "",
        "last_progress": clock_time(live["advanced"]) if live else "",
        "published": now["release"]["folder"] if now["release"] else "",
        **({"vectors": now["vectors"]} if now["vectors"] else {}),
        **({"hardware": describe_hardware(live)} if live and live["hardware"] else {}),
    }
    facts = {
        "Outcome": describe_outcome(now),
        "Now": tags["activity"],
        "Hardware": tags.get("hardware"),
        "Last sign of life": tags["last_sign_of_life"],
        "Vectors": now["vectors"],
    }
    links = (
        f"[The report]({_synced(tracker, parent).page}) and [the runs]({layout.run_list(tracker.experiment)})"
    )
    if "[The report](" in parent.tags.get(NOTE_TAG, "[The report]("):  # or else someone has written their own
        lines = [f"**{title}:** {_as_code(text)}" for title, text in facts.items() if text]
        tags[NOTE_TAG] = "\n\n".join([*lines, f"{links} show who won each round, and why."])
    points = [
        Point(
            "live_loss/" + _as_key(variant_name(each["variant"])),
            each["loss"],
            live["updated"],
            round((each["round"] - 1 + each["fraction"]) * STEPS_PER_ROUND),
        )
        for each in (live["variants"] if live else ())
        if live and each["fraction"] < 1
    ]
    tracker.log(parent, points, tags=tags)


def _copy_probe(tracker: Tracker, parent: Run, probe: Record | None) -> None:
    """A round is probed after it is committed, so its score has a counter of its own."""
    if probe:
        fingerprint, _, count = parent.tags.get(PROBED_TAG, "").partition(":")
        new = probe["rounds"][int(count) if fingerprint == probe["fingerprint"] else 0 :]
        name = f"probe/{_as_key(probe['title'])}"
        tracker.log(parent, [Point(name, each["score"], each["finished"], each["round"]) for each in new])
        tracker.log(parent, tags={PROBED_TAG: f"{probe['fingerprint']}:{len(probe['rounds'])}"})


def _as_key(text: str) -> str:
    return re.sub(r"[^a-z0-9-]", "_", text.lower())


def _as_code(text: str) -> str:
    """A description is Markdown, in which a user's path or message must stay text."""
    return "`" + " ".join(text.replace("`", "'").split())[:1000] + "`"
