"""The two compiled loops of the bulk path. Neither knows what a token is.

`intern` numbers the distinct chunks between ASCII white space, so that Python sees each only once.
`lay_out` replaces each chunk by its tokens, and walks the sentence automaton to place the padding.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .compiling import Bytes, compiled, signed
from .files import Ids

LINE_FEED = 0  # the id of a line feed; chunks count from 1
SLACK = b"\n" * 24  # text is read sixteen bytes at a time, so it must end with this
KIND_BITS = 4

Words = NDArray[np.uint64]
U = np.uint64  # numba does not check unsigned indices for wrapping round
ZERO, ONE, EIGHT = U(0), U(1), U(8)
ONES, MIX = U(0x0101010101010101), U(0x9E3779B97F4A7C15)
OWN_KEY = 15  # a chunk of up to this many bytes is its own key
AT_ONCE = 2048


def intern(text: bytes | memoryview, expected: int) -> tuple[Ids, str]:
    """An id for each chunk and line feed, and the distinct chunks in order of id, a line each."""
    assert bytes(text[-len(SLACK) :]) == SLACK and len(text) < 1 << 31
    # Pages that are never written cost no memory.
    ids, pool = np.empty(len(text), np.int32), np.empty(len(text), np.uint8)
    data = np.frombuffer(text, np.uint8)
    eights = np.ndarray(len(data) - 7, U, data, strides=(1,))  # little-endian, from each byte
    slots = 2 * expected + 64
    while True:
        table, found = np.zeros((slots, 3), U), np.empty((5, AT_ONCE + 1), U)
        count, used = _intern(data, eights, pool, table, found, ids)
        if count >= 0:
            return ids[:count], str(pool[:used].data, "utf-8")
        slots *= 3


@njit(inline="always")
def _before_space(word: np.uint64) -> np.uint64:
    """A mask of the bytes before the first that is 0x20 or less."""
    spaces = (word - ONES * U(0x21)) & ~word & (ONES << U(7))
    return ((spaces & (ZERO - spaces)) >> U(7)) - ONE


@njit(inline="always")
def _find(data: Bytes, eights: Words, begin: int, end: int, table: Words, found: Words) -> np.uint64:
    """Note the key, slot, start and length of each chunk that starts in a stretch of the text."""
    count, inside = ZERO, begin > 0 and data[begin - 1] > 32
    for at in range(U(begin), U(end)):
        found[3, count] = at
        count += U(((data[at] > 32) & (not inside)) | (data[at] == 10))
        inside = data[at] > 32
    for index in range(count):
        at = found[3, index]
        first = _before_space(eights[at])
        second = _before_space(eights[at + EIGHT]) * (first >> U(63))
        low, high = eights[at] & first, eights[at + EIGHT] & second
        length = (((first & ONES) + (second & ONES)) * ONES) >> U(56)
        if length > OWN_KEY:
            while data[at + length] > 32:
                low = ((low ^ (low >> U(29))) + data[at + length]) * MIX
                length += ONE
            high |= ONE << U(63)
        mixed = (low + (high ^ (high >> U(31))) * MIX) * MIX
        slot = ((mixed >> U(32)) * U(len(table))) >> U(32)
        found[0, index], found[1, index], found[2, index], found[4, index] = low, high, slot, length
    # With no branch between them these reads overlap, and then the slots are in cache.
    touched = ZERO
    for index in range(count):
        touched += table[found[2, index], 0] + table[found[2, index], 2]
    found[3, count] = touched
    return count


@compiled
def _intern(data: Bytes, eights: Words, pool: Bytes, table: Words, found: Words, ids: Ids) -> tuple[int, int]:
    """A slot holds a key of two words, then an id and a place in the pool. -1 if the table fills."""
    count, used, distinct, slots = ZERO, ZERO, ZERO, U(len(table))
    end = len(data) - len(SLACK) + 1
    for begin in range(0, end, AT_ONCE):
        chunks = _find(data, eights, begin, min(begin + AT_ONCE, end), table, found)
        for index in range(chunks):
            low, high, slot = found[0, index], found[1, index], found[2, index]
            start, length = found[3, index], found[4, index]
            entry = U(LINE_FEED)
            while length:
                entry = table[slot, 2]
                if table[slot, 0] == low and table[slot, 1] == high and entry:
                    place, same = entry & U(0xFFFFFFFF), ZERO
                    while length > OWN_KEY and same < length and pool[place + same] == data[start + same]:
                        same += ONE
                    if length <= OWN_KEY or (same == length and pool[place + same] == 10):
                        break
                elif not entry:
                    distinct += ONE
                    if distinct * U(4) > slots * U(3):
                        return -1, 0
                    entry = (distinct << U(32)) | used
                    table[slot, 0], table[slot, 1], table[slot, 2] = low, high, entry
                    for offset in range(length):
                        pool[used + offset] = data[start + offset]
                    pool[used + length] = 10
                    used += length + ONE
                    break
                slot = slot + ONE if slot + ONE < slots else ZERO
            ids[count] = entry >> U(32)
            count += ONE
    return signed(count), signed(used)


@compiled
def lay_out(chunks: Ids, heads: Ids, tokens: Ids, steps: Bytes, out: Ids) -> int:
    """Fill `out` with token ids, and one 0 between sentences and at both ends. Returns its length.

    A token is `id << KIND_BITS | kind`. A chunk's head is its only token, or else `~` the place of its
    tokens, which end with a 0. `steps[state, kind, attached]` is twice the next state, plus 1 if the
    token starts a sentence.
    """
    out[0] = 0
    count, state = ONE, ZERO
    kinds = U((1 << KIND_BITS) - 1)
    for chunk in chunks:
        token = heads[np.uint32(chunk)]
        out[count] = 0
        if token > 0:
            move = steps[state, U(token) & kinds, 0]
            count += move & ONE
            out[count] = token >> KIND_BITS
            count, state = count + ONE, move >> ONE
        elif chunk == LINE_FEED:
            count, state = count + U(out[count - ONE] != 0), ZERO
        else:
            at, attached = U(~token), 0
            while tokens[at]:
                move = steps[state, U(tokens[at]) & kinds, attached]
                out[count] = 0
                count += move & ONE
                out[count] = tokens[at] >> KIND_BITS
                count, state, at, attached = count + ONE, move >> ONE, at + ONE, 1
    return signed(count)
