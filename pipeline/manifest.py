"""`run.json`: what a run folder was made from, which records are current, and how its last job ended."""

import uuid
from dataclasses import asdict, dataclass, field
from typing import Literal

from ..breeding.history import read_rounds
from ..infra.errors import RunFolderError
from ..infra.records import Record, check_version
from ..infra.store import Store

VERSION = 1
MANIFEST = "run.json"
STAGE_FOLDERS = ("documents", "corpus", "origin", "training")
EXPORT = "export"


@dataclass
class Manifest:
    version: int = VERSION
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    inputs: str = ""  # their fingerprint
    sources: list[str] = field(default_factory=list)
    settings: Record = field(default_factory=dict)
    documents: str | None = None  # the names of the stages' records
    corpus: str | None = None
    origin: Record | None = None  # see `networks.py`
    training: Record | None = (
        None  # fingerprint, folder, command, rounds, variants, windows, settings, started
    )
    state: Literal["running", "finished", "stopped", "failed"] = "running"
    message: str = ""
    ended: float | None = None

    @staticmethod
    def find(store: Store) -> "Manifest | None":
        record = store.record(MANIFEST)
        if record is None:
            return None
        if not isinstance(record, dict) or "inputs" not in record or "version" not in record:
            raise RunFolderError(f"{store.locate(MANIFEST)} belongs to another program. Use another folder.")
        return Manifest(**check_version(record, VERSION, store.uri))

    @staticmethod
    def read(store: Store) -> "Manifest":
        if manifest := Manifest.find(store):
            return manifest
        raise RunFolderError(
            f"{store.uri} is not a run folder. Make one with `wordbreed run` or `wordbreed prepare`."
        )

    @staticmethod
    def find_or_new(store: Store) -> "Manifest":
        if manifest := Manifest.find(store):
            return manifest
        # A job deletes what is stale in these.
        for folder in (*STAGE_FOLDERS, EXPORT):
            if store.names(folder):
                raise RunFolderError(
                    f"{store.uri} is not a run folder, but has files in {folder}/. Use a new folder."
                )
        return Manifest()

    def save(self, store: Store) -> None:
        store.replace(MANIFEST, asdict(self))

    def stage(self, store: Store, name: Literal["documents", "corpus"]) -> Record:
        """A finished stage's record."""
        record = store.record(getattr(self, name)) if getattr(self, name) else None
        if record is None:
            raise RunFolderError(f"{store.uri} has no {name} yet. Finish `wordbreed prepare` on it first.")
        return record

    def has_trained(self, store: Store) -> bool:
        return bool(self.training and next(read_rounds(store, self.training["folder"]), None))

    def last_round(self, store: Store) -> Record | None:
        """The record of the final round, once training has finished."""
        training = self.training
        return next(read_rounds(store, training["folder"], training["rounds"]), None) if training else None
