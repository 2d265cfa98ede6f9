"""Vectors for words outside the dictionary.

After training, a small sentencepiece model is learnt from the dictionary's spellings. Ridge regression then
gives each piece, and each common word ending, a vector, such that a word's parts add up to the word's own
vector. Parts carry grammar but little meaning, so a new word also borrows, from the longest dictionary word
that starts it and the longest that ends it, some of what their parts leave unexplained.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from ..data.text.pieces import Pieces, train_pieces
from .arrays import Rows, Table

PIECES = 2_000
SPELLINGS = 15_000
"""How many words the pieces are learnt from."""
ENDING_LENGTHS = (1, 2, 3, 4)
LEAST_USES = 3
RIDGE = 25.0
SWEEPS = 5
SHORTEST_STEM, LONGEST_STEM = 4, 30
STEM_SHARE = 0.25
EVERY_WORD = 0
"""The part that holds the mean: PADDING's row, which spells no word."""


@dataclass(frozen=True)
class Composer:
    model: bytes
    """A sentencepiece model."""
    endings: list[str]
    weights: Table
    """A row for each piece, then for each ending."""

    @classmethod
    def fit(cls, words: list[str], table: Table) -> Self:
        from .ridge import ridge

        sample = words[:: -(-len(words) // SPELLINGS)]
        # With too many pieces for a small dictionary, each word would be one, and share nothing.
        model = train_pieces(sample, [1] * len(sample), min(PIECES, 50 + len(sample) // 5))
        counts = Counter(word[-length:] for length in ENDING_LENGTHS for word in words if len(word) >= length)
        endings = [ending for ending, count in counts.items() if count >= LEAST_USES]
        weights = np.zeros((len(Pieces(model).words) + len(endings), table.shape[1]), np.float32)
        composer = cls(model, endings, weights)
        users, parts = composer._parts(words)
        starts = np.searchsorted(parts, np.arange(len(weights) + 1))
        importance, penalties = np.ones(len(words), np.float32), np.full(len(weights), RIDGE, np.float32)
        order = np.tile(np.arange(len(weights)), SWEEPS)
        weights[:] = ridge(starts, users, table.astype(np.float32), importance, penalties, order)
        return composer

    def compose(self, keys: list[str], row_of: Callable[[str], int | None], table: Table) -> Table:
        """Vectors for `keys`. `row_of` and `table` are the dictionary, in which stems are looked up."""
        composed = self._sum_of_parts(keys)
        for at_start in (True, False):
            found = []
            for index, key in enumerate(keys):
                for length in range(min(len(key) - 1, LONGEST_STEM), SHORTEST_STEM - 1, -1):
                    stem = key[:length] if at_start else key[-length:]
                    if (row := row_of(stem)) is not None:
                        found.append((index, stem, row, STEM_SHARE * len(stem) / len(key)))
                        break
            if found:
                indices, stems, rows, shares = map(list, zip(*found, strict=True))
                composed[indices] += (table[rows] - self._sum_of_parts(stems)) * np.array(shares)[:, None]
        return composed

    def _sum_of_parts(self, keys: list[str]) -> Table:
        users, parts = self._parts(keys)
        sums = np.zeros((len(keys), width := self.weights.shape[1]), np.float32)
        cells = users[:, None] * width + np.arange(width)
        np.add.at(sums.ravel(), cells.ravel(), self.weights[parts].ravel())  # fast only in one dimension
        return sums

    def _parts(self, keys: list[str]) -> tuple[Rows, Rows]:
        """Each distinct pair of a key's index and one of its parts, sorted by part."""
        spelled = self._pieces.rows_of_each(keys)
        every, rows = np.arange(len(keys)), self._ending_rows
        users = [np.repeat(every, list(map(len, spelled))), np.tile(every, 1 + len(ENDING_LENGTHS))]
        endings = [rows.get(key[-length:], EVERY_WORD) for length in ENDING_LENGTHS for key in keys]
        parts = np.fromiter(chain(*spelled, [EVERY_WORD] * len(keys), endings), np.int64)
        pairs = np.sort(parts * len(keys) + np.concatenate(users))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return pairs % len(keys), pairs // len(keys)

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(self.model)

    @cached_property
    def _ending_rows(self) -> dict[str, int]:
        return {ending: row for row, ending in enumerate(self.endings, len(self._pieces.words))}
