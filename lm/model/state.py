"""All that training carries from one step to the next, and its checkpoint file."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from ...infra.records import Record, check_version
from ...infra.storage.store import Store
from ...infra.storage.tensors import save_tensors
from .settings import ModelSettings, TrainSettings

VERSION = 2
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Weights:
    """The dense arrays have a first axis of three: the value, Adam's mean, and Adam's square."""

    table: Floats  # rows, dimensions
    squares: Floats  # rows: AdaGrad's sum of squared gradients
    hidden: Floats  # 3, window, dimensions, hidden
    bias: Floats  # 3, hidden
    output: Floats  # 3, hidden. It has no bias, which would cancel in the loss

    @property
    def shape(self) -> ModelSettings:
        return ModelSettings(*self.hidden.shape[1:])

    @property
    def finite(self) -> bool:
        return all(np.isfinite(array).all() for array in vars(self).values())


@dataclass(frozen=True)
class Position:
    block: int = 0
    batch: int = 0  # within the block
    steps: int = 0  # since the first weights


class NgramRows(NamedTuple):
    keys: NDArray[np.uint64]
    rows: Floats
    lengths: tuple[int, int]
    counts: Floats
    """How often each word has been in the text, that of the runs which this one continues included."""


@dataclass(frozen=True)
class State:
    weights: Weights
    """Its table has the rows of the dictionaries so far."""
    position: Position = Position()
    ngrams: NgramRows | None = None

    def save(self, path: Path) -> None:
        header: Record = {"version": VERSION, "position": asdict(self.position)}
        tensors = dict(vars(self.weights))
        if self.ngrams:
            header["ngram_lengths"] = self.ngrams.lengths
            tensors |= {f"ngrams.{name}": getattr(self.ngrams, name) for name in ("keys", "rows", "counts")}
        save_tensors(path, tensors, "wordbreed", json.dumps(header))

    @staticmethod
    def load(path: Path) -> "State":
        with safe_open(path, "numpy") as file:
            header = check_version(json.loads(file.metadata()["wordbreed"]), VERSION, path)
            weights = Weights(**{field.name: file.get_tensor(field.name) for field in fields(Weights)})
            ngrams = None
            if "ngram_lengths" in header:
                keys, rows, counts = (
                    file.get_tensor(f"ngrams.{name}") for name in ("keys", "rows", "counts")
                )
                ngrams = NgramRows(keys, rows, tuple(header["ngram_lengths"]), counts)
        return State(weights, Position(**header["position"]), ngrams)


def load_state(store: Store, name: str) -> State:
    """Read a checkpoint from a store, having checked its bytes."""
    return State.load(store.fetch_verified(name))


def load_rows(path: Path, rows: slice) -> Floats:
    """Some of a checkpoint's vectors, without the memory of the rest."""
    with safe_open(path, "numpy") as file:
        table: Floats = file.get_slice("table")[rows]
    return table


def first_weights(
    rows: int,
    shape: ModelSettings,
    scale: float,
    random: np.random.Generator,
    damping: float = TrainSettings.damping,
) -> Weights:
    """Vectors of the given scale, and dense weights uniform within 1 / sqrt(fan-in)."""

    def dense(fan_in: int, *size: int) -> Floats:
        array = np.zeros((3, *size), np.float32)
        array[0] = random.uniform(-1, 1, size) / fan_in**0.5
        return array

    inputs = shape.window * shape.dimensions
    return Weights(
        table=random.standard_normal((rows, shape.dimensions), np.float32) * np.float32(scale),
        squares=np.full(rows, damping, np.float32),
        hidden=dense(inputs, shape.window, shape.dimensions, shape.hidden),
        bias=dense(inputs, shape.hidden),
        output=dense(shape.hidden, shape.hidden),
    )
