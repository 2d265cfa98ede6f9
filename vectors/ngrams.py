"""The rows of character n-grams that were trained with the vectors. They give any word a vector."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..data.text.ngrams import Keys, find_pairs
from .arrays import Table

WORDS_AT_ONCE = 4096


@dataclass(frozen=True)
class Ngrams:
    keys: Keys
    lengths: tuple[int, int]
    weights: Table
    """A row for each key."""

    def compose(self, keys: list[str], row_of: Callable[[str], int | None], table: Table) -> Table:
        """Spell each of `keys`. One that has none of the n-grams gets the `table`'s row for UNKNOWN."""
        composed = np.zeros((len(keys), self.weights.shape[1]), np.float32)
        for start in range(0, len(keys), WORDS_AT_ONCE):
            words, ngrams = find_pairs(keys[start : start + WORDS_AT_ONCE], self.lengths, self.keys)
            counts = np.bincount(words, minlength=len(keys[start : start + WORDS_AT_ONCE]))
            spelt = np.flatnonzero(counts)
            sums = np.add.reduceat(self.weights[ngrams], (counts.cumsum() - counts)[spelt], dtype=np.float32)
            composed[start + spelt] = sums / np.sqrt(counts[spelt, None])
            if (unknown := row_of("UNKNOWN")) is not None:
                composed[start + np.flatnonzero(counts == 0)] = table[unknown]
        return composed
