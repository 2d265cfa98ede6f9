"""The frozen pairs that every variant is scored on.

They come from the held-out documents, and depend on the corpus and the dictionary alone: not on the seed,
the network's shape or the exact noise it trained with.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.artifacts import Ids
from ..data.corpus.prepared import PADDING, Corpus
from ..infra.errors import InputError
from .model.engine import Engine
from .model.settings import TrainSettings
from .sampling.sampler import Distribution, WindowSampler

SUBSAMPLE, NOISE_POWER = 1e-4, 0.75
STANDARD_ERRORS = 2  # a smaller difference between two losses is noise
PARTS, BATCH, GROUP, NEGATIVES = 64, 2048, 16, 16
ENOUGH_DRAWS = 16  # of each window of a short text, each time against other negatives


@dataclass(frozen=True)
class ValidationSet:
    """In `PARTS` runs of text, so that the spread between parts gives an honest standard error."""

    block: WindowSampler

    @staticmethod
    def of(
        ids: Ids, counts: NDArray[np.float64], most_subsample: float = SUBSAMPLE, power: float = NOISE_POWER
    ) -> "ValidationSet":
        for subsample in (most_subsample, 0):
            block = WindowSampler(ids, Distribution.of(counts, subsample, power), [0], scatter=False)
            if len(block.centres) >= (PARTS * GROUP if subsample else 1):
                return ValidationSet(block)
        raise InputError(
            "The held-out text has no word of the dictionary. Add text, or raise dictionary.held_out."
        )

    @staticmethod
    def held_out(corpus: Corpus, size: int, settings: TrainSettings | None = None) -> "ValidationSet":
        """Training on uniform negatives learns another task, so it is validated on its own noise."""
        own = (settings.subsample, 0.0) if settings and not settings.noise_power else ()
        return ValidationSet.of(corpus.restrict(corpus.validation(), size), corpus.counts(size), *own)

    def losses(self, engine: Engine, width: int) -> list[float]:
        """The mean ranking loss of each part."""
        windows = _in_parts(self.windows(width))
        return _part_losses(
            engine, windows, self.block.negatives(0, PARTS, windows.shape[1] // GROUP, NEGATIVES)
        )

    def windows(self, width: int) -> Ids:
        """Every window, in the text's order."""
        windows: Ids = self.block.windows(0, 1, len(self.block.centres), width)[0]
        return windows

    def separate_windows(self, width: int) -> Ids:
        """Windows of which no two share a word of the text."""
        centres, chosen = self.block.centres, [0]
        while (following := int(np.searchsorted(centres, centres[chosen[-1]] + width))) < len(centres):
            chosen.append(following)
        return self.windows(width)[chosen]


def sample_losses(engine: Engine, windows: Ids, width: int) -> list[float]:
    """Score any windows in `PARTS` parts, cut or padded to `width`, with their own centres as negatives."""
    padded = np.pad(windows, ((0, 0), (width, width)), constant_values=PADDING)
    first = (padded.shape[1] - width) // 2
    parts = _in_parts(padded[:, first : first + width])
    centres = windows[:, windows.shape[1] // 2]
    negatives = np.random.default_rng(0).choice(centres, (PARTS, parts.shape[1] // GROUP, NEGATIVES))
    return _part_losses(engine, parts, negatives)


def _in_parts(windows: Ids) -> Ids:
    batch = min(BATCH, GROUP << (len(windows) * ENOUGH_DRAWS // (PARTS * GROUP)).bit_length())
    spread = np.linspace(0, len(windows), PARTS * batch, endpoint=False).astype(np.int64)
    return np.ascontiguousarray(windows[spread]).reshape(PARTS, batch, -1)


def _part_losses(engine: Engine, windows: Ids, negatives: Ids) -> list[float]:
    return [float(loss) for loss in engine.losses(windows, negatives).mean(axis=1, dtype=np.float64)]


def paired_difference(first: list[float], second: list[float]) -> tuple[float, float]:
    """By how much `first` is the higher loss, and the standard error of that."""
    differences = np.subtract(first, second)
    return float(differences.mean()), float(differences.std(ddof=1) / len(differences) ** 0.5)
