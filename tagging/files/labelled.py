"""From a file's blocks and layout to sentences, with spans in IOBES."""

import re
from collections import Counter
from itertools import pairwise, product

from ...infra.errors import InputError
from ...infra.storage.user_files import Location
from ..schemes import SPAN_TAG, BracketError, bracketed_spans, iobes, predicate_tags, spans_of
from ..sentence import PREDICATES, ROLES, Frame, Sentence, Span
from .cells import Cells
from .column_roles import BLANKS, ColumnRoles, column_roles_of
from .levels import LEVELS, levels_of
from .reading import read_cells

MOST_POS = 300  # a column of more is not clearly parts of speech: it may be lemmas


def read_sentences(path: Location, task: str, column: int | str | None = None) -> list[Sentence]:
    """Read a file's sentences, with `tags[task]` or, for roles, `frames`, and whatever else it clearly has.

    `column` counts from 1, or is `upos` or `xpos`. For roles and levels, it names the parse's column.
    """
    return sentences_of(read_cells(path), task, column)


def sentences_of(blocks: list[Cells], task: str, column: int | str | None = None) -> list[Sentence]:
    layout = column_roles_of(blocks, task)
    if layout.conllu and not layout.names and task != "pos" and column is None and _unpack_misc(blocks, task):
        layout, column = column_roles_of(blocks, task), 10
    sentences = [Sentence(list(block.columns[layout.words])) for block in blocks]
    derived = task in (ROLES, PREDICATES) or (task in LEVELS and bool(layout.parses))
    columns = {} if derived else {task: layout.column_of(task, column)}
    for other in ("pos", "chunk"):
        found = layout.candidates(other)
        clear = len(found) == 1 and found[0] not in columns.values()
        if clear and (
            layout.has_phrases(found[0]) if other == "chunk" else len(layout.cells[found[0]]) <= MOST_POS
        ):
            columns.setdefault(other, found[0])
    for name, index in columns.items():
        for sentence, tags in zip(sentences, _tags(blocks, layout, name, index), strict=True):
            sentence.tags[name] = tags
    parses = [layout.column_of(task, column)] if derived and column is not None else layout.parses
    if parses:
        # In CoNLL-2005, clauses come before the full parses.
        parse = next((index for index in parses if layout.has_phrases(index)), parses[0])
        for sentence, block in zip(sentences, blocks, strict=True):
            sentence.tags = levels_of(_bracketed(block, parse), len(block.lines)) | sentence.tags
    if task in (ROLES, PREDICATES):
        if layout.predicates is None:
            raise InputError(
                f"{layout.source} has no roles. They need a column with each predicate's name and `-`"
                " elsewhere, and after it a column for each predicate."
            )
        for sentence, block in zip(sentences, blocks, strict=True):
            sentence.frames = frames_of(block, layout.predicates)
            sentence.tags[PREDICATES] = predicate_tags(sentence.frames, len(block.lines))
    return sentences


def _unpack_misc(blocks: list[Cells], task: str) -> bool:
    """If CoNLL-U's last column has the task's tags, as in `NER=B-LOC|SpaceAfter=No`, leave only them."""
    key = re.compile(
        rf"(?:^|\|)(?:{'ner?|name' if task == 'ner' else re.escape(task)})=([^|]+)", re.IGNORECASE
    )
    first = next(
        (match for block in blocks for cell in block.columns[-1] if (match := key.search(cell))), None
    )
    if first:
        outside = "*" if "*" in first[1] else "O"
        for block in blocks:
            block.columns[-1] = tuple(
                each[1] if each else outside for each in map(key.search, block.columns[-1])
            )
    return bool(first)


def frames_of(block: Cells, names: int) -> list[Frame]:
    positions = [position for position, name in enumerate(block.columns[names]) if name not in BLANKS]
    return [
        Frame(position, _spans(block, column, bracketed="*" in block.columns[column][0]))
        for column, position in enumerate(positions, names + 1)
    ]


def _tags(blocks: list[Cells], layout: ColumnRoles, task: str, column: int) -> list[list[str]]:
    bracketed, cells = layout.has_brackets(column), layout.cells[column]
    marked = bracketed or layout.has_spans(column)
    if task == "pos" or not (marked or task in ("chunk", "ner")):
        return [list(block.columns[column]) for block in blocks]
    if all(map(str.isdecimal, cells)):
        raise blocks[0].error(
            0,
            f"the {task} tags are numbers. Write their names, or put dataset_info.json beside the file.",
        )
    bare = are_bare(cells)
    if not (bare or bracketed):
        merge_case(blocks, [column], cells)
    found = (spans_of(b.columns[column]) if bare else _spans(b, column, bracketed) for b in blocks)
    return [
        iobes([span if span.label else span._replace(label=task.upper()) for span in spans], len(block.lines))
        for block, spans in zip(blocks, found, strict=True)
    ]


def are_bare(tags: Counter[str]) -> bool:
    """Some files give bare labels, as in `PERSON PERSON O`."""
    return "O" in tags and not any(SPAN_TAG.fullmatch(tag) for tag in tags if tag != "O")


def merge_case(blocks: list[Cells], columns: list[int], tags: Counter[str]) -> None:
    """Make a stray `B-Loc` like the many `B-LOC`. `tags` counts the cells of these columns."""
    labels = Counter[str]()
    for tag, count in tags.items():
        labels[tag[2:]] += count
    spellings = {label.lower(): label for label, _ in reversed(labels.most_common())}
    if len(spellings) < len(labels):
        for block, column in product(blocks, columns):
            block.columns[column] = tuple(
                tag[:2] + spellings[tag[2:].lower()] for tag in block.columns[column]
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
