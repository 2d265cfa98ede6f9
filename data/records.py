"""The records that the two stages store, which the rest of the package reads.

A store gives and takes plain JSON objects. `as_documents` and `as_corpus` say which kind one is.
"""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict, cast

from ..infra.records import Record

VERSION = 1  # of the stages' records and files


class PartFiles(TypedDict):
    """Some documents of one source, as they were extracted."""

    text: str
    """The name of their Parquet file, as `index` is of its index."""
    index: str
    rows: int
    documents: int
    """Fewer than `rows` where a long document is stored in pieces."""
    bytes: int


class Part(PartFiles):
    source: int
    duplicates: list[tuple[str, int]]
    """Each file and row group that lists rows to leave out."""


class SourceRecord(TypedDict):
    name: str
    weight: float
    tokenised: bool


class DocumentsReport(TypedDict):
    bytes_in: int
    bytes_out: int
    documents_in: int
    documents_out: int
    dropped: dict[str, int]
    """By reason, as `skipped_files` is."""
    skipped_files: dict[str, int]
    templates_dropped: dict[str, int]
    sentences_with_losses: NotRequired[int]
    """How many lost a template from their middle."""


class StageRecord(TypedDict):
    version: int
    recipe: NotRequired[int]
    """The first release stored none."""
    name: str
    fingerprint: str


class DocumentsRecord(StageRecord):
    parts: str
    """The name of the list of `Part`s."""
    skipped: NotRequired[str]
    """The name of the list of files that were passed over."""
    sources: list[SourceRecord]
    language: NotRequired[str]
    """The one that most documents are declared to be in, or ""."""
    report: DocumentsReport


class ShardRecord(TypedDict):
    name: str
    length: int
    weight: float


class CorpusReport(TypedDict):
    unit: Literal["words", "pieces"]
    language: NotRequired[str]
    tokens: int
    sentences: int
    distinct_words: int
    held_out_documents: int
    held_out_tokens: int
    coverage: list[float]
    """The share of the training text that each stage's vocabulary knows."""


class CorpusFiles(TypedDict):
    sizes: list[int]
    """Rows in each stage of the curriculum, PADDING and UNKNOWN included."""
    dictionary: str
    pieces: str | None
    surfaces: str
    shards: list[ShardRecord]
    validation: str
    held_out: str
    report: CorpusReport


class CorpusRecord(StageRecord, CorpusFiles):
    documents: str
    normaliser: Record
    segmented: NotRequired[list[int]]
    """The sources whose own spaces divide the words of a script that has none."""


def as_documents(record: Mapping[str, Any]) -> DocumentsRecord:
    return cast(DocumentsRecord, record)


def as_corpus(record: Mapping[str, Any]) -> CorpusRecord:
    return cast(CorpusRecord, record)
