"""From a file's blocks and layout to sentences, with spans in IOBES."""

import re
from collections import Counter
from itertools import chain, pairwise, product
from typing import NamedTuple, Self

from ...infra.errors import InputError
from ...infra.storage.user_files import Location
from ..schemes import SPAN_TAG, BracketError, bracketed_spans, iobes, predicate_tags, spans_of
from ..sentence import PREDICATES, ROLES, Frame, Sentence, Span
from .cells import Cells
from .column_roles import BLANKS, check_widths, column_roles_of
from .levels import LEVELS, levels_of
from .reading import read_cells

MOST_POS = 300  # a column of more is not clearly parts of speech: it may be lemmas


def read_sentences(path: Location, task: str, column: int | str | None = None) -> list[Sentence]:
    """Read a file's sentences, with `tags[task]` or, for roles, `frames`, and whatever else it clearly has.

    `column` counts from 1, or is `upos` or `xpos`. For roles and levels, it names the parse's column.
    """
    return sentences_of(read_cells(path), task, column)


def sentences_of(blocks: list[Cells], task: str, column: int | str | None = None) -> list[Sentence]:
    return SentenceReader(blocks, task, column).sentences(blocks)


class SentenceReader:
    """Judges from a file's first blocks which column holds what, and reads any of its blocks so."""

    def __init__(self, first: list[Cells], task: str, column: int | str | None = None) -> None:
        layout, self.misc = column_roles_of(first, task), None
        if layout.conllu and not layout.names and task != "pos" and column is None:
            self.misc = _MiscField.of(first, task)
        if self.misc:
            layout, column = column_roles_of(list(map(self.misc.unpacked, first)), task), 10
        self.layout, self.has_roles = layout, task in (ROLES, PREDICATES)
        derived = self.has_roles or (task in LEVELS and bool(layout.parses))
        self.columns = {} if derived else {task: layout.column_of(task, column)}
        for other in ("pos", "chunk"):
            found = layout.candidates(other)
            clear = len(found) == 1 and found[0] not in self.columns.values()
            if clear and (
                layout.has_phrases(found[0]) if other == "chunk" else len(layout.cells[found[0]]) <= MOST_POS
            ):
                self.columns.setdefault(other, found[0])
        parses = [layout.column_of(task, column)] if derived and column is not None else layout.parses
        # In CoNLL-2005, clauses come before the full parses.
        self.parse = next(chain(filter(layout.has_phrases, parses), parses), None)
        if self.has_roles and layout.predicates is None:
            raise InputError(
                f"{layout.source} has no roles. They need a column with each predicate's name and `-`"
                " elsewhere, and after it a column for each predicate."
            )
        self._cases = {name: LabelCases() for name in self.columns}

    def sentences(self, blocks: list[Cells]) -> list[Sentence]:
        layout = self.layout
        check_widths(blocks, layout.width, layout.predicates)
        blocks = list(map(self.misc.unpacked, blocks)) if self.misc else blocks
        sentences = [Sentence(list(block.columns[layout.words])) for block in blocks]
        for name, column in self.columns.items():
            for sentence, tags in zip(sentences, self._tags(blocks, name, column), strict=True):
                sentence.tags[name] = tags
        for sentence, block in zip(sentences, blocks, strict=True):
            if self.parse is not None:
                sentence.tags = levels_of(_bracketed(block, self.parse), len(block.lines)) | sentence.tags
            if self.has_roles and layout.predicates is not None:
                sentence.frames = frames_of(block, layout.predicates)
                sentence.tags[PREDICATES] = predicate_tags(sentence.frames, len(block.lines))
        return sentences

    def _tags(self, blocks: list[Cells], task: str, column: int) -> list[list[str]]:
        bracketed, cells = self.layout.has_brackets(column), self.layout.cells[column]
        marked = bracketed or self.layout.has_spans(column)
        if task == "pos" or not (marked or task in ("chunk", "ner")):
            return [list(block.columns[column]) for block in blocks]
        if all(map(str.isdecimal, cells)):
            raise blocks[0].error(
                0,
                f"the {task} tags are numbers. Write their names, or put dataset_info.json beside the file.",
            )
        bare = are_bare(cells)
        if not (bare or bracketed):
            self._cases[task].merge(blocks, [column])
        found = (spans_of(b.columns[column]) if bare else _spans(b, column, bracketed) for b in blocks)
        return [
            iobes([each if each.label else each._replace(label=task.upper()) for each in spans], len(b.lines))
            for b, spans in zip(blocks, found, strict=True)
        ]


class _MiscField(NamedTuple):
    """A task's tags in CoNLL-U's last column, as in `NER=B-LOC|SpaceAfter=No`."""

    key: re.Pattern[str]
    outside: str

    @classmethod
    def of(cls, blocks: list[Cells], task: str) -> Self | None:
        name = "ner?|name" if task == "ner" else re.escape(task)
        key = re.compile(rf"(?:^|\|)(?:{name})=([^|]+)", re.IGNORECASE)
        first = next(filter(None, (key.search(cell) for block in blocks for cell in block.columns[-1])), None)
        return cls(key, "*" if "*" in first[1] else "O") if first else None

    def unpacked(self, block: Cells) -> Cells:
        tags = tuple(each[1] if each else self.outside for each in map(self.key.search, block.columns[-1]))
        return block._replace(columns=[*block.columns[:-1], tags])


def frames_of(block: Cells, names: int) -> list[Frame]:
    positions = [position for position, name in enumerate(block.columns[names]) if name not in BLANKS]
    return [
        Frame(position, _spans(block, column, bracketed="*" in block.columns[column][0]))
        for column, position in enumerate(positions, names + 1)
    ]


def are_bare(tags: Counter[str]) -> bool:
    """Some files give bare labels, as in `PERSON PERSON O`."""
    return "O" in tags and not any(SPAN_TAG.fullmatch(tag) for tag in tags if tag != "O")


class LabelCases:
    """Makes a stray `B-Loc` like the many `B-LOC`. The first batch that has a label settles its spelling."""

    def __init__(self) -> None:
        self.spellings: dict[str, str] = {}

    def merge(self, blocks: list[Cells], columns: list[int]) -> None:
        labels = Counter[str]()
        for tag, count in Counter(chain(*(b.columns[at] for at in columns for b in blocks))).items():
            labels[tag[2:]] += count
        for label, _ in labels.most_common():
            self.spellings.setdefault(label.lower(), label)
        if any(self.spellings[label.lower()] != label for label in labels):
            for block, column in product(blocks, columns):
                block.columns[column] = tuple(
                    tag[:2] + self.spellings[tag[2:].lower()] for tag in block.columns[column]
                )


def _spans(block: Cells, column: int, bracketed: bool) -> list[Span]:
    if not bracketed:
        return spans_of(span_tags(block, column))
    spans = sorted(_bracketed(block, column))
    for first, second in pairwise(spans):
        if second.start < first.stop:
            raise block.error(second.start, f"the spans in column {column + 1} nest. Keep one of them.")
    return spans


def span_tags(block: Cells, column: int) -> tuple[str, ...]:
    tags = block.columns[column]
    if wrong := [tag for tag in set(tags) if not SPAN_TAG.fullmatch(tag)]:
        row = min(map(tags.index, wrong))
        raise block.error(
            row, f"{tags[row][:40]!r} in column {column + 1} is no span tag. Write O, or a tag such as B-LOC."
        )
    return tags


def _bracketed(block: Cells, column: int) -> list[Span]:
    try:
        return bracketed_spans(block.columns[column])
    except BracketError as error:
        raise block.error(error.position, f"in column {column + 1}, {error}. Mend the brackets.") from error
