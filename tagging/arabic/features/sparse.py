"""From columns to sparse matrices with a row for each token. A column's distinct values are encoded once."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ...features.batch import SentenceBatch
from ...features.codes import Codes, CodeTable, Indices, Strings
from .groups import Column

EDGE = "<edge>"
"""The value beyond either end of a sentence."""
Matrix: TypeAlias = sparse.csr_array


def vocabulary_of(column: Column) -> CodeTable:
    return numbered(np.unique(_features(column)[0]))


def numbered(codes: Codes) -> CodeTable:
    return CodeTable(codes, np.arange(1, len(codes) + 1, dtype=np.uint32))


def matrix_of(
    columns: Sequence[Column], vocabularies: Mapping[str, CodeTable], batch: SentenceBatch
) -> Matrix:
    """Encode the tokens. Each offset of each column gets a stretch as wide as the column's vocabulary."""
    tokens = np.arange(len(batch.word_of_token))
    position, length = (
        tokens - np.repeat(batch.starts, batch.lengths),
        np.repeat(batch.lengths, batch.lengths),
    )
    parts = []
    for column in columns:
        vocabulary = vocabularies[column.name]
        codes, owners = _features(column)
        numbers = vocabulary[codes].astype(np.int32) - 1
        known = numbers >= 0
        cells = (owners[known].astype(np.int32), numbers[known])
        values = Matrix((np.ones(known.sum(), np.float32), cells), (len(column.values) + 1, len(vocabulary)))
        for offset in column.offsets:
            inside = (position + offset >= 0) & (position + offset < length)
            parts.append(values[np.where(inside, np.roll(column.places, -offset), len(column.values))])
    return sparse.hstack(parts, format="csr")


def _features(column: Column) -> tuple[Codes, Indices]:
    """Each feature's code, and the place of the value that gives it."""
    features = [value.split() for value in [*column.values, EDGE]]
    owners = np.repeat(np.arange(len(features)), list(map(len, features)))
    return Strings.of(list(chain.from_iterable(features))).whole, owners
