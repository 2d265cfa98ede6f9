"""The normaliser, at speed: it runs once per distinct chunk of text, and compiled loops do the rest.

text -> chunk ids -> (token pattern, on distinct chunks) -> ids of surface forms, padded by sentence
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa

from .files import Ids
from .interning import SLACK, intern, lay_out
from .normaliser import Normaliser
from .sentences import KINDS, STATES, kind_of, step
from .tokens import UNSPLIT, token_pattern

_moves = (step(*case) for case in product(STATES, KINDS, (False, True)))
STEPS = np.array([2 * state + starts for starts, state in _moves], np.uint8).reshape(len(STATES), -1, 2)
BYTES_PER_DISTINCT_CHUNK = 64  # a first guess, for the size of the hash table
SLICE = 1 << 18


@dataclass(frozen=True)
class Tokens:
    ids: Ids
    """0 between sentences and at both ends; otherwise the `id` of a row of `forms`."""
    forms: pa.Table
    """id, surface, key and count."""


def tokenise(lines: list[bytes], normaliser: Normaliser, *, tokenised: bool = False) -> Tokens:
    """The same tokens and sentences as `normaliser` finds in each of the UTF-8 `lines`."""
    text = b"\n".join([*lines, SLACK])
    chunks, distinct = intern(text, len(text) // BYTES_PER_DISTINCT_CHUNK)
    del text
    tokens, listed = intern(_spaced_out(distinct, tokenised), len(distinct) // 16)
    surfaces = listed.split("\n")[:-1]
    kinds = np.zeros(len(surfaces) + 1, np.uint8)
    if not tokenised:
        kinds[1:] = np.frombuffer(bytes(map(kind_of, surfaces)), np.uint8)

    spans = np.concatenate([[0, 0], np.flatnonzero(tokens == 0) + 1]).astype(np.int32)
    repeats = np.repeat(_histogram(chunks, len(spans) - 1)[1:], np.diff(spans[1:]))
    counts = np.bincount(tokens, repeats, len(kinds)).astype(np.int64)[1:]
    out = np.empty(2 * counts.sum() + 2, np.int32)
    length = lay_out(chunks, spans, tokens, kinds[tokens], STEPS, out)
    forms = {
        "id": np.arange(1, len(kinds), dtype=np.int32),
        "surface": pa.array(surfaces, pa.large_string()),
        "key": pa.array(list(map(normaliser.key, surfaces)), pa.large_string()),
        "count": counts,
    }
    return Tokens(out[:length], pa.table(forms))


def _spaced_out(distinct: str, tokenised: bool) -> bytes:
    """Each line with spaces between its tokens. A slice at a time, so the strings stay in cache."""
    pattern = UNSPLIT if tokenised else token_pattern()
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
