"""The numbers that the network gets for an Arabic word, in place of one vector.

They are the word's vector, its stem's, the stem's in each further table (of pieces, say), and how common the
stem's other forms are. A name takes a preposition, but seldom the article, a plural or a possessive.
All this is worked out in advance for the dictionary, so tagging spends Python only on words outside it.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple, Self

import numpy as np

from ...data.text.normaliser import SPECIALS, Normaliser
from ...data.text.pieces import WORD_START
from ...vectors.arrays import Rows, Table
from ...vectors.ngrams import Ngrams
from ...vectors.table import Vectors
from .arabic_spelling import ARTICLE, CLITIC_CLUSTERS, NORMALISER, SPLITTER, likeliest_reading, respelled
from .batch import distinct
from .word_vectors import ByteVectors

# With these blanked, a native word shows its pattern; a foreign one has none.
STRONG_CONSONANT = re.compile("(?![اويةمتنء])[\u0621-\u064a]")
SAMPLE = WORDS_AT_ONCE = 20_000
SPELLING, STEM, PROCLITICS = range(3)
FORMS = 15


class Stems(NamedTuple):
    rows: Rows
    """For each word: the rows of its usual spelling and of its stem, or -1; and which proclitics it has."""
    stems: list[str]


class StemVectors(ByteVectors):
    """The first table is this object's own, and its order tells how common a word is."""

    COLUMNS = ("input.proclitics", "input.stem_start", "input.stem_pattern")
    others: Sequence[ByteVectors]
    readings: np.ndarray  # `Stems.rows` for each row
    stem_numbers: np.ndarray  # for each row that is a stem
    _latest: tuple[list[str], Stems] | None = None

    @classmethod
    def joining(cls, first: ByteVectors, others: Sequence[ByteVectors], **arrays: np.ndarray) -> Self:
        inputs = cls(first.words, first.table, first.normaliser, None, first.composer)
        vars(inputs).update(arrays, others=others)
        return inputs

    @classmethod
    def of(cls, vectors: Vectors, compose: bool) -> Self:
        return vectors if isinstance(vectors, cls) else cls.from_tables([vectors], compose)

    @classmethod
    def from_tables(cls, tables: Sequence[Vectors], compose: bool) -> Self:
        ordered = sorted(tables, key=lambda each: bool(each.pieces_model))
        rest = ordered if ordered[0].pieces_model else ordered[1:]
        others = [ByteVectors.of(each if each.pieces_model else _by_key(each), compose) for each in rest]
        inputs = cls.joining(ByteVectors.of(_by_key(ordered[0]), compose), others)
        inputs.readings = inputs._read(inputs.words).rows.astype(np.int32)
        parts = (inputs.words[at : at + WORDS_AT_ONCE] for at in range(0, len(inputs), WORDS_AT_ONCE))
        inputs.stem_numbers = np.concatenate(list(map(inputs._numbers, parts)))
        return inputs

    @property
    def own(self) -> ByteVectors:
        return ByteVectors(self.words, self.table, self.normaliser, None, self.composer)

    @property
    def dimensions(self) -> int:
        return int(2 * self.table.shape[1] + self.stem_numbers.shape[1])

    def columns(self, keys: list[str]) -> dict[str, list[str]]:
        rows, stems = self.stems_of(keys)
        proclitics = [CLITIC_CLUSTERS[row] for row in rows[:, PROCLITICS].tolist()]
        patterns = STRONG_CONSONANT.sub("-", "\n".join(stems)).split("\n")
        return dict(zip(self.COLUMNS, (proclitics, [stem[:3] for stem in stems], patterns), strict=True))

    def stems_of(self, keys: list[str]) -> Stems:
        if (latest := self._latest) and latest[0] is keys:
            return latest[1]  # a block's columns and its vectors both ask
        own = self.lookup.rows(keys, keys)
        rows = self.readings[own]
        stems, new = self._words[rows[:, STEM]], np.flatnonzero(own < 0)
        rows[new], stems[new] = self._read([keys[place] for place in new.tolist()])
        self._latest = keys, (found := Stems(rows, stems.tolist()))
        return found

    def vectors_of_distinct(self, words: list[str], keys: list[str] | None = None) -> Table:
        keys = keys or NORMALISER.keys(words)
        rows, stems = self.stems_of(keys)
        parts = [self.table.take(rows[:, kind], axis=0) for kind in (SPELLING, STEM)]
        parts.append(self.stem_numbers.take(rows[:, STEM], axis=0))
        sources = (
            (SPELLING, keys, self._compose),
            (STEM, stems, self._compose),
            (STEM, stems, self._numbers),
        )
        for part, (kind, spellings, work_out) in zip(parts, sources, strict=True):
            if new := np.flatnonzero(rows[:, kind] < 0).tolist():
                part[new] = work_out([spellings[place] for place in new]).clip(-127, 127)
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def _read(self, keys: list[str]) -> Stems:
        ranks = self.lookup.index

        def frequency(spelling: str) -> float:
            return 1 / (ranks[spelling] + 10) if spelling in ranks else 0.0

        spellings = [respelled(key, frequency) for key in keys]
        readings = [likeliest_reading(spelling, frequency) for spelling in spellings]
        stems = [rest for _, rest in readings]
        clusters = np.array([CLITIC_CLUSTERS.index(proclitics) for proclitics, _ in readings], np.int64)
        return Stems(np.stack([self._rows(spellings), self._rows(stems), clusters], axis=1), stems)

    def _numbers(self, stems: list[str]) -> np.ndarray:
        ranks = self._rows(list(chain.from_iterable(map(_forms, stems)))).reshape(-1, FORMS)
        commonness = np.where(ranks < 0, 0, 1 + np.log(len(self) / (ranks + 2))) * self._unit
        numbers = np.hstack([commonness, *(each.vectors_of_distinct(stems, stems) for each in self.others)])
        return np.asarray(np.rint(numbers).clip(-127, 127), np.int8)

    def _rows(self, keys: list[str]) -> Rows:
        return np.fromiter(map(self.lookup.index.get, keys, repeat(-1)), np.int64, len(keys))

    @cached_property
    def _words(self) -> np.ndarray:
        return np.array(self.words, object)

    @cached_property
    def _unit(self) -> float:
        return min(float(self.table[:SAMPLE].std()) / 3, 127 / (1 + np.log(len(self))))


def is_arabic(normaliser: Normaliser) -> bool:
    return normaliser.settings.language == "arabic" or normaliser.rules.language == "ar"


def _forms(stem: str) -> tuple[str, ...]:
    bare = stem.removeprefix(ARTICLE)
    owned, root = bare[:-1] + "ت" if bare.endswith("ة") else bare, bare.rstrip("ةا")
    return (
        *(stem, bare, ARTICLE + bare, "و" + stem, "ب" + stem, "ل" + stem),
        *(owned + "ه", owned + "ها", root + "ات", bare + "ة", bare + "ا"),
        *(f"ال{root}ي", f"ال{root}ية", "ي" + bare, bare + "ت"),
    )


def _by_key(vectors: Vectors) -> Vectors:
    """Anyone's words, or the pieces that start one, under our keys. For each key the first stands."""
    if not vectors.pieces_model and vectors.normaliser and vectors.normaliser.settings == NORMALISER.settings:
        return vectors
    start = WORD_START if vectors.pieces_model else ""
    rows = [
        row
        for row, word in enumerate(vectors.words)
        if word.startswith(start) and word not in (start, *SPECIALS)
    ]
    keys, places = distinct(SPLITTER.keys([vectors.words[row].removeprefix(start) for row in rows]))
    table = vectors.table[np.array(rows)[np.unique(places, return_index=True)[1]]]
    return Vectors(
        keys, table, SPLITTER, composer=vectors.composer if isinstance(vectors.composer, Ngrams) else None
    )
