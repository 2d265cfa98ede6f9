"""The plan for extraction: which files there are, what each is, and which worker reads which bytes."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from ...infra.errors import InputError
from ...infra.messages import redact
from ...infra.records import fingerprint
from ...infra.storage.compression import decompressed
from ...infra.storage.store import Store
from ..readers.dispatch import TERMINATORS, survey
from ..settings import ExtractSettings
from ..sources.detection import EMPTY, INDEX, NOTES, SKIPPED, UNKNOWN
from ..sources.finding import find_files, is_url, select
from ..sources.foreign import what_is
from ..sources.input_file import File

RECIPE = 3  # raised when the same inputs and settings give other documents
RANGE_BYTES = {"": 32 << 20, "bz2": 8 << 20}
BATCH_BYTES = 8 << 20
BATCH_FILES = 2_000
FORMATS = "a MediaWiki dump, WikiExtractor output, Reuters NewsML or SGML, Parquet, JSON or plain text"


@dataclass(frozen=True)
class Entry:
    """A file and what it is."""

    file: File
    format: str = ""
    compression: str = ""


@dataclass(frozen=True)
class Source:
    """One input."""

    name: str
    entries: tuple[Entry, ...]
    weight: float = 1.0
    tokenised: bool = False
    wrapped: bool = False
    url: str = field(default="", repr=False)
    """With its credentials. It is surveyed once it has been downloaded."""
    passed_over: tuple[tuple[str, str], ...] = ()
    """Each file or folder that was not looked at, and why."""
    root: Path | None = None
    """The folder on a disk that was searched."""


@dataclass(frozen=True)
class ReadTask:
    """What one unit reads: whole files, or bytes `start` to `end` of one."""

    entries: tuple[Entry, ...]
    span: tuple[int, int] | None = None

    @property
    def bytes(self) -> int:
        return self.span[1] - self.span[0] if self.span else sum(entry.file.size for entry in self.entries)


@dataclass(frozen=True)
class DocumentPlan:
    inputs: tuple[Source, ...]
    settings: ExtractSettings

    @property
    def sources(self) -> list[str]:
        return [source.name for source in self.inputs]

    @property
    def bytes(self) -> int:
        return sum(entry.file.size for source in self.inputs for entry in source.entries)

    @property
    def inputs_fingerprint(self) -> str:
        """Of the bytes that are read, in order: not of names, times or the files passed over."""
        entries = (entry for source in self.inputs for entry in source.entries)
        return fingerprint([entry.file.digest for entry in entries if entry.format not in SKIPPED])

    def fingerprint(self, recipe: int = RECIPE) -> str:
        sources = [
            [source.weight, source.tokenised, source.wrapped]
            + [[entry.file.digest, entry.format] for entry in source.entries if entry.format not in SKIPPED]
            for source in self.inputs
        ]
        settings = self.settings
        return fingerprint(
            recipe, sources, settings.engine, settings.encoding, settings.text_field, settings.deduplicate
        )


def plan_documents(
    inputs: Sequence[str], extract: ExtractSettings, earlier: Sequence[Source] = ()
) -> DocumentPlan:
    """Find and check the inputs, unless `earlier` has the files of each. Nothing is written."""
    if not inputs:
        raise InputError("There is no input. Give a file, a folder, a glob or a URL.")
    names = [redact(given) for given in inputs]
    weights = {
        index: weight
        for pattern, weight in sorted(extract.weights.items(), key=lambda item: (len(item[0]), item[0]))
        for index in select(pattern, names, "extract.weights")
    }
    tokenised = _chosen(extract.tokenised, names, "extract.tokenised")
    wrapped = _chosen(extract.wrapped, names, "extract.wrapped")
    sources = []
    for index, (given, name) in enumerate(zip(inputs, names, strict=True)):
        found = earlier[index] if earlier else _find_source(given, name, extract)
        weight, url = float(weights.get(index, 1)), given if is_url(given) else ""
        sources.append(
            replace(found, weight=weight, tokenised=index in tokenised, wrapped=index in wrapped, url=url)
        )
    if all(entry.format in SKIPPED for source in sources for entry in source.entries):
        raise InputError(f"{names[0]} is only an index, or notes on a collection. Give the text itself.")
    return DocumentPlan(tuple(sources), extract)


def _find_source(given: str, name: str, extract: ExtractSettings) -> Source:
    found = find_files(given)
    entries = (
        map(Entry, found.files) if is_url(given) else surveyed(name, found.files, found.named, extract, None)
    )
    return Source(name, tuple(entries), passed_over=tuple(found.passed_over), root=found.root)


def _chosen(value: bool | tuple[str, ...], names: list[str], setting: str) -> set[int]:
    if isinstance(value, bool):
        return set(range(len(names))) if value else set()
    return {index for pattern in value for index in select(pattern, names, setting)}


def surveyed(
    name: str, files: Sequence[File], named: bool, settings: ExtractSettings, store: Store | None
) -> tuple[Entry, ...]:
    """The files of one input, of which some must be worth reading."""

    def look_at(file: File) -> Entry:
        if not file.size:
            return Entry(file, EMPTY)
        with file.open(store) as opened:
            return Entry(file, *survey(file.name, opened, settings.encoding))

    if name.startswith("s3://"):
        from ...infra.storage.s3_client import side_by_side

        entries = side_by_side(look_at, files)
    else:
        entries = list(map(look_at, files))
    formats = {entry.format for entry in entries}
    if formats <= {EMPTY}:
        raise InputError(f"{name} is empty. Give {FORMATS}.")
    if formats.issubset(SKIPPED) and not (named and formats <= {INDEX, NOTES}):
        found = ""
        if odd := next((entry.file for entry in entries if entry.format == UNKNOWN), None):
            with odd.open(store) as opened:
                what = what_is(odd.name, decompressed(opened)[1])
            found = f": {'it' if named else odd.name} is {what}"
        raise InputError(
            f"{name} {'is not' if named else 'holds no file that is'} {FORMATS}{found}. Convert it to one."
        )
    return tuple(entries)


def read_tasks(source: Source, settings: ExtractSettings) -> Iterator[ReadTask]:
    """Large files in ranges, small ones in batches. Nothing here depends on the number of workers."""
    batch: list[Entry] = []
    size = 0
    for entry in source.entries:
        if entry.format in SKIPPED:
            continue
        splits = _splits(entry, source, settings)
        if batch and (splits or size + entry.file.size > BATCH_BYTES or len(batch) == BATCH_FILES):
            yield ReadTask(tuple(batch))
            batch, size = [], 0
        if splits:
            count = -(-entry.file.size // RANGE_BYTES[entry.compression])
            edges = [entry.file.size * index // count for index in range(count + 1)]
            yield from (ReadTask((entry,), span) for span in pairwise(edges))
        else:
            batch.append(entry)
            size += entry.file.size
    if batch:
        yield ReadTask(tuple(batch))


def _splits(entry: Entry, source: Source, settings: ExtractSettings) -> bool:
    if entry.compression not in RANGE_BYTES or entry.file.size < RANGE_BYTES[entry.compression] // 8:
        return False
    if entry.format == "parquet":
        return not entry.compression
    if entry.format == "dump":
        return settings.engine == "fast"
    # In other encodings a line feed's byte may be part of a character.
    utf8 = codecs.lookup(settings.encoding).name == "utf-8"
    return entry.format in TERMINATORS and utf8 and not (source.wrapped and entry.format == "text")
