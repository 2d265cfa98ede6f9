"""From a file, an archive or a range of a file to documents, with faults traced to a name and a place."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Self

import pyarrow as pa

from ...infra.errors import InputError
from ...infra.storage import compression as packing
from ...infra.storage.compression import MOST_LAYERS, as_file, decompressed
from ..settings import ExtractSettings
from ..sources.bzip2 import bzip2_range
from ..sources.detection import (
    ARCHIVES,
    HIDDEN,
    SKIPPED,
    UNKNOWN,
    detect,
    has_lost_its_signature,
    is_hidden,
    is_named_as_other_data,
)
from ..sources.streams import SOURCE_LAYERS, Share, plain_range
from .base import Found, Malformed, NotText, Stream, Tally
from .columnar import read_arrow, read_parquet
from .dump import read_dump
from .json_records import read_json_lines, read_json_values
from .lines import read_doc_elements, read_text
from .news import read_newsml, read_reuters

READERS: dict[str, Callable[[Stream], Iterator[Found]]] = {
    "dump": read_dump,
    "doc": read_doc_elements,
    "json": read_json_lines,
    "json values": read_json_values,
    "arrow": read_arrow,
    "text": read_text,
    "newsml": read_newsml,
    "reuters": read_reuters,
}
TERMINATORS = {"dump": b"</page>", "doc": b"</doc>", "json": b"\n", "text": b"\n"}
DAMAGE = (
    *packing.DAMAGE,
    UnicodeError,
    NotImplementedError,
    tarfile.TarError,
    zipfile.BadZipFile,
    pa.ArrowException,
)
MOST_BYTES_TO_COUNT_LINES = 1 << 29


class StrictHeader(tarfile.TarInfo):
    """`tarfile` takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from error


@contextmanager
def traced(name: str, file: IO[bytes], place: Callable[[int], str] = "line {:,}".format) -> Iterator[None]:
    """Turn what goes wrong while reading into an error with the file's name and a position."""
    try:
        yield
    except Malformed as error:
        where = f"{name}, {place(error.line)}" if error.line else name
        raise InputError(f"{where}: {error.cause}{'' if error.cause.endswith('?') else '.'}") from error
    except DAMAGE as error:
        position = getattr(error, "position", None) or file.tell()
        raise InputError(
            f"{name} is cut off or corrupt near byte {position:,} ({error}). Fetch or copy it again."
        ) from error


@contextmanager
def _seekable(file: IO[bytes], blocks: Iterator[bytes], direct: bool) -> Iterator[IO[bytes]]:
    if direct:
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(as_file(blocks), copy)
        yield copy


def _members(kind: str, file: IO[bytes], blocks: Iterator[bytes], direct: bool) -> Iterator[tuple[str, Any]]:
    if kind == "zip":
        with _seekable(file, blocks, direct) as whole, zipfile.ZipFile(whole) as zipped:
            if any(b"PK\x01\x02" in entry.comment + entry.extra for entry in zipped.infolist()):
                raise zipfile.BadZipFile("a wrong length in its directory hides other files")
            for entry in sorted(zipped.infolist(), key=lambda entry: entry.filename.split("/")):
                try:  # even a folder: opening checks that the directory has its name right
                    member = zipped.open(entry)
                except RuntimeError as error:  # a password, or a method that Python lacks
                    raise Malformed(
                        0, f"{entry.filename} cannot be unpacked here. Unpack it first"
                    ) from error
                with member:
                    if not entry.is_dir():
                        yield entry.filename, member
        return
    with tarfile.open(None, "r|", as_file(blocks), tarinfo=StrictHeader) as archive:
        while header := archive.next():
            if header.isfile():
                yield header.name.removeprefix("./"), archive.extractfile(header)
            archive.members.clear()  # type: ignore[attr-defined]
    for _ in blocks:  # the compression's checksum comes last
        pass


def _opened(
    name: str, file: IO[bytes], encoding: str, member: bool = False
) -> tuple[str, str, Iterator[bytes]]:
    """A file's format, its compression, and its decompressed blocks."""
    compression, head, blocks = decompressed(file, SOURCE_LAYERS)
    kind = detect(name, head, encoding)
    if kind in SKIPPED and has_lost_its_signature(name, head, compression):
        raise OSError("it does not start as its name says")
    if kind == UNKNOWN and (compression or member) and not is_named_as_other_data(name):
        # Damage can make a text look like anything, and only the checksum at its end tells.
        for _ in blocks:
            pass
    return kind, compression, blocks


def survey(name: str, file: IO[bytes], encoding: str) -> tuple[str, str]:
    """A file's format and its compression."""
    with traced(name, file):
        return _opened(name, file, encoding)[:2]


@dataclass
class Reading:
    settings: ExtractSettings
    tally: Tally
    wrapped: bool

    def whole(self, name: str, file: IO[bytes], depth: int = 0) -> Iterator[Found]:
        with traced(name, file):
            kind, compression, blocks = _opened(name, file, self.settings.encoding, depth > 0)
            direct = not compression and not depth
            if kind in ARCHIVES and depth == MOST_LAYERS:
                kind = UNKNOWN
            if kind in SKIPPED:
                self.tally.skipped_files.append((name, kind))
            elif kind in ARCHIVES:
                for inner, member in _members(kind, file, blocks, direct):
                    if is_hidden(inner):
                        self.tally.skipped_files.append((f"{name}/{inner}", HIDDEN))
                    else:
                        yield from self.whole(f"{name}/{inner}", member, depth + 1)
            elif kind == "parquet":
                with _seekable(file, blocks, direct) as table:
                    yield from read_parquet(table, self.settings.text_field)
            else:
                try:
                    yield from READERS[kind](Stream(blocks, self.settings, self.tally, self.wrapped))
                except NotText as reason:
                    self.tally.skipped_files.append((name, str(reason)))

    def range(
        self, name: str, file: IO[bytes], kind: str, bzip2: bool, span: tuple[int, int, int]
    ) -> Iterator[Found]:
        """The records that belong to bytes `start` to `end` of a file of `size`."""
        start, end, size = span

        def blocks(start: int, end: int) -> Iterator[bytes]:
            return bzip2_range(file, start, end, size) if bzip2 else plain_range(file, start, end)

        def share(start: int, end: int) -> Share:
            return Share(blocks(start, end), blocks(end, size), TERMINATORS[kind], start == 0)

        def place(line: int) -> str:
            if start > MOST_BYTES_TO_COUNT_LINES:
                return f"some {line:,} lines after byte {start:,}"
            earlier = sum(block.count(b"\n") for block in share(0, start)) if start else 0
            return f"line {earlier + line:,}"

        with traced(name, file), traced(name, file, place):
            if kind == "parquet":
                yield from read_parquet(file, self.settings.text_field, start / size, end / size)
                return
            own = share(start, end)
            file_start = (lambda: blocks(0, size)) if start else None
            stream = Stream(own, self.settings, self.tally, False, file_start, lambda: own.holds_the_end)
            yield from READERS[kind](stream)
