"""Decompressing any file that a user gives, by its first bytes. Damage anywhere in it is an error."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import IO, Any

BLOCK_BYTES = 1 << 20
HEAD_BYTES = 1 << 14
MOST_LAYERS = 4
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError)
Decompressors = Mapping[str, tuple[re.Pattern[bytes], Callable[[IO[bytes]], Any]]]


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


def as_file(blocks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(BlockFile(blocks))


def blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    """The first block is small, so that a look at a file's head is cheap."""
    size = HEAD_BYTES
    while block := file.read(size):
        yield block
        size = BLOCK_BYTES


def _streams(new_decompressor: Callable[[], Any], file: IO[bytes]) -> Iterator[bytes]:
    """Every stream of a file. `bz2.open` and `lzma.open` take a damaged later one for trailing garbage."""
    decompressor, size = None, HEAD_BYTES
    for data in iter(partial(file.read, 1 << 16), b""):
        while data or (decompressor and not decompressor.needs_input):
            if decompressor is None:
                if not (data := data.lstrip(b"\0")):  # padding
                    break
                decompressor = new_decompressor()
            if block := decompressor.decompress(data, size):
                yield block
                size = BLOCK_BYTES
            data, decompressor = (decompressor.unused_data, None) if decompressor.eof else (b"", decompressor)
    if decompressor:
        raise EOFError("the compressed data ends in the middle of a stream")


def _through_arrow(codec: str, file: IO[bytes]) -> Any:
    import pyarrow as pa

    return pa.input_stream(file, compression=codec)


DECOMPRESSORS: Decompressors = {
    "bz2": (
        re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
        lambda file: as_file(_streams(bz2.BZ2Decompressor, file)),
    ),
    "gz": (re.compile(rb"\x1f\x8b\x08"), gzip.open),
    "lz4": (re.compile(rb"\x04\x22\x4d\x18"), partial(_through_arrow, "lz4")),
    "xz": (
        re.compile(rb"\xfd7zXZ\0"),
        lambda file: as_file(_streams(partial(lzma.LZMADecompressor, lzma.FORMAT_XZ), file)),
    ),
    "zst": (re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), partial(_through_arrow, "zstd")),
}


def decompressed(file: IO[bytes], known: Decompressors = DECOMPRESSORS) -> tuple[str, bytes, Iterator[bytes]]:
    """A file's compression (or ""), its first bytes, and all its blocks."""
    blocks, layers = blocks_of(file), list[str]()
    while True:
        head = next(blocks, b"")
        blocks = chain([head], blocks)
        name = next((name for name, (magic, _) in known.items() if magic.match(head)), None)
        if name is None or len(layers) == MOST_LAYERS:
            return ".".join(layers), head, blocks
        layers.append(name)
        blocks = blocks_of(known[name][1](as_file(blocks)))
