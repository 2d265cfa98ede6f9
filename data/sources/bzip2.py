"""Any bzip2 file in ranges, with no index, whether it has one stream or many.

Its blocks are independent, and each starts with a 48-bit mark at any bit. A range takes the blocks
whose mark starts in it, wraps each as a stream of its own and decompresses that, checksum included.
"""

import io
import re
from collections.abc import Iterator
from functools import cache
from typing import IO

import numpy as np

from ...infra.jit import Bytes, compiled, signed
from .streams import plain_range

BLOCK_MARK, END_MARK = 0x314159265359, 0x177245385090
LONGEST_BLOCK = 4 << 20  # compressed; the format's blocks hold 900 kB
END_BITS = 48 + 32
# Between two streams lie only empty streams and a header.
EMPTY_STREAMS = rb"(?:BZh[1-9]\x17rE8P\x90\0{4})*"
GAP, LAST_GAP = re.compile(EMPTY_STREAMS + rb"BZh[1-9]"), re.compile(EMPTY_STREAMS + rb"\0*")


class Corrupt(OSError):
    def __init__(self, cause: str, position: int) -> None:
        super().__init__(cause)
        self.position = position


def _bits(data: bytes | bytearray, start: int, end: int) -> int:
    last = -(-end // 8)
    return (int.from_bytes(data[start // 8 : last]) >> (8 * last - end)) & ((1 << (end - start)) - 1)


@compiled
def _next_hint(data: Bytes, hints: Bytes, start: int, end: int) -> int:
    """The first byte from `start` on whose next two are among `hints`, or `end`."""
    for at in range(np.uint64(start), np.uint64(end)):
        if hints[np.uint16(data[at + np.uint64(1)]) << 8 | data[at + np.uint64(2)]]:
            return signed(at)
    return end


@cache
def _hints(mark: int) -> Bytes:
    """For each value of the two bytes after the one in which a mark starts: its bit there, plus 1."""
    hints = np.zeros(1 << 16, np.uint8)
    hints[[mark >> (24 + shift) & 0xFFFF for shift in range(8)]] = range(1, 9)
    return hints


def _find(data: bytearray, mark: int, start: int, end: int) -> list[int]:
    """The bits at which a mark starts, in the bytes from `start` up to `end`."""
    found, view, hints, end = [], np.frombuffer(data, np.uint8), _hints(mark), min(end, len(data) - 5)
    while start < end and (at := _next_hint(view, hints, start, end)) < end:
        bit, start = 8 * at + int(hints[data[at + 1] << 8 | data[at + 2]]) - 1, at + 1
        if bit + 48 <= 8 * len(data) and _bits(data, bit, bit + 48) == mark:
            found.append(bit)
    return found


def _stretches(file: IO[bytes], start: int, size: int) -> Iterator[tuple[int, bytes, int]]:
    """From each block's mark to the next: its place in the file in bits, its bytes, its end in them."""
    data, base, searched, mark = bytearray(), start, 0, -1
    for block in plain_range(file, start, size):
        data += block
        limit = max(len(data) - 6, searched)
        for bit in _find(data, BLOCK_MARK, searched, limit):
            if mark >= 0:
                yield 8 * base + mark, bytes(data[mark // 8 : bit // 8 + 1]), bit - mark // 8 * 8
            mark = bit
        used = mark // 8 if mark >= 0 else limit
        del data[:used]
        base, searched, mark = base + used, limit - used, mark % 8 if mark >= 0 else -1
        if len(data) > LONGEST_BLOCK:
            raise Corrupt("a bzip2 block has no end", base)
    if mark >= 0:
        yield 8 * base + mark, bytes(data), 8 * len(data)


def _decompress(data: bytes, start: int, end: int, last: bool) -> bytes:
    tail = max(len(data) - 4096, 0)
    ends = [bit + 8 * tail for bit in _find(bytearray(data[tail:]), END_MARK, 0, len(data) - tail)]
    if ends or last:
        # A damaged mark would otherwise hide a whole block in here.
        gap = slice(-(-(ends[0] + END_BITS) // 8), end // 8) if ends else None
        if not gap or gap.start > gap.stop or not (LAST_GAP if last else GAP).fullmatch(data[gap]):
            raise ValueError("a bzip2 stream does not end as it should")
        end = ends[0]
    checksum = _bits(data, start + 48, start + END_BITS)  # a one-block stream's is its block's
    length = end - start + END_BITS
    stream = (_bits(data, start, end) << END_BITS | END_MARK << 32 | checksum) << (-length % 8)
    import indexed_bzip2  # here, so that a bare GPU machine can read every other format

    with indexed_bzip2.open(
        io.BytesIO(b"BZh9" + stream.to_bytes(-(-length // 8))), parallelization=1
    ) as block:
        text: bytes = block.read()
    return text


def bzip2_range(file: IO[bytes], start: int, end: int, size: int) -> Iterator[bytes]:
    """The decompressed blocks whose mark starts between two bytes of the file."""
    if start >= size:
        return
    for position, data, bits in _stretches(file, start, size):
        if position // 8 >= end:
            return
        try:
            yield _decompress(data, position % 8, bits, position // 8 * 8 + bits == 8 * size)
        except (ValueError, RuntimeError, OSError) as error:
            raise Corrupt(str(error).strip(), position // 8) from error
