"""The rows of character n-grams that were trained with the vectors. They give any word a vector."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..data.text.ngrams import Keys, find_pairs, lengths_for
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


@dataclass(frozen=True)
class HashedNgrams:
    """Those of a fastText model."""

    lengths: tuple[int, int]
    weights: Table
    """A row for each bucket."""

    def compose(self, keys: list[str], row_of: Callable[[str], int | None], table: Table) -> Table:
        sums, sizes = self.sums(keys)
        sums /= np.maximum(sizes, 1)
        return sums

    def sums(self, words: list[str]) -> tuple[Table, Table]:
        """The sum of each word's n-grams, and a column with their number."""
        from .hashing import fasttext_bags

        bags = fasttext_bags(words, self.lengths, len(self.weights))
        weights = self.weights
        if weights.dtype != np.float32:  # a tagger stores half floats, which numba cannot read
            used, rows = np.unique(bags.rows, return_inverse=True)
            weights, bags = weights[used].astype(np.float32), bags._replace(rows=rows.astype(np.int32))
        return bags.sums(weights), bags.sizes[:, None]


def hashed_lengths(words: list[str]) -> tuple[int, int]:
    """The n-grams to fit for a tool that hashes them. More lengths would take longer, and collide more."""
    shortest, longest = lengths_for(words)
    return (shortest + 1, longest - 1) if longest - shortest > 2 else (shortest, longest)
