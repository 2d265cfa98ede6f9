"""Vectors for words outside the dictionary.

After training, a small sentencepiece model is learnt from the dictionary's spellings. Ridge regression
then gives each piece a vector, such that a word's pieces add up to the word's own vector.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from ...data.pieces import Pieces, train_pieces
from .arrays import Rows, Table

PIECES = 2_000
SPELLINGS = 15_000
"""How many words the pieces are learnt from."""
RIDGE = 3.0
SWEEPS = 5


@dataclass(frozen=True)
class Composer:
    model: bytes
    """A sentencepiece model."""
    weights: Table

    @classmethod
    def fit(cls, words: Sequence[str], table: Table) -> Self:
        from .kernels import ridge_sweep

        sample = words[:: -(-len(words) // SPELLINGS)]
        model = train_pieces(sample, [1] * len(sample), PIECES)
        pieces = Pieces(model)
        owners, features = _features(pieces, words)
        weights = np.zeros((2 * len(pieces.words), table.shape[1]), np.float32)
        uses = np.unique(features * len(words) + owners)
        starts = np.searchsorted(uses, np.arange(len(weights) + 1) * len(words))
        residuals = table.copy()
        for _ in range(SWEEPS):
            ridge_sweep(starts, uses % len(words), weights, residuals, weights[0].copy(), RIDGE)
        return cls(model, weights)

    def compose(self, keys: Sequence[str]) -> Table:
        owners, features = _features(self._pieces, keys)
        composed = np.zeros((len(keys), self.weights.shape[1]), np.float32)
        np.add.at(composed, owners, self.weights[features])
        return composed

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(self.model)


def _features(pieces: Pieces, keys: Sequence[str]) -> tuple[Rows, Rows]:
    spelled = [[0, *rows] for rows in pieces.rows_of_each(list(keys))]
    lengths = np.fromiter(map(len, spelled), np.int64)
    features = np.fromiter(chain.from_iterable(spelled), np.int64)
    features[lengths.cumsum() - 1] += len(pieces.words)
    return np.repeat(np.arange(len(keys)), lengths), features
