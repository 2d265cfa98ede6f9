"""Copying a publish folder's versions to MLflow's model registry, with an alias on the current one."""

import re

from ...infra.storage.store import Store
from ...infra.tracking.client import Tracker, is_server
from ..catalogue import STATES, Catalogue

ALIAS, ID_TAG, TRAINING_TAG = "current", "id", "wordbreed.training"


def sync_registry(tracker: Tracker, target: Store, name: str) -> None:
    """`name` is the registered model's, or empty for one made from the folder's address."""
    if not (listing := Catalogue.open(target).listing()):
        return
    name = name or re.sub(r"[^\w.]+", "-", target.uri.removeprefix("s3://")).strip("-")[-200:]
    known = {
        each.tags.get(ID_TAG) or each.source.rpartition("/")[2]: each for each in tracker.model_versions(name)
    }
    for version in reversed(listing):
        states = [state for state in STATES if version[state]]
        tags = {key: version[key] for key in (ID_TAG, "folder", "run", "tokens", "words", "loss")}
        tags["state"] = ", ".join(states) or "kept"
        registered = known.pop(version["id"], None)
        if registered is None:
            run, source = next(iter(tracker.runs({TRAINING_TAG: version["id"]})), None), version["folder"]
            if is_server(tracker.uri) and "://" not in source:  # a server refuses a path as a source
                if run is None:
                    continue
                source = f"runs:/{run.id}/"
            registered = tracker.register(name, source, run, tags)
        tracker.tag_version(registered, tags)
        if version["current"]:
            tracker.set_alias(registered, ALIAS)
    for pruned in known.values():
        if pruned.tags.get("folder", "").startswith(f"{target.uri}/"):
            tracker.tag_version(pruned, {"state": "removed"})
