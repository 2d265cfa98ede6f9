"""A model's folder, on a disk or S3.

`model.json` describes the tagger and names its files, each of which has its checksum in its name. It is
written last, so a folder always holds one whole model: the old one or the new.
"""

import os
from types import ModuleType

from ..infra.errors import InputError, SettingsError
from ..infra.messages import say
from ..infra.records import Record, RecordFormat
from ..infra.storage.opening import open_store
from ..infra.storage.store import CHECKSUM, Store
from ..infra.storage.user_files import Location
from .inference.model_files import CHECKPOINTS, ModelFiles
from .inference.tagger import Tagger

VERSION = 2
MODEL = "model.json"
MODEL_FORMAT = RecordFormat(
    VERSION, ("kind", "files"), InputError, "Copy the model again, or use another folder."
)


def _module_of(kind: str) -> ModuleType:
    """Import the module that stores a kind of tagger. The Arabic ones load scipy and UDPipe, so they wait."""
    module: ModuleType
    match kind:
        case "network":
            from .inference import network_files as module
        case "arabic-network":
            from .arabic.systems import network as module
        case "arabic-classifiers":
            from .arabic.systems import classifiers as module
        case "arabic-frequency":
            from .arabic.systems import baseline as module
        case "arabic-analyser":
            from .arabic.systems import analyser as module
        case _:
            raise KeyError(kind)
    return module


def open_destination(folder: Location, force: bool) -> Store:
    """Check, before any training, that the folder can be written, and holds no model unless `force`."""
    store = open_store(os.fspath(folder))
    if store.exists(MODEL):
        _earlier_files(store)
        if not force:
            raise SettingsError(f"{store.uri} already holds a model. Add --force to replace it.")
    with store.create("trial", ".empty") as draft:
        draft.path.touch()
    store.delete(draft.name)
    return store


def save_tagger(tagger: Tagger, folder: Location) -> None:
    """Write a model, and then remove the checkpoints, and the files of the model that it replaces."""
    files = ModelFiles(store := open_store(os.fspath(folder)), _module_of)
    earlier = _earlier_files(store) if store.exists(MODEL) else set()
    record = files.write_tagger(tagger)
    store.replace(
        MODEL, {"version": VERSION, "tasks": tagger.tasks, **record, "files": sorted(files.written)}
    )
    store.delete(*store.written(CHECKPOINTS))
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
        tagger: Tagger = ModelFiles(store, _module_of).tagger(record)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"{store.locate(MODEL)} is damaged, at {error}. Copy or train the model again."
        ) from error
    return tagger


def _read_record(store: Store) -> Record:
    if record := store.record(MODEL, MODEL_FORMAT):
        return record
    raise InputError(f"There is no model at {store.uri}. Give a folder that `wordbreed tagger train` wrote.")
