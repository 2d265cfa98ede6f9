"""The two compiled loops of the bulk path. Neither knows what a token is.

`intern` numbers the distinct chunks between ASCII white space, so that Python sees each only once.
`lay_out` replaces each chunk by its tokens, and walks the sentence automaton to place the padding.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from .files import Ids

LINE_FEED = 0  # the id of a line feed; chunks count from 1
SLACK = b"\n" * 16  # text is read eight bytes at a time, so it must end with this

ONES = np.uint64(0x0101010101010101)
MIX = np.uint64(0x9E3779B97F4A7C15)
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]


def intern(text: bytes, expected: int) -> tuple[Ids, str]:
    """An id for each chunk and line feed, and the distinct chunks in order of id, a line each."""
    assert text.endswith(SLACK) and len(text) < 1 << 31
    # Pages that are never written cost no memory.
    ids, pool = np.empty(len(text), np.int32), np.empty(len(text) + len(SLACK), np.uint8)
    data = np.frombuffer(text, np.uint8)
    bits = max(expected * 3 // 2, 64).bit_length()
    while True:
        table = np.zeros(2 << bits, np.uint64)
        count, used = _intern(data, _eights(data), pool, _eights(pool), table, bits, ids)
        if count >= 0:
            return ids[:count], str(pool[:used].data, "utf-8")
        bits += 2


def _eights(data: Bytes) -> Words:
    """The little-endian eight bytes that start at each byte."""
    return np.ndarray(len(data) - 7, np.uint64, data, strides=(1,))


@njit(cache=True, inline="always")
def _first_space(word: np.uint64) -> np.uint64:
    """Its lowest set bit is the top bit of the first byte up to 0x20."""
    return (word - ONES * np.uint64(0x21)) & ~word & (ONES << np.uint64(7))


@njit(cache=True, nogil=True)
def _intern(
    data: Bytes, eights: Words, pool: Bytes, pooled: Words, table: Words, bits: int, ids: Ids
) -> tuple[int, int]:
    """A slot is a key, then an id and a place in the pool. Up to seven bytes are their own key."""
    one, eight = np.uint64(1), np.uint64(8)
    mask = (one << np.uint64(bits)) - one
    at, count, used, distinct = np.uint64(0), np.uint64(0), np.uint64(0), np.uint64(0)
    end = np.uint64(len(data) - 15)
    while at < end:
        if data[at] <= 32:
            ids[count] = LINE_FEED
            count += np.uint64(data[at] == 10)
            at += one
            continue
        whole, key = np.uint64(0), np.uint64(0)
        word = eights[at]
        while not _first_space(word):
            key = ((key ^ (key >> np.uint64(29))) + word) * MIX
            whole += eight
            word = eights[at + whole]
        tail = np.uint64(trailing_zeros(_first_space(word))) >> np.uint64(3)
        kept = (one << (tail * eight)) - one
        word &= kept
        key = (key + word) | (np.uint64(whole > 0) << np.uint64(63))
        slot = (key * MIX) >> np.uint64(64 - bits)
        while True:
            found, entry = table[slot + slot], table[slot + slot + one]
            if found == key:
                if not whole:
                    break
                place, same = entry & np.uint64(0xFFFFFFFF), np.uint64(0)
                while same < whole and pooled[place + same] == eights[at + same]:
                    same += eight
                if (
                    same == whole
                    and pooled[place + whole] & kept == word
                    and pool[place + whole + tail] == 10
                ):
                    break
            elif not found:
                distinct += one
                if distinct > mask - (mask >> np.uint64(2)):
                    return -1, 0
                entry = (distinct << np.uint64(32)) | used
                table[slot + slot], table[slot + slot + one] = key, entry
                for offset in range(np.uint64(0), whole + one, eight):
                    pooled[used + offset] = eights[at + offset]
                used += whole + tail + one
                pool[used - one] = 10
                break
            slot = (slot + one) & mask
        ids[count] = entry >> np.uint64(32)
        count += one
        at += whole + tail
        at += np.uint64(data[at] == 32)
    return np.int64(count), np.int64(used)


@njit(cache=True, nogil=True)
def lay_out(chunks: Ids, spans: Ids, tokens: Ids, kinds: Bytes, steps: Bytes, out: Ids) -> int:
    """Fill `out` with token ids, and one 0 between sentences and at both ends. Returns its length.

    Chunk `c` has the tokens from `spans[c]` up to the next 0. `steps[state, kind, attached]` is twice
    the next state, plus 1 if the token starts a sentence.
    """
    out[0] = 0
    count, state = 1, 0
    for chunk in chunks:
        if chunk == LINE_FEED:
            out[count] = 0
            count += out[count - 1] != 0
            state = 0
            continue
        at, attached = np.uint32(spans[np.uint32(chunk)]), 0
        while tokens[at]:
            move = np.int64(steps[state, kinds[at], attached])
            out[np.uint64(count)] = 0
            count += move & 1
            out[np.uint64(count)] = tokens[at]
            count += 1
            state, attached = move >> 1, 1
            at += np.uint32(1)
    return count
