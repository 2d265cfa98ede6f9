"""Removing what a run no longer needs, by the ledger of what Wordbreed wrote there."""

import hashlib
from collections.abc import Iterator

from ...breeding.history import read_rounds, round_folder
from ...infra.messages import say
from ...infra.running.runner import STOP_FLAGS
from ...infra.storage.store import CHECKSUM, Store
from ...vectors.layout import EXPORT
from ..catalogue import claim_export
from .manifest import MANIFEST, STAGE_FOLDERS, Manifest
from .progress import clear_progress
from .status import REPORT

REPORT_TITLE = " · Wordbreed</title>".encode()


def take_over(store: Store, manifest: Manifest) -> None:
    """Get a folder ready for a job that holds its lock."""
    store.clear_drafts()
    store.delete(*store.written(STOP_FLAGS))
    clear_progress(store)
    restore_ledger(store, manifest)


def delete_stale(store: Store, manifest: Manifest, force: bool) -> None:
    """Delete the stages that the manifest no longer names. Only `force` deletes finished rounds."""
    kept = {*_folders(manifest), *(_folders(Manifest(**manifest.replaced)) if manifest.replaced else ())}
    stale: dict[str, list[str]] = {}
    for name in (name for stage in STAGE_FOLDERS for name in store.written(stage)):
        if (folder := "/".join(name.split("/")[:2])) not in kept:
            stale.setdefault(folder, []).append(name)
    trained = [folder for folder in stale if store.exists(f"{round_folder(folder, 1)}.json")]
    if trained and not force:
        say(f"{store.locate(trained[0])} holds an interrupted job's rounds. Repeat it with --force.")
        return
    for folder, names in stale.items():
        # The records first, so that a kill leaves no record without its files.
        store.delete(*sorted(names, key=lambda name: bool(CHECKSUM.search(name))))
        say(f"Removed {store.locate(folder)}, which this job's work replaces.", event="removed")


def _folders(manifest: Manifest) -> list[str]:
    files = [manifest.documents, manifest.corpus, manifest.origin and manifest.origin["words"]]
    folders = [name.rpartition("/")[0] for name in files if name]
    return [*folders, manifest.training["folder"]] if manifest.training else folders


def restore_ledger(store: Store, manifest: Manifest) -> None:
    """Enter the files that a run's records name, if it predates ledgers or was copied without its own."""
    if store.is_claimed(MANIFEST) or not store.exists(MANIFEST):
        return
    records = [name for name in (manifest.documents, manifest.corpus) if name]
    if training := manifest.training:
        done = sum(1 for _ in read_rounds(store, training["folder"]))
        records += [f"{round_folder(training['folder'], number)}.json" for number in range(1, done + 1)]
        units = [*map(str, range(training["variants"])), "merged", "founder"]
        for folder in (round_folder(training["folder"], number) for number in (0, done + 1)):
            records += [f"{folder}/{unit}{kind}.json" for unit in units for kind in ("", ".checkpoint")]
        records.append(f"{training['folder']}/probe.json")
    present = {name for stage in STAGE_FOLDERS for name in store.names(stage)}
    for name in set(_named(store, [*records, manifest.origin], present)):
        store.claim(name)
    claim_export(store, EXPORT)
    if REPORT_TITLE in (report := store.read(REPORT) or b""):
        store.claim(REPORT, hashlib.sha256(report).hexdigest()[:16])
    store.claim(MANIFEST)


def _named(store: Store, value: object, present: set[str]) -> Iterator[str]:
    """The files that a value names, and those that the records among them name in turn."""
    if isinstance(value, str) and value in present:
        present.remove(value)
        yield value
        if value.endswith(".json") and not value.startswith("origin/"):
            yield from _named(store, store.record(value), present)
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _named(store, each, present)
