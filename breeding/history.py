"""Reading a training's records. Status, the report and MLflow are all views of these.

training/<fingerprint>/round-0003.json          the round: its candidates and winners
training/<fingerprint>/round-0003/2.json        a variant's unit of work
training/<fingerprint>/round-0003/2-<sum>.safetensors   its checkpoint, kept while it is a parent
"""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Literal, NotRequired, TypedDict, cast

from ..infra.records import Record, RecordFormat
from ..infra.storage.store import Store
from .settings import SIZES

VERSION = 1
ROUND_FORMAT = RecordFormat(VERSION, ("number", "dictionary", "candidates", "winners"))


class Outcome(TypedDict):
    """What a variant's unit of work returns."""

    loss: float | None
    """None if it diverged, and then it has no `file` or `parts`."""
    file: NotRequired[str]
    parts: NotRequired[list[float]]
    """The loss on each part of the held-out text. A round's record leaves them out."""
    curve: list[float]
    windows: int
    seconds: float
    started: float
    finished: float
    engine: NotRequired[str]
    fallback: NotRequired[str | None]
    processes: NotRequired[int]


class Candidate(Outcome):
    name: str
    kind: Literal["unchanged", "mutated", "merged"]
    """Only the first releases merged siblings, whose names are then in `sources`."""
    sources: NotRequired[list[str]]
    parent: str | None
    genes: Record
    difference: float | None
    """From the unchanged child's loss, as is `standard_error`."""
    standard_error: float | None


class FinishedRound(TypedDict):
    version: int
    number: int
    dictionary: int
    """Its words."""
    device: str
    hardware: NotRequired[str]
    fallback: NotRequired[str | None]
    candidates: list[Candidate]
    winners: list[str]
    stride: float
    """Of the learning rates, for the next round."""
    neighbours: list[list[str]]
    started: float
    finished: float


class Training(TypedDict):
    """A training as the run's manifest describes it."""

    fingerprint: str
    folder: str
    recipe: NotRequired[int]
    command: Literal["train", "breed"]
    rounds: int
    variants: int
    windows: int
    settings: Record
    started: float


def training_folder(fingerprint: str) -> str:
    return f"training/{fingerprint}"


def round_folder(training: str, number: int) -> str:
    return f"{training}/round-{number:04d}"


def read_rounds(store: Store, training: str, first: int = 1) -> Iterator[FinishedRound]:
    """The finished rounds in order, one at a time."""
    for number in count(first):
        record = store.record(f"{round_folder(training, number)}.json", ROUND_FORMAT)
        if record is None:
            return
        yield cast(FinishedRound, record)


def winners(finished: FinishedRound) -> list[Candidate]:
    """A round's winning candidates, the best first."""
    by_name = {candidate["name"]: candidate for candidate in finished["candidates"]}
    return [by_name[name] for name in finished["winners"]]


def found_settings(settings: Record, genes: Record) -> Record:
    """The settings that start a training with these genes. Learning rates suit one batch and optimiser."""
    found = {f"{'model' if name in SIZES else 'train'}.{name}": value for name, value in genes.items()}
    chosen = settings["train.batch"] or settings["train.optimiser"] != "adaptive"
    return found | {name: settings[name] for name in ("train.batch", "train.optimiser") if chosen}


def fallbacks(rounds: Iterable[FinishedRound]) -> list[str]:
    """Each reason why a round trained without the GPU's kernels."""
    causes = (each.get("fallback") for finished in rounds for each in (finished, *finished["candidates"]))
    return list(dict.fromkeys(filter(None, causes)))
