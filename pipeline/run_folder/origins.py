"""A trained network on its way from one folder to another: for `--from`, and for `--publish`.

It is a record naming two files in its store, the checkpoint and the dictionary's words, with the settings
that a continued run must share. A copy depends on nothing in the folder that it came from.
"""

import shutil

from ...breeding.history import winners
from ...data.corpus.prepared import Corpus
from ...data.report import STAGE_FORMAT
from ...infra.errors import RunFolderError
from ...infra.records import Record, encode
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...vectors.layout import read_latest
from ..catalogue import SHORTEST_PREFIX, VERSIONS, Catalogue, inherited_settings, version_id
from .manifest import Manifest
from .status import export_card


def open_origin(location: str, published: Catalogue | None) -> Store:
    """A run, a publish folder, or a version: by its address, or by its name in the job's publish folder."""
    store = open_store(location)
    if Manifest.find(store) or read_latest(store):
        return store
    if inside := _catalogue_around(store):
        return open_store(inside.store.locate(inside.find(store.uri)))
    if published and published.current and "/" not in location:
        return open_store(published.store.locate(published.find(location)))
    return open_store(store.uri.removesuffix("/latest"))


def names_version(location: str, fingerprint: str) -> bool:
    name = version_id(location.rstrip("/"))
    return len(name) >= SHORTEST_PREFIX and fingerprint.startswith(name)


def _catalogue_around(store: Store) -> Catalogue | None:
    root, inside, name = store.uri.rpartition(f"/{VERSIONS}/")
    catalogue = Catalogue.open(open_store(root)) if inside and "/" not in name else None
    return catalogue if catalogue and catalogue.current else None


def find_network(store: Store) -> Record:
    """The network of a publish folder's current version, of one of its versions, or of a finished run."""
    if (catalogue := Catalogue.open(store)).current:
        network: Record = catalogue.version(catalogue.current)["network"]
        return network
    if not Manifest.find(store) and (around := _catalogue_around(store)):
        network = around.version(around.find(store.uri))["network"]
        return {**network, **{part: network[part].rpartition("/")[2] for part in ("checkpoint", "words")}}
    manifest = Manifest.read(store)
    last = manifest.last_round(store)
    if last is None or manifest.training is None:
        raise RunFolderError(f"{store.uri} has not finished training. Finish it before you continue from it.")
    if manifest.state == "failed" and not export_card(store, manifest):
        raise RunFolderError(f"{store.uri} failed, and exported no vectors. `wordbreed status` says why.")
    corpus = manifest.stage(store, "corpus")
    winner = winners(last)[0]
    return {
        "fingerprint": manifest.training["fingerprint"],
        "checkpoint": winner["file"],
        "corpus": manifest.corpus,
        "normaliser": corpus["normaliser"],
        "settings": inherited_settings(
            manifest.training["settings"], corpus["report"]["unit"], winner["genes"]
        ),
    }


def copy_network(network: Record, source: Store, target: Store, folder: str) -> Record:
    with target.create(f"{folder}/checkpoint", ".safetensors") as checkpoint:
        shutil.copyfile(source.fetch_verified(network["checkpoint"]), checkpoint.path)
    with target.create(f"{folder}/words", ".json") as words:
        if "words" in network:
            shutil.copyfile(source.fetch_verified(network["words"]), words.path)
        else:
            words.path.write_bytes(
                encode(Corpus(source, source.record(network["corpus"], STAGE_FORMAT) or {}).words)
            )
    shared: Record = {
        key: network[key] for key in ("fingerprint", "settings", "normaliser") if key in network
    }
    return {**shared, "checkpoint": checkpoint.name, "words": words.name}
