"""A model's folder, on a disk or S3.

`model.json` describes the tagger and names its files, each of which has its checksum in its name. It is
written last, so a folder always holds one whole model: the old one or the new.
"""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from ...infra.errors import InputError, RunFolderError, SettingsError
from ...infra.messages import say
from ...infra.records import Record, RecordFormat
from ...infra.storage.opening import open_store
from ...infra.storage.store import CHECKSUM, Store
from ...infra.storage.user_files import Location
from ..features.batch import Block
from ..sentence import Sentence
from .tagger import NetworkTagger, Tagger

VERSION = 1
MODEL = "model.json"
MODEL_FORMAT = RecordFormat(
    VERSION, ("kind", "files"), InputError, "Copy the model again, or use another folder."
)
# The module that stores each kind of tagger, with `write(tagger, files) -> Record` and `read(record, files)`.
KINDS = {
    "network": ".network_files",
    "arabic-network": "..arabic.systems.network",
    "arabic-classifiers": "..arabic.systems.classifiers",
    "arabic-frequency": "..arabic.systems.baseline",
    "arabic-analyser": "..arabic.systems.analyser",
}


class Files:
    """The files of one model, as it is written or read."""

    def __init__(self, store: Store) -> None:
        self.store, self.written = store, set[str]()

    def write(self, stem: str, suffix: str, writer: Callable[[Path], object]) -> str:
        with self.store.create(stem, suffix) as draft:
            writer(draft.path)
        self.written.add(draft.name)
        return draft.name

    def write_bytes(self, stem: str, suffix: str, data: bytes) -> str:
        return self.write(stem, suffix, lambda path: path.write_bytes(data))

    def write_arrays(self, stem: str, arrays: dict[str, np.ndarray]) -> str:
        return self.write_bytes(stem, ".safetensors", save(arrays))

    def path(self, name: str) -> Path:
        try:
            return self.store.fetch_verified(name)
        except (RunFolderError, FileNotFoundError) as error:
            raise InputError(
                f"{self.store.locate(name)} is missing or damaged. Copy the whole model, or train it again."
            ) from error

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return load(self.path(name).read_bytes())

    def write_tagger(self, tagger: Tagger) -> Record:
        kind = getattr(tagger, "kind", "network")
        return {"kind": kind, **_module(kind).write(tagger, self)}

    def tagger(self, record: Record) -> Any:
        return _module(record["kind"]).read(record, self)


def _module(kind: str) -> Any:
    return import_module(KINDS[kind], __package__)


def check_destination(folder: Location, force: bool) -> None:
    """Before any training: a model is replaced only on request, and other files never."""
    store = open_store(os.fspath(folder))
    if store.exists(MODEL):
        _earlier_files(store)
        if not force:
            raise SettingsError(f"{store.uri} already holds a model. Add --force to replace it.")
    with store.create("trial", ".empty") as draft:
        draft.path.touch()
    store.delete(draft.name)


def save_tagger(tagger: Tagger, folder: Location) -> None:
    files = Files(store := open_store(os.fspath(folder)))
    earlier = _earlier_files(store) if store.exists(MODEL) else set()
    record = files.write_tagger(tagger)
    store.replace(
        MODEL, {"version": VERSION, "tasks": tagger.tasks, **record, "files": sorted(files.written)}
    )
    # The ledger also has what a killed training left. The folder may be a run's too, whose files stay.
    left = {name for name in store.written() if "/" not in name and CHECKSUM.search(name)}
    if stale := (earlier | left) - files.written:
        store.delete(*stale)
        say(f"Removed {len(stale)} files of the earlier model from {store.uri}.", event="removed")


def _earlier_files(store: Store) -> set[str]:
    """The files that the model there names. Its record may be damaged, provided that it was ours."""
    try:
        return {name for name in _read_record(store)["files"] if "/" not in name and CHECKSUM.search(name)}
    except InputError:
        if not store.is_claimed(MODEL):
            raise
        return set()


def load_tagger(folder: Location) -> Tagger:
    """Open a model that `wordbreed tagger train` or `wordbreed arabic train` wrote."""
    store = open_store(os.fspath(folder))
    record = _read_record(store)
    try:
        tagger: Tagger = Files(store).tagger(record)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"{store.locate(MODEL)} is damaged, at {error}. Copy or train the model again."
        ) from error
    return tagger


def _read_record(store: Store) -> Record:
    if record := store.record(MODEL, MODEL_FORMAT):
        return record
    raise InputError(f"There is no model at {store.uri}. Give a folder that `wordbreed tagger train` wrote.")


def annotate(taggers: Sequence[Tagger], sentences: Sequence[Sentence]) -> None:
    """Run several taggers in turn. They share what they look up."""
    block = Block(sentences)
    for tagger in taggers:
        if isinstance(tagger, NetworkTagger):
            tagger.annotate_block(block)
        else:
            tagger.annotate(sentences)
