"""`run.json`: what a run folder was made from, which records are current, and how its last job ended."""

import uuid
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Literal

from ...breeding.history import FinishedRound, Training, read_rounds
from ...data.report import STAGE_FORMAT
from ...infra.errors import GateError, InputError, RunFolderError, Stopped, WordbreedError, as_short_error
from ...infra.messages import redact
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
    training: Training | None = None
    period: str | None = None
    """The `--period` that made the folder, which may therefore remove it."""
    replaced: Record | None = None
    """The manifest as it was before an unfinished job with `--force` began to replace its training."""
    release: Record | None = None
    """The version as which a training was published: its `target`, `id`, `folder` and `gate` verdicts."""
    state: RunState = "running"
    """Of the last job, as are the fields below."""
    message: str = ""
    exit_code: int = 0
    ended_in: str = ""
    """The stage, unless the job finished."""
    started: float | None = None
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

    def awaits_other_input(self, store: Store) -> bool:
        """Whether the last job ended, before any round, over what it was given to read."""
        return self.exit_code in (InputError.exit_code, GateError.exit_code) and not self.has_trained(store)

    def last_round(self, store: Store) -> FinishedRound | None:
        """The record of the final round, once training has finished."""
        training = self.training
        return next(read_rounds(store, training["folder"], training["rounds"]), None) if training else None


def ending_of(error: Exception | None) -> tuple[RunState, str, int]:
    """The state, the message and the exit code of a job that ends with this error, or with none."""
    if error is None:
        return "finished", "", 0
    short = as_short_error(error) or WordbreedError(f"{type(error).__name__}: {error}")
    state: RunState = "stopped" if isinstance(short, Stopped) else "failed"
    return "refused" if isinstance(short, GateError) else state, redact(str(short)), short.exit_code
