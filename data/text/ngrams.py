"""Words' character n-grams, as hashes. Training and look-up both find them here.

A word stands between two boundary marks, so that its prefixes and suffixes are n-grams of their own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Places = NDArray[np.int64]
WORD_BITS = np.uint64(27)  # an n-gram's key fills the rest of 64, so that one sort orders both
BOUNDARY = "\n"  # which no word holds
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
LEAST_WORDS, MOST_NGRAMS = 3, 2**17
BITS_IN_LONGEST, BITS_IN_A_SYLLABLE = 23, 6.5


class Uses(NamedTuple):
    """Which words have which n-grams: `words[starts[n]:starts[n + 1]]` have the n-gram `keys[n]`."""

    keys: Keys
    starts: NDArray[np.int64]
    words: NDArray[np.int32]
    weights: NDArray[np.float32]
    """For each word, one over the square root of its number of n-grams; 0 if it has none."""


def lengths_for(words: Sequence[str]) -> tuple[int, int]:
    """The shortest and longest n-grams for a script: 2 to 5 letters, or 1 to 3 syllables or ideographs."""
    counts = np.unique(_code_points("".join(words[:20_000])), return_counts=True)[1]
    bits = max(float(-(counts / counts.sum() * np.log2(counts / counts.sum())).sum()), 1)
    return 1 if bits > BITS_IN_A_SYLLABLE else 2, int(np.clip(round(BITS_IN_LONGEST / bits), 3, 5))


def find_uses(words: Sequence[str], lengths: tuple[int, int], keys: Keys | None = None) -> Uses:
    """Index the n-grams `keys`, which are sorted, or else those that several of the words share."""
    keys, places, sizes, users = _matched(words, lengths, keys)
    starts = np.zeros(len(keys) + 1, np.int64)
    starts[places + 1] = sizes
    each = np.bincount(users, minlength=len(words))
    return Uses(keys, starts.cumsum(), users, ((each > 0) / np.sqrt(np.maximum(each, 1))).astype(np.float32))


def find_pairs(
    words: Sequence[str], lengths: tuple[int, int], keys: Keys
) -> tuple[NDArray[np.int32], Places]:
    """Each word's number with the place in `keys` of each of its n-grams, in the order of the words."""
    _, places, sizes, users = _matched(words, lengths, keys)
    order = np.argsort(users, kind="stable")
    return users[order], np.repeat(places, sizes)[order]


def _matched(
    words: Sequence[str], lengths: tuple[int, int], keys: Keys | None
) -> tuple[Keys, Places, Places, NDArray[np.int32]]:
    """The keys; the place in them of each n-gram that the words have; how many have it; and which."""
    pairs = _pairs(words, lengths)
    pairs.sort()
    pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]
    hashes = pairs >> WORD_BITS
    firsts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1])[: len(pairs)])
    found, sizes = hashes[firsts], np.diff(firsts, append=len(pairs))
    if keys is None:
        least = max(LEAST_WORDS, np.sort(sizes)[-MOST_NGRAMS - 1] + 1 if len(sizes) > MOST_NGRAMS else 0)
        keys = found[sizes >= least]
    places = np.searchsorted(keys, found)
    kept = keys.take(places, mode="clip") == found if len(keys) else np.zeros(len(found), bool)
    users = (pairs[np.repeat(kept, sizes)] & ((np.uint64(1) << WORD_BITS) - np.uint64(1))).astype(np.int32)
    return keys, places[kept], sizes[kept], users


def _pairs(words: Sequence[str], lengths: tuple[int, int]) -> Keys:
    """Each n-gram's key, with the number of its word in the low bits."""
    points = _code_points(BOUNDARY.join(["", *words, ""])).astype(np.uint64)
    is_boundary = points == ord(BOUNDARY)
    owners = np.cumsum(is_boundary, dtype=np.uint64) - np.uint64(1)
    hashes, whole, found = np.zeros_like(points), np.ones(len(points), bool), []
    for length in range(1, lengths[1] + 1):
        count = max(len(points) - length + 1, 0)
        hashes = (hashes[:count] ^ (hashes[:count] >> np.uint64(29)) ^ points[length - 1 :]) * MULTIPLIER
        # A boundary may only start or end an n-gram, and marks alone are none.
        whole = whole[:count] & ~is_boundary[length - 2 : length - 2 + count] if length > 2 else whole[:count]
        if length >= lengths[0]:
            wanted = whole if length > 2 else ~(is_boundary[:count] & is_boundary[length - 1 :])
            found.append((hashes >> WORD_BITS << WORD_BITS | owners[:count])[wanted])
    return np.concatenate(found)


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
