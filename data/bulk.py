"""The normaliser, at speed: it runs once per distinct chunk of text, and compiled loops do the rest.

text -> chunk ids -> (token pattern, on distinct chunks) -> ids of surface forms, padded by sentence
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .files import Ids
from .interning import KIND_BITS, SLACK, intern, lay_out
from .normaliser import Normaliser
from .sentences import KINDS, STATES, kind_of, step
from .tokens import UNSPLIT, token_pattern

_moves = (step(*case) for case in product(STATES, KINDS, (False, True)))
STEPS = np.array([2 * state + starts for starts, state in _moves], np.uint8).reshape(len(STATES), -1, 2)
BYTES_PER_DISTINCT_CHUNK = 80  # a first guess, for the size of the hash table
SLICE = 1 << 18


@dataclass(frozen=True)
class Tokens:
    ids: Ids
    """0 between sentences and at both ends; otherwise the `id` of a row of `forms`."""
    forms: pa.Table
    """id, surface, key and count."""


def tokenise(texts: Iterable[pa.Array], normaliser: Normaliser, *, tokenised: bool = False) -> Tokens:
    """The same tokens and sentences as `normaliser` finds in each string of the arrays."""
    text = np.concatenate([*(_lines(array) for array in texts), np.frombuffer(SLACK, np.uint8)]).data
    chunks, distinct = intern(text, len(text) // BYTES_PER_DISTINCT_CHUNK)
    del text
    tokens, listed = intern(_spaced_out(distinct, tokenised), len(distinct) // 18)
    surfaces = listed.split("\n")[:-1]
    packed = np.arange(len(surfaces) + 1, dtype=np.int32) << KIND_BITS
    if not tokenised:
        packed[1:] |= np.frombuffer(bytes(map(kind_of, surfaces)), np.uint8)

    starts = np.concatenate([[0], np.flatnonzero(tokens == 0) + 1]).astype(np.int32)
    lengths = np.diff(starts)
    repeats = np.repeat(_histogram(chunks, len(starts))[1:], lengths)
    counts = np.bincount(tokens, repeats, len(packed)).astype(np.int64)[1:]
    tokens = packed[tokens]
    heads = np.concatenate([[0], np.where(lengths == 2, tokens[starts[:-1]], ~starts[:-1])], dtype=np.int32)
    out = np.empty(2 * counts.sum() + 2, np.int32)
    length = lay_out(chunks, heads, tokens, STEPS, out)
    forms = {
        "id": np.arange(1, len(packed), dtype=np.int32),
        "surface": pa.array(surfaces, pa.large_string()),
        "key": pa.array(list(map(normaliser.key, surfaces)), pa.large_string()),
        "count": counts,
    }
    return Tokens(out[:length], pa.table(forms))


def joined(strings: pa.Array, separator: str) -> pa.Buffer:
    """`separator.join(strings)`, without making a Python object of each."""
    row = pa.LargeListArray.from_arrays([0, len(strings)], strings)
    return pc.binary_join(row, pa.scalar(separator, strings.type))[0].as_buffer()


def _lines(strings: pa.Array) -> np.ndarray:
    return np.frombuffer(joined(pa.concat_arrays([strings, pa.array([""], strings.type)]), "\n"), np.uint8)


def _spaced_out(distinct: str, tokenised: bool) -> bytes:
    """Each line with spaces between its tokens. A slice at a time, so the strings stay in cache."""
    # A token takes the line feed after it along, which saves a third of the matches.
    pattern = re.compile(f"(?:{(UNSPLIT if tokenised else token_pattern()).pattern})\n?")
    slices, start = [], 0
    while start < len(distinct):
        end = distinct.find("\n", start + SLICE) + 1 or len(distinct)
        slices.append(" ".join(pattern.findall(distinct, start, end)).encode())
        start = end
    return b"".join([*slices, SLACK])


def _histogram(ids: Ids, size: int) -> np.ndarray:
    counts = np.zeros(size, np.int64)
    np.add.at(counts, ids, 1)  # bincount would first copy the ids to 64 bits
    return counts
