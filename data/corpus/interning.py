"""The compiled loops of the bulk path. None knows what a token is.

`Interner` numbers the distinct chunks between ASCII white space, so that Python sees each only once.
`lay_out` replaces each chunk by its tokens, and walks the sentence automaton to place the padding.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from ...infra.jit import Bytes, compiled, signed, sources_of
from ..artifacts import Ids, Offsets
from ..text.sentences import KIND_BITS, STARTED

LINE_FEED = 0  # the id of a line feed; chunks count from 1
SLACK = b"\n" + b" " * 23  # text is read sixteen bytes at a time, so it must end with this

Words = NDArray[np.uint64]
U = np.uint64  # numba does not check unsigned indices for wrapping round
ZERO, ONE, TWO, EIGHT = U(0), U(1), U(2), U(8)
ONES, MIX = U(0x0101010101010101), U(0x9E3779B97F4A7C15)
OWN_KEY = 15  # a chunk of up to this many bytes is its own key
AT_ONCE = 2048
FIRST_SLOTS, FIRST_BYTES = 9_000, 1 << 27


class Interner:
    def __init__(self, expected: int = 0) -> None:
        # Pages that are never written cost no memory, so these three grow in long strides.
        self._ids, self._pool, self._ends = (
            np.empty(0, np.int32),
            np.empty(0, np.uint8),
            np.zeros(1, np.int64),
        )
        self._table = np.zeros((FIRST_SLOTS + 2 * expected, 3), U)
        self._count = self._distinct = 0

    def add(self, text: bytes | pa.Buffer) -> None:
        data = np.frombuffer(text, np.uint8)
        assert data[-len(SLACK) :].tobytes() == SLACK
        eights = np.ndarray(len(data) - 7, U, data, strides=(1,))  # little-endian, from each byte
        self._ids = _with_room(self._ids, self._count, len(data))
        self._pool = _with_room(self._pool, self._ends[self._distinct], len(data))
        self._ends = _with_room(self._ends, self._distinct + 1, len(data) // 2)
        at, found = 0, np.empty((5, AT_ONCE + 1), U)
        while True:
            arrays = (self._table, found, self._pool, self._ends, self._ids)
            at, self._count, self._distinct = _intern(data, eights, *arrays, at, self._count, self._distinct)
            if at < 0:
                return
            full, self._table = self._table, np.zeros((3 * len(self._table), 3), U)
            _move(full, self._table)

    def ids(self) -> Ids:
        """An id for each chunk and line feed so far."""
        return self._ids[: self._count]

    def distinct(self) -> pa.LargeStringArray:
        """The chunks, in the order of their ids."""
        buffers = pa.py_buffer(self._ends), pa.py_buffer(self._pool)
        return pa.LargeStringArray.from_buffers(self._distinct, *buffers)


def _with_room(array: np.ndarray, used: int, more: int) -> np.ndarray:
    if used + more <= len(array):
        return array
    larger = np.empty(max(2 * (used + more), FIRST_BYTES // array.itemsize), array.dtype)
    larger[:used] = array[:used]
    return larger


@njit(inline="always")
def _slot(low: np.uint64, high: np.uint64, table: Words) -> np.uint64:
    mixed = (low + (high ^ (high >> U(31))) * MIX) * MIX
    return ((mixed >> U(32)) * U(len(table))) >> U(32)


@compiled
def _move(full: Words, table: Words) -> None:
    for old in range(len(full)):
        if full[old, 2]:
            slot = _slot(full[old, 0], full[old, 1], table)
            while table[slot, 2]:
                slot = (slot + ONE) % U(len(table))
            for column in range(3):
                table[slot, column] = full[old, column]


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
        slot = _slot(low, high, table)
        found[0, index], found[1, index], found[2, index], found[4, index] = low, high, slot, length
    # With no branch between them these reads overlap, and then the slots are in cache.
    touched = ZERO
    for index in range(count):
        touched += table[found[2, index], 0] + table[found[2, index], 2]
    found[3, count] = touched
    return count


@compiled
def _intern(
    data: Bytes,
    eights: Words,
    table: Words,
    found: Words,
    pool: Bytes,
    ends: Offsets,
    ids: Ids,
    at: int,
    count: int,
    distinct: int,
) -> tuple[int, int, int]:
    """A slot holds a key of two words, and an id. Returns -1, or where to go on in a larger table."""
    end, slots = len(data) - len(SLACK) + 1, U(len(table))
    for begin in range(at, end, AT_ONCE):
        if 3 * (distinct + AT_ONCE) > 2 * len(table):
            return begin, count, distinct
        for index in range(_find(data, eights, begin, min(begin + AT_ONCE, end), table, found)):
            low, high, slot = found[0, index], found[1, index], found[2, index]
            start, length = found[3, index], found[4, index]
            number = U(LINE_FEED)
            while length:
                number = table[slot, 2]
                if table[slot, 0] == low and table[slot, 1] == high:
                    if length <= OWN_KEY:
                        break
                    place, same = U(ends[number - ONE]), ZERO
                    while same < length and pool[place + same] == data[start + same]:
                        same += ONE
                    if same == length and place + length == ends[number]:
                        break
                elif not number:
                    place = U(ends[distinct])
                    for offset in range(length):
                        pool[place + offset] = data[start + offset]
                    distinct += 1
                    ends[distinct], number = place + length, U(distinct)
                    table[slot, 0], table[slot, 1], table[slot, 2] = low, high, number
                    break
                slot = slot + ONE if slot + ONE < slots else ZERO
            ids[U(count)] = number
            count += 1
    return -1, count, distinct


@compiled
def count_lines(data: Bytes, ends: Offsets, lines: Offsets) -> None:
    """Count the line feeds in each document of a text, given where each ends."""
    for document in range(len(ends)):
        text, count = data[ends[document - 1] if document else 0 : ends[document]], np.int32(0)
        for index in range(len(text)):
            count = np.int32(count + (text[index] == 10))
        lines[document] = count


@compiled
def tally_chunks(chunks: Ids, lines: Offsets, tallies: Ids) -> None:
    """Give each distinct chunk a row of `tallies`: its count, its documents, and the last of them."""
    at = ZERO
    for document in range(1, len(lines) + 1):
        left = lines[document - 1]
        while left:
            chunk = np.uint32(chunks[at])
            tallies[chunk, 0] += 1
            tallies[chunk, 1] += tallies[chunk, 2] != document
            tallies[chunk, 2] = document
            at, left = at + ONE, left - (chunk == LINE_FEED)


@njit(inline="always")
def _place(out: Ids, count: np.uint64, token: int, move: np.uint64) -> np.uint64:
    out[count] = 0
    if move & U(STARTED):
        out[count], out[count - ONE] = out[count - ONE], 0
        count += ONE
    count += move & ONE
    out[count] = token >> KIND_BITS
    return count + ONE


def _compile(sources: int) -> Any:
    @compiled
    def lay_out(chunks: Ids, heads: Ids, tokens: Ids, moves: Bytes, out: Ids) -> int:
        """Fill `out` with token ids, and one 0 between sentences and at both ends. Returns its length.

        A token is `id << KIND_BITS | kind`. A chunk's head is its only token, or else `~` the place of its
        tokens, which end with a 0. `moves[state, kind, attached]` is the automaton's table.
        """
        out[0] = sources * 0  # puts `sources` in the cache's key
        count, state = ONE, ZERO
        kinds = U((1 << KIND_BITS) - 1)
        for chunk in chunks:
            token = heads[np.uint32(chunk)]
            if token > 0:
                move = moves[state, U(token) & kinds, 0]
                count, state = _place(out, count, token, move), move >> TWO
            elif chunk == LINE_FEED:
                out[count] = 0
                count, state = count + U(out[count - ONE] != 0), ZERO
            else:
                at, attached = U(~token), 0
                while tokens[at]:
                    move = moves[state, U(tokens[at]) & kinds, attached]
                    count, state, at, attached = (
                        _place(out, count, tokens[at], move),
                        move >> TWO,
                        at + ONE,
                        1,
                    )
        return signed(count)

    return lay_out


lay_out = _compile(sources_of(__file__, "../text/sentences.py"))
