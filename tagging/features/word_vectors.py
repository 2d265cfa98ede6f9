"""The word vectors that a tagger carries: a byte for each number, which is a quarter of the memory."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ...vectors.arrays import Table
from ...vectors.ngrams import Ngrams
from ...vectors.table import Vectors

UNCLIPPED = 0.99999


class ByteVectors(Vectors):
    COLUMNS: ClassVar[tuple[str, ...]] = ()
    """Discrete features that come with the vectors."""

    def __post_init__(self) -> None:
        """The table stays int8."""

    @classmethod
    def of(cls, vectors: Vectors, compose: bool) -> Self:
        """Trained n-grams are always kept. Without any, `compose` asks for a composer to be fitted."""
        if isinstance(vectors, cls):
            return vectors
        compose |= isinstance(vectors.composer, Ngrams)
        composer = vectors.fitted_composer() if compose and not vectors.pieces_model else None
        vectors = vectors.with_specials()
        sample = np.abs(vectors.table[:: -(-len(vectors) // 50_000)])
        factor = np.float32(127 / max(float(np.quantile(sample, UNCLIPPED)), 1e-30))
        table = np.clip(np.rint(vectors.table * factor), -127, 127).astype(np.int8)
        composer = composer and replace(composer, weights=(composer.weights * factor).astype(np.float16))
        return cls(vectors.words, table, vectors.normaliser, vectors.pieces_model, composer)

    def columns(self, keys: list[str]) -> dict[str, list[str]]:
        """For each of `COLUMNS`, a value for each key."""
        return {}

    def _compose(self, words: list[str]) -> Table:
        return super()._compose(words) if self.composer or self.pieces_model else self._unknown

    @cached_property
    def _unknown(self) -> Table:
        return np.asarray(self.table[self.unknown_id], np.float32)
