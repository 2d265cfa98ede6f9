"""`run.json`: what a run folder was made from, which records are current, and how its last job ended."""

import uuid
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Literal

from ...breeding.history import read_rounds
from ...data.report import STAGE_FORMAT
from ...infra.errors import RunFolderError
from ...infra.records import RESTORE, Record, RecordFormat
from ...infra.storage.store import Store

VERSION = 2
MANIFEST = "run.json"
MANIFEST_FORMAT = RecordFormat(VERSION, ("id", "inputs", "settings", "state"))
STAGE_FOLDERS = ("documents", "corpus", "origin", "training")
RunState = Literal["running", "finished", "stopped", "failed", "refused"]


@dataclass
class Manifest:
    version: int = VERSION
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    inputs: str = ""
    """Their fingerprint."""
    sources: list[str] = field(default_factory=list)
    settings: Record = field(default_factory=dict)
    documents: str | None = None
    """The name of that stage's record, as is `corpus`."""
    corpus: str | None = None
    word_list: str | None = None
    """The fingerprint of the corpus's `dictionary.word_list`. Version 1 has none."""
    origin: Record | None = None
    training: Record | None = None
    period: str | None = None
    """The `--period` that made the folder, which may therefore remove it."""
    replaced: Record | None = None
    """The manifest as it was before an unfinished job with `--force` began to replace its training."""
    state: RunState = "running"
    message: str = ""
    ended: float | None = None

    @staticmethod
    def find(store: Store) -> "Manifest | None":
        record = store.record(MANIFEST, MANIFEST_FORMAT)
        if record and not record.keys() <= {each.name for each in fields(Manifest)}:
            raise RunFolderError(f"{store.locate(MANIFEST)} is damaged, or is not Wordbreed's. {RESTORE}")
        return Manifest(**record) if record else None

    @staticmethod
    def read(store: Store) -> "Manifest":
        if manifest := Manifest.find(store):
            return manifest
        raise RunFolderError(
            f"{store.uri} is not a run folder. Make one with `wordbreed run` or `wordbreed prepare`."
        )

    def save(self, store: Store) -> None:
        store.replace(MANIFEST, asdict(replace(self, version=VERSION)))

    def find_stage(self, store: Store, name: Literal["documents", "corpus"]) -> Record | None:
        return store.record(getattr(self, name), STAGE_FORMAT) if getattr(self, name) else None

    def stage(self, store: Store, name: Literal["documents", "corpus"]) -> Record:
        """A finished stage's record."""
        record = self.find_stage(store, name)
        if record is None:
            raise RunFolderError(f"{store.uri} has no {name} yet. Finish `wordbreed prepare` on it first.")
        return record

    def has_trained(self, store: Store) -> bool:
        return bool(self.training and next(read_rounds(store, self.training["folder"]), None))

    def last_round(self, store: Store) -> Record | None:
        """The record of the final round, once training has finished."""
        training = self.training
        return next(read_rounds(store, training["folder"], training["rounds"]), None) if training else None
