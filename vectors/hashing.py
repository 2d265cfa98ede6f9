"""The rows that fastText and spaCy's floret mode average for a word, found as those tools find them."""

from collections.abc import Sequence

import numpy as np

from ..infra.jit import compiled, inlined
from .arrays import Bytes, Rows
from .bags import Bags, Ids

FLORET_SEED = 2166136261
U32, U64 = np.uint32, np.uint64
FNV_START, FNV_PRIME = U32(2166136261), U32(16777619)
MURMUR_1, MURMUR_2 = U64(0x87C37B91114253D5), U64(0x4CF5AD432745937F)


def fasttext_bags(words: Sequence[str], lengths: tuple[int, int], buckets: int) -> Bags:
    """Each word's n-grams, without the row that a word of the dictionary has as well."""
    text, letters, firsts, bags = _laid_out(words, lengths[1] - lengths[0] + 1)
    _fasttext(text, letters, firsts, *lengths, buckets, *bags)
    return Bags(bags.starts, bags.rows[: bags.starts[-1]])


def floret_bags(words: Sequence[str], lengths: tuple[int, int], rows: int) -> Bags:
    """A row for the whole word, and then one for each of its n-grams."""
    text, letters, firsts, bags = _laid_out(words, lengths[1] - lengths[0] + 2)
    _floret(text, letters, firsts, *lengths, rows, *bags)
    return Bags(bags.starts, bags.rows[: bags.starts[-1]])


def _laid_out(words: Sequence[str], rows_a_letter: int) -> tuple[Bytes, Rows, Rows, Bags]:
    """`<word>` in UTF-8, where each letter starts, each word's first letter, and room for the bags."""
    text = np.frombuffer(f"<{'><'.join(words)}>".encode(errors="surrogatepass"), np.uint8)
    letters = np.append(np.flatnonzero(text & 0xC0 != 0x80), len(text))
    firsts = np.append(0, np.cumsum(np.fromiter(map(len, words), np.int64, len(words)) + 2))
    room = np.empty(len(letters) * max(rows_a_letter, 0), np.int32)
    return text, letters, firsts, Bags(np.zeros(len(firsts), np.int64), room)


@compiled
def _fasttext(
    text: Bytes,
    letters: Rows,
    firsts: Rows,
    shortest: int,
    longest: int,
    buckets: int,
    starts: Rows,
    rows: Ids,
) -> None:
    at = 0
    for word in range(len(firsts) - 1):
        first, end = firsts[word], firsts[word + 1]
        for start in range(first, end):
            code = FNV_START
            for stop in range(start + 1, min(start + longest, end) + 1):
                for byte in range(letters[stop - 1], letters[stop]):
                    code = U32(U32(code ^ U32(np.int8(text[byte]))) * FNV_PRIME)  # its bytes are signed
                is_mark = stop - start == 1 and (start == first or stop == end)
                if stop - start >= shortest and not is_mark:
                    rows[at] = code % U32(buckets)
                    at += 1
        starts[word + 1] = at


@compiled
def _floret(
    text: Bytes,
    letters: Rows,
    firsts: Rows,
    shortest: int,
    longest: int,
    size: int,
    starts: Rows,
    rows: Ids,
) -> None:
    at = 0
    for word in range(len(firsts) - 1):
        first, end = firsts[word], firsts[word + 1]
        rows[at] = _murmur(text, letters[first], letters[end]) % U32(size)
        at += 1
        for length in range(shortest, longest + 1):
            for start in range(first, end - length + 1):
                rows[at] = _murmur(text, letters[start], letters[start + length]) % U32(size)
                at += 1
        starts[word + 1] = at


@inlined
def _murmur(text: Bytes, start: int, stop: int) -> np.uint32:
    """The low 32 bits of MurmurHash3's x64 128-bit hash."""
    one = two = U64(FLORET_SEED)
    for block in range(start, stop, 16):
        whole = block + 16 <= stop
        one ^= _rotated(_little_endian(text, block, stop) * MURMUR_1, 31) * MURMUR_2
        if whole:
            one = (_rotated(one, 27) + two) * U64(5) + U64(0x52DCE729)
        two ^= _rotated(_little_endian(text, block + 8, stop) * MURMUR_2, 33) * MURMUR_1
        if whole:
            two = (_rotated(two, 31) + one) * U64(5) + U64(0x38495AB5)
    one, two = one ^ U64(stop - start), two ^ U64(stop - start)
    return U32(_mixed(one + two) + _mixed(one + two + two))


@inlined
def _little_endian(text: Bytes, start: int, stop: int) -> np.uint64:
    value = U64(0)
    for byte in range(min(stop - start, 8)):
        value |= U64(text[start + byte]) << U64(8 * byte)
    return value


@inlined
def _rotated(value: np.uint64, bits: int) -> np.uint64:
    return value << U64(bits) | value >> U64(64 - bits)


@inlined
def _mixed(value: np.uint64) -> np.uint64:
    value = (value ^ value >> U64(33)) * U64(0xFF51AFD7ED558CCD)
    value = (value ^ value >> U64(33)) * U64(0xC4CEB9FE1A85EC53)
    return value ^ value >> U64(33)
