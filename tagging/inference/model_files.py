"""The files of one model, as it is written or read. A tagger may hold others, of any kind."""

import json
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from ...infra.errors import InputError, RunFolderError
from ...infra.records import Record
from ...infra.storage.store import Store
from .tagger import Tagger

CHECKPOINTS = "tagger-checkpoints"
"""The folder, within a model's, of a training that has not finished."""


class ModelFiles:
    def __init__(self, store: Store, module_of: Callable[[str], ModuleType]) -> None:
        """`module_of` gives a kind's module, with `write(tagger, files)` and `read(record, files)`."""
        self.store, self.module_of, self.written = store, module_of, set[str]()

    def write(self, stem: str, suffix: str, writer: Callable[[Path], object]) -> str:
        with self.store.create(stem, suffix) as draft:
            writer(draft.path)
        self.written.add(draft.name)
        return draft.name

    def write_bytes(self, stem: str, suffix: str, data: bytes) -> str:
        return self.write(stem, suffix, lambda path: path.write_bytes(data))

    def write_arrays(self, stem: str, arrays: dict[str, np.ndarray]) -> str:
        return self.write_bytes(stem, ".safetensors", save(arrays))

    def write_json(self, stem: str, value: object) -> str:
        return self.write_bytes(stem, ".json", json.dumps(value, ensure_ascii=False, sort_keys=True).encode())

    def path(self, name: str) -> Path:
        try:
            return self.store.fetch_verified(name)
        except (RunFolderError, FileNotFoundError) as error:
            raise InputError(
                f"{self.store.locate(name)} is missing or damaged. Copy the whole model, or train it again."
            ) from error

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return load(self.path(name).read_bytes())

    def json(self, name: str) -> Any:
        return json.loads(self.path(name).read_bytes())

    def write_tagger(self, tagger: Tagger) -> Record:
        kind = getattr(tagger, "kind", "network")
        return {"kind": kind, **self.module_of(kind).write(tagger, self)}

    def tagger(self, record: Record) -> Any:
        return self.module_of(record["kind"]).read(record, self)
