"""Bytes on their way to a reader: blocks, decompressed, and cut into the ranges that workers share."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 14
MOST_LAYERS = 4


def _from_utf16(file: IO[bytes]) -> IO[bytes]:
    texts = codecs.iterdecode(blocks_of(file), "utf-16")
    return io.BufferedReader(BlockFile(codecs.iterencode(texts, "utf-8")))


DECOMPRESSORS: dict[str, tuple[re.Pattern[bytes], Callable[[Any], Any]]] = {
    "bz2": (re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"), bz2.open),
    "gz": (re.compile(rb"\x1f\x8b\x08"), gzip.open),
    # XML may be UTF-16, and says so by its byte order mark.
    "utf-16": (re.compile(rb"\xff\xfe<\0[?mn]|\xfe\xff\0<\0[?mn]"), _from_utf16),
    "xz": (re.compile(rb"\xfd7zXZ\0"), lzma.open),
    "zst": (
        re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
        partial(pa.input_stream, compression="zstd"),
    ),
}


class BlockFile(io.RawIOBase):
    """Blocks as a file, for the libraries that want one."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        count = min(len(buffer), len(self._rest))
        memoryview(buffer).cast("B")[:count] = self._rest[:count]
        self._rest = self._rest[count:]
        return count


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


def blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    """The first block is small, so that a look at a file's head is cheap."""
    size = HEAD_BYTES
    while block := file.read(size):
        yield block
        size = BLOCK_BYTES


def decompressed(file: IO[bytes]) -> tuple[str, bytes, Iterator[bytes]]:
    """A file's compression (or ""), its first bytes, and all its blocks."""
    blocks, layers = blocks_of(file), list[str]()
    while True:
        head = next(blocks, b"")
        blocks = chain([head], blocks)
        name = next((name for name, (magic, _) in DECOMPRESSORS.items() if magic.match(head)), None)
        if name is None or len(layers) == MOST_LAYERS:
            return ".".join(layers), head, blocks
        layers.append(name)
        blocks = blocks_of(DECOMPRESSORS[name][1](io.BufferedReader(BlockFile(blocks))))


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
