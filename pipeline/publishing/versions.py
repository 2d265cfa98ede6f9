"""Publishing: the gate, a copy of the export under a new name, and then one write of `latest.json`."""

import shutil
import time
from typing import Literal

from ...data.corpus.prepared import Corpus
from ...data.text.normaliser import SPECIALS
from ...infra.errors import RunFolderError
from ...infra.messages import say
from ...infra.records import Record
from ...infra.storage import lock
from ...infra.storage.store import Store
from ...lm.model.state import load_state
from ...vectors.formats.cards import matches
from ...vectors.layout import CARD, EXPORT, listed_files
from ..catalogue import VERSION_FORMAT, VERSION_RECORD, VERSIONS, Catalogue, editing, version_id
from ..exporting import close_folders, whole_export
from ..probing import RoundProbe
from ..run_folder.manifest import Manifest
from ..run_folder.origins import copy_network, find_network
from ..run_folder.probe_record import read_probe
from ..settings.schema import Settings, tracking_of
from .gate import Gate, save_sample

WIDER_BY = 4  # the held-out sample's windows, so that a bred network with a wider one can be scored
Asked = Literal["by a job", "by hand", "by force"]
"""A job leaves a rollback as it is. By hand the version becomes current, and by force even past the gate."""


def publish(store: Store, target: Store, settings: Settings, probe: RoundProbe | None, asked: Asked) -> None:
    """Publish a finished run, and note that in its manifest."""
    manifest, network = Manifest.read(store), find_network(store)
    folder = f"{VERSIONS}/{network['fingerprint']}"
    with lock.hold(target, settings.cluster.lease_seconds):
        target.clear_drafts()
        catalogue = Catalogue.open(target)
        catalogue.restore_ledger()
        if folder in catalogue.withdrawn and asked == "by a job":
            message = f"{target.locate(folder)} was rolled back. Only `wordbreed publish` brings it back."
            say(message, event="withdrawn", level="warning")
        elif folder in catalogue.kept:
            if not whole_export(target, folder):
                _copy_export(store, target, folder)
                say(f"{target.locate(folder)} was damaged, and has been copied again.", level="warning")
            if asked != "by a job":
                _make_current(catalogue, folder)
        else:
            corpus = Corpus(store, manifest.stage(store, "corpus"))
            weights = load_state(store, network["checkpoint"]).weights
            gate = catalogue.current and Gate(corpus, catalogue, manifest.origin, settings.publish)
            verdicts = gate.judge(weights, probe, asked == "by force") if gate else []
            card = _copy_export(store, target, folder)
            version = {
                **_described(store, manifest, card),
                "network": copy_network(network, store, target, folder),
                "held_out": save_sample(corpus, weights.shape.window + WIDER_BY, target, folder),
                "gate": verdicts,
                "tracking": tracking_of(settings.to_record()),
            }
            target.replace(f"{folder}/{VERSION_RECORD}", version)
            catalogue.add(folder, settings.publish.keep)
            catalogue.save()
            say(f"Published {target.locate(folder)}.", event="published", folder=target.locate(folder))
        _delete_other_versions(target, catalogue.kept)
        manifest.release = {
            "target": target.uri,
            "id": version_id(folder),
            "folder": target.locate(folder),
            "withdrawn": folder in catalogue.withdrawn,
            "gate": catalogue.version(folder)["gate"] if folder in catalogue.kept else [],
        }
    manifest.save(store)


def roll_back(target: Store, name: str) -> Record:
    """Make a version that is in the folder the current one, and return its record."""
    with editing(target) as catalogue:
        version = catalogue.version(folder := catalogue.find(name))
        if not whole_export(target, folder):
            raise RunFolderError(
                f"{target.locate(folder)} is damaged, so nothing was changed. Publish its run again, or "
                "choose another version."
            )
        for part in ("checkpoint", "words"):  # the next period continues from them
            target.fetch_verified(version["network"][part])
        _make_current(catalogue, folder)
    return version


def _make_current(catalogue: Catalogue, folder: str) -> None:
    earlier, where = catalogue.current, catalogue.store.locate(folder)
    if folder == earlier:
        say(f"{where} is the current version already.")
        return
    catalogue.make_current(folder)
    catalogue.save()
    say(f"Published {where}, in place of {version_id(earlier)}.", event="published", folder=where)


def _described(store: Store, manifest: Manifest, card: Record) -> Record:
    probe = manifest.training and read_probe(store, manifest.training["folder"])
    return {
        "version": VERSION_FORMAT.version,
        "run": store.uri,
        "published": time.time(),
        "origin": manifest.origin and manifest.origin["fingerprint"],
        "tokens": card["provenance"]["corpus"]["tokens"],
        "words": card["words"] - len(SPECIALS),
        "loss": card["provenance"]["lineage"][-1]["loss"],
        "probe": probe and {"title": probe["title"], "score": probe["rounds"][-1]["score"]},
    }


def _copy_export(store: Store, target: Store, folder: str) -> Record:
    """Copy the files that the card lists, and check the copies, which are what consumers will read."""
    card = whole_export(store)
    if card:
        close_folders(target, folder)
    for file in listed_files(card) if card else ():
        with target.writing(f"{folder}/{file['name']}") as path:
            shutil.copyfile(store.fetch(f"{EXPORT}/{file['name']}"), path)
    if not (card and all(matches(target, file, f"{folder}/") for file in listed_files(card))):
        raise RunFolderError(
            f"{store.locate(EXPORT)} is damaged, so nothing was published. Run the command again."
        )
    target.replace(f"{folder}/{CARD}", card)
    return card


def _delete_other_versions(target: Store, kept: list[str]) -> None:
    """Those beyond `publish.keep`, and any that a killed job copied but never published."""
    versions: dict[str, list[str]] = {}
    for name in target.written(VERSIONS):
        versions.setdefault("/".join(name.split("/")[:2]), []).append(name)
    for folder in sorted(versions.keys() - set(kept)):
        target.delete(*versions[folder])
        say(f"Removed the earlier version {target.locate(folder)}.", event="removed")
