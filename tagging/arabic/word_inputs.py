"""The numbers that the network gets for an Arabic word, in place of one vector.

They are the word's vector, its stem's, the stem's in each further table (of pieces, say), and how common the
stem's other forms are. A name takes a preposition, but seldom the article, a plural or a possessive.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import Self

import numpy as np

from ...data.normaliser import SPECIALS
from ...data.pieces import WORD_START
from ...lm.vectors.arrays import Table
from ...lm.vectors.table import Vectors
from ..block import distinct
from ..word_vectors import ByteVectors
from .spelling import ARTICLE, CACHED_WORDS, NORMALISER, Reading, key
from .stems import likeliest_reading, respelled

SAMPLE = 20_000


class WordInputs(ByteVectors):
    """The first table is this object's own, and its order tells how common a word is."""

    others: Sequence[ByteVectors] = ()

    @classmethod
    def joining(cls, first: ByteVectors, others: Sequence[ByteVectors]) -> Self:
        inputs = cls(first.words, first.table, first.normaliser, first.pieces_model, first.composer)
        inputs.others = others
        return inputs

    @classmethod
    def from_tables(cls, tables: Sequence[Vectors], compose: bool) -> Self:
        ordered = sorted(tables, key=lambda each: bool(each.pieces_model))
        first, *others = (ByteVectors.of(_rekeyed(each), compose) for each in ordered)
        return cls.joining(first, others)

    @property
    def own(self) -> ByteVectors:
        return ByteVectors(self.words, self.table, self.normaliser, self.pieces_model, self.composer)

    @property
    def dimensions(self) -> int:
        return 2 * int(self.table.shape[1]) + sum(each.dimensions for each in self.others) + len(_forms("_"))

    def vectors_of_distinct(self, words: list[str], keys: list[str] | None = None) -> Table:
        found = list(map(self.reading, words))
        stems, stem_of_word = distinct(rest for _, rest in found)
        spellings, places = distinct(chain(stems, (spelling for spelling, _ in map(self._read, words))))
        own = super().vectors_of_distinct(spellings, spellings)
        parts = [own[: len(stems)], self._paradigms(stems)]
        parts += [each.vectors_of_distinct(stems, stems) for each in self.others]
        return np.hstack([own[places[len(stems) :]], np.hstack(parts)[stem_of_word]])

    def reading(self, word: str) -> Reading:
        return self._read(word)[1]

    @cached_property
    def _read(self) -> Callable[[str], tuple[str, Reading]]:
        ranks = self._ranks

        def frequency(spelling: str) -> float:
            return 1 / (ranks[spelling] + 10) if spelling in ranks else 0.0

        @lru_cache(CACHED_WORDS)
        def read(word: str) -> tuple[str, Reading]:
            spelling = respelled(key(word), frequency)
            return spelling, likeliest_reading(spelling, frequency)

        return read

    def _paradigms(self, stems: list[str]) -> Table:
        forms = chain.from_iterable(map(_forms, stems))
        ranks = np.fromiter(map(self._ranks.get, forms, repeat(-1)), np.int32).reshape(
            len(stems), len(_forms("_"))
        )
        commonness = np.where(ranks < 0, 0, 1 + np.log(len(self) / (ranks + 2)))
        return (commonness * self._unit).astype(np.float32)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        if not self.pieces_model:
            return self.lookup.index
        return {piece[1:]: row for row, piece in enumerate(self.words) if piece.startswith(WORD_START)}

    @cached_property
    def _unit(self) -> float:
        return float(self.table[:SAMPLE].std()) / 3


def _forms(stem: str) -> tuple[str, ...]:
    bare = stem.removeprefix(ARTICLE)
    owned, root = bare[:-1] + "ت" if bare.endswith("ة") else bare, bare.rstrip("ةا")
    return (
        *(stem, bare, ARTICLE + bare, "و" + stem, "ب" + stem, "ل" + stem),
        *(owned + "ه", owned + "ها", root + "ات", bare + "ة", bare + "ا"),
        *(f"ال{root}ي", f"ال{root}ية", "ي" + bare, bare + "ت"),
    )


def _rekeyed(vectors: Vectors) -> Vectors:
    """Anyone's vectors, under our keys. Of words that share a key, the commonest keeps its row."""
    if vectors.pieces_model or (vectors.normaliser and vectors.normaliser.settings == NORMALISER.settings):
        return vectors
    keys, places = distinct(word if word in SPECIALS else key(word) for word in vectors.words)
    return Vectors(keys, vectors.table[np.unique(places, return_index=True)[1]], NORMALISER)
