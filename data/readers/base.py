"""What every reader takes, gives and raises."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..settings import ExtractSettings
from ..wikitext.cleaner import Cleaner, Wiki
from ..wikitext.expansion import unknown_names

RECORD_LIMIT = 128 << 20  # Wikipedia allows a page 2 MB
PIECE_CHARACTERS = 1 << 20


class Document(NamedTuple):
    text: str
    title: str = ""
    id: str = ""
    continues: bool = False
    """It is a piece of a very long document, and more follows."""


class Page(NamedTuple):
    """A wiki's article, scanned. It becomes a document once all the wiki's templates have been read."""

    scanned: bytes
    title: str
    id: str
    wiki: str


class Lines(list[str]):
    """Whole documents with no title or id. Each is stripped, and has 1 to `PIECE_CHARACTERS`."""


Found = Document | Lines | Page
# From a reader that is busy but has no text yet, so that its unit can report, or stop.
PULSE = Document("", continues=True)


@dataclass
class Tally:
    dropped: Counter[str] = field(default_factory=Counter)
    templates: Counter[str] = field(default_factory=Counter)
    skipped_files: list[tuple[str, str]] = field(default_factory=list)
    """The name of each file that was passed over, and why."""
    languages: Counter[str] = field(default_factory=Counter)
    """How many documents are declared to be in each."""
    wikis: dict[str, Wiki] = field(default_factory=dict)
    called: set[tuple[str, str]] = field(default_factory=set)
    """The unknown templates in sentences, as `definitions` are, by wiki and name."""
    definitions: dict[tuple[str, str], str] = field(default_factory=dict)


@dataclass
class Stream:
    """A file, or the whole records in a range of one."""

    blocks: Iterable[bytes]
    settings: ExtractSettings
    tally: Tally
    wrapped: bool = False
    file_start: Callable[[], Iterable[bytes]] | None = None
    """For a later range: the file's blocks from its start, where a header is."""
    holds_the_end: Callable[[], bool] = lambda: True
    """Once the blocks are read: whether they ran to the end of the file."""


class PageScanner:
    """Makes the pages of one wiki, and notes what their second step will need."""

    def __init__(self, name: str, wiki: Wiki, tally: Tally) -> None:
        self._name, self._tally, self._cleaner = name, tally, Cleaner(wiki, dropped=tally.templates)
        tally.wikis[name] = wiki

    def page(self, wikitext: bytes, title: str, number: str) -> Page:
        scanned = self._cleaner.scan(wikitext)
        self._tally.called.update((self._name, name) for name in unknown_names(scanned))
        return Page(scanned, title, number, self._name)


class Malformed(Exception):
    """A fault in a file's content. The line counts from the start of the stream."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause


class NotText(Exception):
    """A file turns out to hold no documents, for the reason given."""


def records(blocks: Iterable[bytes], terminator: bytes, what: str) -> Iterator[tuple[int, bytes]]:
    """Each record with its terminator, then whatever is left, with the line on which each starts."""
    line, pending = 1, bytearray()
    for block in blocks:
        start, searched = 0, max(len(pending) - len(terminator) + 1, 0)
        pending += block
        while (end := pending.find(terminator, max(start, searched))) >= 0:
            record = bytes(memoryview(pending)[start : end + len(terminator)])
            yield line, record
            line += 1 if terminator == b"\n" else record.count(b"\n")
            start += len(record)
        del pending[:start]
        if len(pending) > RECORD_LIMIT:
            raise Malformed(line, f"{what} is over the limit of {RECORD_LIMIT >> 20} MiB. Split or remove it")
    yield line, bytes(pending)


def cut_long(text: str) -> list[str]:
    """Pieces of bounded size, each ending at a line, a sentence or a word if it can."""
    pieces, start = [], 0
    while len(text) - start > PIECE_CHARACTERS:
        limit = start + PIECE_CHARACTERS
        places = (
            text.rfind(mark, start + PIECE_CHARACTERS // 2, limit) for mark in ("\n", ". ", "。", " ", "\t")
        )
        end = next((place + 1 for place in places if place >= 0), limit)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]
