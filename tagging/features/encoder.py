"""The one feature encoder, for training and tagging: from a batch of sentences to vectors and ids.

A discrete feature gives a code for each word or token. Its vocabulary holds the codes that training saw
often enough. All features share one look-up table, in which row `i` stands for feature `i`'s unknown value.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...data.text.learning import learn_from_words
from ...data.text.normaliser import Normaliser
from ...vectors.arrays import Table
from ...vectors.table import Vectors
from ..sentence import Sentence
from .batch import SentenceBatch
from .codes import Codes, CodeTable, Indices, Strings
from .gazetteer import find_names
from .word_vectors import ByteVectors

LEAST_COUNT = 2


class Encoded(NamedTuple):
    vectors: Table  # distinct words, dimensions
    word_of_token: Indices
    ids: np.ndarray  # tokens, features


@dataclass
class Encoder:
    normaliser: Normaliser
    vectors: ByteVectors | None
    spelling: Sequence[str]
    classes: dict[str, CodeTable]
    gazetteer: CodeTable | None
    columns: Sequence[str]
    vocabularies: list[CodeTable] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return sum(len(vocabulary) + 1 for vocabulary in self.vocabularies)

    @property
    def supplied_columns(self) -> set[str]:
        return set(self.columns) - set(self.vectors.COLUMNS if self.vectors else ())

    def fit(self, batch: SentenceBatch) -> None:
        found = list(self._codes(batch))
        self.vocabularies, first = [], len(found)
        for codes, places in found:
            codes, counts = np.unique(codes if places is None else codes[places], return_counts=True)
            codes = codes[counts >= LEAST_COUNT]
            self.vocabularies.append(CodeTable.of(codes, first + np.arange(len(codes))))
            first += len(codes)

    def encode(self, batch: SentenceBatch) -> Encoded:
        ids = np.empty((len(self.vocabularies), len(batch.word_of_token)), np.int32)
        for feature, (codes, places) in enumerate(self._codes(batch)):
            rows = np.maximum(self.vocabularies[feature][codes], feature)
            ids[feature] = rows if places is None else rows[places]
        if (vectors := self.vectors) is None:
            table = np.zeros((len(batch.words), 0), np.float32)
        else:
            keys = batch.keys(self.normaliser) if vectors.normaliser else None
            table = batch.once(vectors, lambda: vectors.vectors_of_distinct(batch.words, keys))
        return Encoded(table, batch.word_of_token, np.ascontiguousarray(ids.T))

    def _codes(self, batch: SentenceBatch) -> Iterator[tuple[Codes, Indices | None]]:
        """For each feature: codes, and each token's place among them unless there is one for each token."""
        keys = batch.spellings(self.normaliser)
        for name in self.spelling:
            yield _spelling(name, batch, keys), batch.word_of_token
        for table in self.classes.values():
            yield table[keys.whole].astype(np.uint64), batch.word_of_token
        if self.gazetteer is not None:
            for codes in find_names(self.gazetteer, batch, keys):
                yield codes, None
        own = self.vectors.columns(batch.keys(self.normaliser)) if self.vectors else {}
        for name in self.columns:
            tags, places = (own[name], batch.word_of_token) if name in own else batch.column(name)
            yield Strings.of(tags).whole, places


def normaliser_for(vectors: Vectors | None, train: Mapping[str, Sequence[Sentence]]) -> Normaliser:
    """The vectors' own, so that words find their rows; or else one that suits the labelled sentences."""
    sentences = (each.words for task in train.values() for each in task)
    return (vectors and vectors.normaliser) or learn_from_words(sentences)


def _spelling(name: str, batch: SentenceBatch, keys: Strings) -> Codes:
    if name.startswith(("prefix", "suffix")):
        return (keys.prefix if name[0] == "p" else keys.suffix)(int(name[-1]))
    return keys.whole if name == "word" else batch.caps if name == "caps" else batch.shapes
