"""From a file, an archive or a range of a file to documents, with faults traced to a name and a place."""

import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any, Self

import pyarrow as pa

from ..infra.errors import InputError
from .bzip2 import bzip2_range
from .formats import ARCHIVES, NEWS, NOTES, SKIPPED, UNKNOWN, detect
from .readers.base import Found, Malformed, Stream, Tally
from .readers.dump import read_dump
from .readers.lines import read_doc_elements, read_json_lines, read_text
from .readers.news import read_newsml, read_reuters
from .readers.parquet import read_parquet
from .settings import ExtractSettings
from .sources import is_hidden
from .streams import MOST_LAYERS, BlockFile, Share, decompressed, plain_range

READERS: dict[str, Callable[[Stream], Iterator[Found]]] = {
    "dump": read_dump,
    "doc": read_doc_elements,
    "json": read_json_lines,
    "text": read_text,
    "newsml": read_newsml,
    "reuters": read_reuters,
}
TERMINATORS = {"dump": b"</page>", "doc": b"</doc>", "json": b"\n", "text": b"\n"}
DAMAGE = (
    OSError,
    EOFError,
    UnicodeError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    pa.ArrowException,
)
MEMBERS_TO_SURVEY = 200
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
        shutil.copyfileobj(BlockFile(blocks), copy)
        yield copy


def _members(kind: str, file: IO[bytes], blocks: Iterator[bytes], direct: bool) -> Iterator[tuple[str, Any]]:
    if kind == "zip":
        with _seekable(file, blocks, direct) as whole, zipfile.ZipFile(whole) as zipped:
            for entry in sorted(zipped.infolist(), key=lambda entry: entry.filename.split("/")):
                if entry.is_dir() or is_hidden(entry.filename):
                    continue
                try:
                    member = zipped.open(entry)
                except RuntimeError as error:  # a password, or a method that Python lacks
                    raise Malformed(
                        0, f"{entry.filename} cannot be unpacked here. Unpack it first"
                    ) from error
                with member:
                    yield entry.filename, member
        return
    with tarfile.open(None, "r|", io.BufferedReader(BlockFile(blocks)), tarinfo=StrictHeader) as archive:
        while header := archive.next():
            if header.isfile() and not is_hidden(header.name):
                yield header.name.removeprefix("./"), archive.extractfile(header)
            archive.members.clear()  # type: ignore[attr-defined]
    for _ in blocks:  # the compression's checksum comes last
        pass


def survey(name: str, file: IO[bytes], encoding: str, depth: int = 0) -> tuple[str, str, bool]:
    """A file's format, its compression, and whether it holds Reuters stories."""
    with traced(name, file):
        compression, head, blocks = decompressed(file)
        kind = detect(name, head, encoding)
        if kind not in ARCHIVES or depth > 1:
            return kind, compression, kind in NEWS
        members = islice(_members(kind, file, blocks, not compression and not depth), MEMBERS_TO_SURVEY)
        inside = (survey(f"{name}/{inner}", member, encoding, depth + 1) for inner, member in members)
        return kind, compression, any(news for _, _, news in inside)


@dataclass
class Reading:
    settings: ExtractSettings
    tally: Tally
    wrapped: bool
    news: bool
    """The source is a Reuters collection, whose plain text files only describe it."""

    def whole(self, name: str, file: IO[bytes], depth: int = 0) -> Iterator[Found]:
        with traced(name, file):
            compression, head, blocks = decompressed(file)
            kind = detect(name, head, self.settings.encoding)
            direct = not compression and not depth
            if kind == "text" and self.news:
                kind = NOTES
            if kind in ARCHIVES and depth == MOST_LAYERS:
                kind = UNKNOWN
            if kind in SKIPPED:
                self.tally.skipped_files[kind] += 1
            elif kind in ARCHIVES:
                for inner, member in _members(kind, file, blocks, direct):
                    yield from self.whole(f"{name}/{inner}", member, depth + 1)
            elif kind == "parquet":
                with _seekable(file, blocks, direct) as table:
                    yield from read_parquet(table, self.settings.text_field)
            else:
                yield from READERS[kind](Stream(blocks, self.settings, self.tally, self.wrapped))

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
