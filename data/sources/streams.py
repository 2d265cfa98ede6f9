"""Bytes on their way to a reader: blocks, cut into the ranges that workers share."""

import codecs
import io
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import IO, Any

from ...infra.storage.compression import BLOCK_BYTES, DECOMPRESSORS, Decompressors, as_file, blocks_of


def _from_utf16(file: IO[bytes]) -> IO[bytes]:
    return as_file(codecs.iterencode(codecs.iterdecode(blocks_of(file), "utf-16"), "utf-8"))


# XML may be UTF-16, and says so by its byte order mark.
SOURCE_LAYERS: Decompressors = {
    **DECOMPRESSORS,
    "utf-16": (re.compile(rb"\xff\xfe<\0[?mn]|\xfe\xff\0<\0[?mn]"), _from_utf16),
}


class JoinedFile(io.RawIOBase):
    """Pieces, each a name and a size, as one seekable file."""

    def __init__(self, pieces: Sequence[tuple[str, int]], fetch: Callable[[str], Path]) -> None:
        self._names, self._fetch, self._at = [name for name, _ in pieces], fetch, 0
        self._starts = [0, *accumulate(size for _, size in pieces)]
        self._current = (-1, Path())

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(offset + (0, self._at, self._starts[-1])[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        index = bisect_right(self._starts, self._at) - 1
        if index == len(self._names):
            return 0
        if index != self._current[0]:
            self._current = (index, self._fetch(self._names[index]))
        with self._current[1].open("rb") as piece:
            piece.seek(self._at - self._starts[index])
            count = piece.readinto(buffer)
        self._at += count
        return count


def plain_range(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    while start < end and (block := file.read(min(BLOCK_BYTES, end - start))):
        start += len(block)
        yield block


class Share:
    """The whole records in one range of a file, given the blocks in the range and those after it.

    Neighbours agree on their border: it follows the first `terminator` that starts in the later range.
    """

    def __init__(self, own: Iterable[bytes], later: Iterable[bytes], terminator: bytes, first: bool) -> None:
        self._own, self._later, self._terminator, self._first = own, later, terminator, first
        self.holds_the_end = False

    def __iter__(self) -> Iterator[bytes]:
        overlap = len(self._terminator) - 1
        started, carry = self._first, b""
        for block in self._own:
            if not started:
                carry, started, block = self._cut(carry, block)
            if started and block:
                yield block
        later = iter(self._later)
        if not started:
            # Unless a terminator lies across the range's end, an earlier range reads all of this one.
            ahead = b""
            while len(ahead) < overlap and (block := next(later, b"")):
                ahead += block
            _, started, rest = self._cut(carry, ahead[:overlap])
            if not started:
                return
            later, skip = chain([ahead], later), len(ahead[:overlap]) - len(rest)
        else:
            skip = 0
        carry = b""
        for block in later:
            carry, found, rest = self._cut(carry, block)
            if kept := block[skip : len(block) - len(rest)]:
                yield kept
            if found:
                return
            skip = 0
        self.holds_the_end = True

    def _cut(self, carry: bytes, block: bytes) -> tuple[bytes, bool, bytes]:
        """What to carry on, whether a terminator ends in `block`, and what follows it."""
        seen, found, rest = (carry + block).partition(self._terminator)
        return seen[max(len(seen) - len(self._terminator) + 1, 0) :], bool(found), rest
