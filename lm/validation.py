"""The frozen pairs that every variant is scored on.

They come from the held-out documents, and depend on the corpus and the dictionary alone: not on the seed,
the network's shape or the noise it trained with. Uniform negatives would favour the worse vectors.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.corpus import Corpus
from ..data.files import Ids
from ..infra.errors import InputError
from .engines import Engine
from .sampler import Block, Distribution

SUBSAMPLE, NOISE_POWER = 1e-4, 0.75
STANDARD_ERRORS = 2  # a smaller difference between two losses is noise
PARTS, BATCH, GROUP, NEGATIVES = 64, 2048, 16, 16
ENOUGH_DRAWS = 16  # of each window of a short text, each time against other negatives


@dataclass(frozen=True)
class Pairs:
    """In `PARTS` runs of text, so that the spread between parts gives an honest standard error."""

    block: Block

    @staticmethod
    def of(ids: Ids, counts: NDArray[np.float64]) -> "Pairs":
        for subsample in (SUBSAMPLE, 0):
            block = Block(ids, Distribution.of(counts, subsample, NOISE_POWER), [0], scatter=False)
            if len(block.centres) >= (PARTS * GROUP if subsample else 1):
                return Pairs(block)
        raise InputError(
            "The held-out text has no word of the dictionary. Add text, or raise dictionary.held_out."
        )

    @staticmethod
    def held_out(corpus: Corpus, size: int) -> "Pairs":
        return Pairs.of(corpus.restrict(corpus.validation(), size), corpus.counts(size))

    def losses(self, engine: Engine, width: int) -> list[float]:
        """The mean ranking loss of each part."""
        block = self.block
        batch = min(BATCH, GROUP << (len(block.centres) * ENOUGH_DRAWS // (PARTS * GROUP)).bit_length())
        spread = np.linspace(0, len(block.centres), PARTS * batch, endpoint=False).astype(np.int64)
        windows = block.windows(0, 1, len(block.centres), width)[0, spread].reshape(PARTS, batch, width)
        losses = engine.losses(windows, block.negatives(0, PARTS, batch // GROUP, NEGATIVES))
        return [float(loss) for loss in losses.mean(axis=1, dtype=np.float64)]


def paired_difference(first: list[float], second: list[float]) -> tuple[float, float]:
    """By how much `first` is the higher loss, and the standard error of that."""
    differences = np.subtract(first, second)
    return float(differences.mean()), float(differences.std(ddof=1) / len(differences) ** 0.5)
