"""A file's lines as blocks: each sentence is a rectangle of `Cells`."""

import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...infra.errors import InputError
from ...infra.messages import say
from ..batching import in_batches
from .lines import Line

# `# # B-NP` and `#tag O` are rows, so outside numbered files a comment needs more than its mark.
COMMENT = re.compile(r"#\s*\w[\w. ]* =( |$)|#(begin|end) document|# (id|sent_id|newdoc|newpar)\b")
WORD_NUMBER = re.compile(r"\d+([-.]\d+)?[ \t]")
NUMBER_ALONE = re.compile(r"\d+\t *\t")
BLANK_STARTS = (" ", "\t", '""\t')
NO_WORD = re.compile(r"\d+[-.]")  # CoNLL-U's `1-2` and `2.1`
HEADING = re.compile(
    r"(id|word|token|form|text|lemma|[ux]?pos|chunk|ner?|entity|label|iob2?|bio|tag|gold|true|guess|pred"
    r"|predict(ed|ion)|feat|head|deprel|dep|misc)([-_ ]?(tag|label))?s?",
    re.IGNORECASE,
)
QUOTED = re.compile(r'"(?:[^"\t]|"")*+"')
ALL_QUOTED = re.compile(rf"{QUOTED.pattern}(?:\t{QUOTED.pattern})++")
CELL = re.compile(r"[^ \t]+")  # other white space, such as U+00A0, can be a word or part of one

WORD, PREDICATE = "word", "predicate"  # the names of those columns
LANGUAGE_PREFIX = re.compile(r"(?:[a-z]{2,3}(?:-[a-z]+)*|simple):")  # WikiANN's, before every word
INNER_TAGS = re.compile(r"[BI]-\S+(?: [BI]-\S+)+")  # Wojood's, for an entity inside another


class Cells(NamedTuple):
    source: str
    lines: list[int]
    columns: list[tuple[str, ...]]
    names: tuple[str, ...] = ()
    """What the first columns hold, where the format says so."""

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.lines[row]}: {problem}")


class Splitter:
    """Cuts lines into blocks, in the way that a file's first lines call for."""

    def __init__(self, source: str, first: list[Line], *, documents: bool = False) -> None:
        """`documents` keeps the `-DOCSTART-` rows."""
        rows = [text for _, text in first[:500] if not text.startswith("#")]
        self.source, self.breaks = source, {"-X-"} if documents else {"-X-", "-DOCSTART-", "-docstart-"}
        self.numbered = sum(bool(WORD_NUMBER.match(text)) for text in rows) > 0.8 * len(rows) and any(
            text.startswith(("1\t", "1 ", "0\t", "0 ")) and len(_cells(text)) > 1 for text in rows
        )
        self.split: Callable[[str], list[str]] = CELL.findall if _spaces_separate(rows) else _cells
        if any(text.startswith('""""\t') for _, text in first) or (rows and ALL_QUOTED.fullmatch(rows[0])):
            self.split = _unquoted_cells
        cells = self.split(rows[0]) if rows else []
        named = len(cells) > 1 and cells[0].lower().startswith(("id", "word", "token"))
        self.heading = rows[0] if named and all(map(HEADING.fullmatch, cells)) else None
        split = [cells for text in rows if not text.startswith(BLANK_STARTS) and (cells := self.split(text))]
        self.prefixed = sum(bool(LANGUAGE_PREFIX.match(cells[0])) for cells in split) > max(
            0.8 * len(split), 1
        )
        self.least = min(map(len, split), default=0)
        self.may_nest = {len(cells) for cells in split if cells[-1] == "O"} == {self.least}

    def blocks(self, lines: Iterable[Line]) -> list[Cells]:
        """Split filled lines into each sentence's cells. A gap in their numbers ends a sentence."""
        return next(self.batches(lines, math.inf), [])

    def batches(self, lines: Iterable[Line], size: float) -> Iterator[list[Cells]]:
        """Yield the blocks of about `size` rows at a time."""
        blocks = (self._block(*sentence) for sentence in self._sentences(lines))
        usual = Counter[int]()
        for batch in in_batches(blocks, lambda each: len(each[1]), size):
            usual.update(width for _, widths in batch for width in widths)
            for block, widths in batch:
                if max(widths) > len(block.columns):
                    raise _ragged(block, widths, usual)
            yield [block for block, _ in batch]

    def _block(self, numbers: list[int], rows: list[list[str]]) -> tuple[Cells, list[int]]:
        """A sentence's cells, and the width of each of its rows."""
        columns = [tuple(map(sys.intern, column)) for column in zip(*rows, strict=False)]
        return Cells(self.source, numbers, columns), list(map(len, rows))

    def _sentences(self, lines: Iterable[Line]) -> Iterator[tuple[list[int], list[list[str]]]]:
        numbers, rows, previous, ended = list[int](), list[list[str]](), 0, False
        blank = []
        for number, text in lines:
            ended, previous = ended or number != previous + 1, number
            text = text.lstrip("\ufeff")  # files joined with `cat` keep their byte order marks
            if text.startswith("#") and (self.numbered or COMMENT.match(text)):
                continue
            cells = self.split(text)
            if self.prefixed and cells and (prefix := LANGUAGE_PREFIX.match(cells[0])):
                cells[0] = cells[0][prefix.end() :]
            if self.may_nest and (len(cells) > self.least or " " in "".join(cells[-1:])):
                cells = self._outermost(cells)
            if not cells or cells[0] in self.breaks:
                ended = True
            elif self._has_no_word(text, cells):
                blank.append(number)
            elif text != self.heading and not (self.numbered and NO_WORD.match(text)):
                if ended and rows:
                    yield numbers, rows
                    numbers, rows = [], []
                numbers.append(number)
                rows.append(cells)
                ended = False
        if rows:
            yield numbers, rows
        say_blank_words(self.source, blank)

    def _has_no_word(self, text: str, cells: list[str]) -> bool:
        if self.numbered:
            return bool(NUMBER_ALONE.match(text))
        return not cells[0] or (len(cells) == self.least - 1 and text.startswith(BLANK_STARTS))

    def _outermost(self, cells: list[str]) -> list[str]:
        tags = " ".join(cells[self.least - 1 :])
        return [*cells[: self.least - 1], tags.partition(" ")[0]] if INNER_TAGS.fullmatch(tags) else cells


def say_blank_words(source: str, lines: list[int]) -> None:
    if lines:
        say(f"{source}, line {lines[0]}: skipped a blank word ({len(lines):,} in all).")


def filled(lines: Iterable[Line]) -> list[Line]:
    return [(number, text.rstrip("\r\n")) for number, text in lines if text.strip(" \t\r\n")]


def _cells(text: str) -> list[str]:
    if "\t" not in text:
        return CELL.findall(text)
    cells = text.split("\t")
    if " " in text:
        cells = [cell.strip(" ") for cell in cells]
    return list(filter(None, cells))


def _unquoted_cells(text: str) -> list[str]:
    """As a spreadsheet writes them."""
    return [
        cell[1:-1].replace('""', '"') if QUOTED.fullmatch(cell) else cell
        for cell in _cells(text)
        if cell != '""'
    ]


def _spaces_separate(lines: list[str]) -> bool:
    """Beside tabs, a space is part of its cell, unless most rows have one, as after `paste`."""
    rows = [cells for text in lines if len(cells := _cells(text)) != 10]  # CoNLL-U has tabs only
    return sum(" " in "".join(cells) for cells in rows) > max(len(lines) / 2, 1)


def _ragged(block: Cells, widths: list[int], usual: Counter[int]) -> InputError:
    counts = Counter(widths)
    width = max(counts, key=lambda each: (counts[each], usual[each]))
    row = next(index for index, each in enumerate(widths) if each != width)
    return block.error(row, wrong_width(widths[row], width))


def wrong_width(found: int, expected: int) -> str:
    return (
        f"this row has {found} column{'s' * (found != 1)} where others have {expected}. Fill in or remove"
        " the row; if a word holds a space, separate the columns with tabs."
    )
