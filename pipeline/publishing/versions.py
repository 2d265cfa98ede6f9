"""Publishing: the gate, a copy of the export under a new name, and then one write of `latest.json`."""

import re
import shutil
from contextlib import suppress

from ...data.corpus.prepared import Corpus
from ...infra.errors import RunFolderError
from ...infra.messages import say
from ...infra.records import Record
from ...infra.storage import lock
from ...infra.storage.store import Store
from ...lm.model.state import load_state
from ...vectors.formats.cards import matches
from ...vectors.layout import CARD, EXPORT, LATEST, LATEST_FORMAT, read_latest
from ..exporting import whole_export
from ..probing import RoundProbe
from ..run_folder.housekeeping import claim_export
from ..run_folder.manifest import Manifest
from ..run_folder.origins import copy_network, find_network
from ..settings.schema import Settings
from .gate import Gate, save_sample

WIDER_BY = 4  # the held-out sample's windows, so that a bred network with a wider one can be scored
NETWORK_FILE = re.compile(r"versions/\w+/(checkpoint-[0-9a-f]{16}\.safetensors|words-[0-9a-f]{16}\.json)")


def publish(store: Store, target: Store, settings: Settings, probe: RoundProbe | None) -> None:
    corpus, network = Corpus(store, Manifest.read(store).stage(store, "corpus")), find_network(store)
    folder = f"versions/{network['fingerprint']}"
    with lock.hold(target, settings.cluster.lease_seconds):
        target.clear_drafts()
        latest = read_latest(target)
        if latest and not target.is_claimed(LATEST):
            _restore_ledger(target, latest)
        if latest and folder in latest["kept"]:
            if not whole_export(target, folder):
                _copy_export(store, target, folder)
                say(f"{target.locate(folder)} was damaged, and has been copied again.", level="warning")
        else:
            weights = load_state(store, network["checkpoint"]).weights
            if latest:
                gate = Gate(corpus, target, latest, settings.publish)
                gate.check_corpus()
                gate.check_network(weights)
                if probe:
                    gate.check_probe(probe)
            _copy_export(store, target, folder)
            kept = [folder, *(latest["kept"] if latest else [])]
            latest = {
                "version": LATEST_FORMAT.version,
                "folder": folder,
                "run": store.uri,
                "tokens": corpus.record["report"]["tokens"],
                "network": copy_network(network, store, target, folder),
                "held_out": save_sample(corpus, weights.shape.window + WIDER_BY, target, folder),
                "kept": kept[: settings.publish.keep],
                "dropped": kept[settings.publish.keep :],
            }
            target.replace(LATEST, latest)
            say(f"Published {target.locate(folder)}.", event="published", folder=target.locate(folder))
        _delete_other_versions(target, latest["kept"])


def _copy_export(store: Store, target: Store, folder: str) -> None:
    """Copy the files that the card lists, and check the copies, which are what consumers will read."""
    card = whole_export(store)
    for file in card["files"].values() if card else ():
        with target.writing(f"{folder}/{file['name']}") as path:
            shutil.copyfile(store.fetch(f"{EXPORT}/{file['name']}"), path)
    if not (card and all(matches(target, file, f"{folder}/") for file in card["files"].values())):
        raise RunFolderError(
            f"{store.locate(EXPORT)} is damaged, so nothing was published. Run the command again."
        )
    target.replace(f"{folder}/{CARD}", card)


def _delete_other_versions(target: Store, kept: list[str]) -> None:
    """Those beyond `publish.keep`, and any that a killed job copied but never published."""
    versions: dict[str, list[str]] = {}
    for name in target.written("versions"):
        versions.setdefault(name.rpartition("/")[0], []).append(name)
    for folder in sorted(versions.keys() - set(kept)):
        target.delete(*versions[folder])
        say(f"Removed the earlier version {target.locate(folder)}.", event="removed")


def _restore_ledger(target: Store, latest: Record) -> None:
    """Enter the kept versions, in a folder that is older than ledgers. Only the latest's network is named."""
    for folder in latest["kept"]:
        claim_export(target, folder)
        for name in filter(NETWORK_FILE.fullmatch, target.names(folder)):
            with suppress(RunFolderError):
                target.fetch_verified(name)
                target.claim(name)
    target.claim(LATEST)
