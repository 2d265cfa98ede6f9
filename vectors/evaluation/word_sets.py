"""Readers for word similarity sets and analogy sets, as they are published or saved from a spreadsheet.

A header that has a `word1` column says where the words are. Without one they come first in each row.
"""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...infra.errors import InputError
from ...infra.messages import say
from ...infra.storage.user_files import Location, parent_and_name, text_lines

SCORE = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
SCORE_NAMES = ("score", "similarity", "sim", "simlex999", "humanmean", "rating")
ANSWER_NAMES = ("word4", "target", "answer")
SECTION_NAMES = ("section", "type", "category")
MOST_TITLE_LINES = 5


class Pair(NamedTuple):
    first: str
    second: str
    score: float


class Question(NamedTuple):
    """`a` is to `b` as `c` is to `answer`."""

    a: str
    b: str
    c: str
    answer: str
    section: str


class Row(NamedTuple):
    place: str
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_pairs(location: Location) -> list[Pair]:
    """Rows of two words and a score: the column named for it, or else the first number after the words."""
    columns, rows = _table(location)
    first, second = columns.get("word1", 0), columns.get("word2", 1)
    last = rows[-1].cells if rows else []
    numeric = (column for column in range(second + 1, len(last)) if SCORE.fullmatch(last[column]))
    score = _column(columns, SCORE_NAMES, next(numeric, second + 1))

    def is_pair(row: Row) -> bool:
        return bool(row.cell(first) and row.cell(second) and SCORE.fullmatch(row.cell(score)))

    if not columns:
        rows = _without_title(rows, [is_pair(row) for row in rows[:MOST_TITLE_LINES]])
    for row in rows:
        if not is_pair(row):
            raise InputError(
                f"{row.place}: expected two words and a score. Correct the line, or start it with #."
            )
    if not rows:
        raise InputError(f"{location} holds no word pairs. Each line needs two words and a score.")
    return [Pair(row.cell(first), row.cell(second), float(row.cell(score).replace(",", "."))) for row in rows]


def read_questions(location: Location) -> list[Question]:
    """Rows of four words. A `: name` line, or a `type` column, names the section."""
    columns, rows = _table(location)
    if not columns:
        rows = _without_title(
            rows, [row.cell(0)[:1] == ":" or len(row.cells) == 4 for row in rows[:MOST_TITLE_LINES]]
        )
    given = [columns.get(f"word{column + 1}", column) for column in range(3)]
    wanted = [*given, _column(columns, ANSWER_NAMES, given[-1] + 1)]
    named = _column(columns, SECTION_NAMES, -1)
    questions, section = [], ""
    for row in rows:
        a, b, c, answer = map(row.cell, wanted)
        if row.cell(0).startswith(":"):
            section = " ".join(row.cells).lstrip(": ")
        elif a and b and c and answer and (columns or len(row.cells) == 4):
            questions.append(Question(a, b, c, answer, row.cell(named) if named >= 0 else section))
        else:
            raise InputError(
                f"{row.place}: expected four words, such as man king woman queen. Correct the line, start it "
                "with #, or name the columns word1, word2, word3 and target."
            )
    if not questions:
        raise InputError(f"{location} holds no questions. Each line needs four words: man king woman queen.")
    return questions


def _column(columns: dict[str, int], names: tuple[str, ...], otherwise: int) -> int:
    return next((columns[name] for name in names if name in columns), otherwise)


def _without_title(rows: list[Row], is_data: list[bool]) -> list[Row]:
    start = is_data.index(True) if any(is_data) else 0
    for row in rows[:start]:
        say(f"{row.place}: skipped as a title.")
    return rows[start:]


def _table(location: Location) -> tuple[dict[str, int], list[Row]]:
    """The header's columns, if there is one, and the rows after it."""
    rows = list(_rows(location))
    for index, row in enumerate(rows[:MOST_TITLE_LINES]):
        columns = {re.sub(r"[\W_]", "", name.lower()): column for column, name in enumerate(row.cells)}
        if "word1" in columns and "word2" in columns:
            return columns, rows[index + 1 :]
    return {}, rows


def _rows(location: Location) -> Iterator[Row]:
    """Tabs, semicolons, commas or spaces divide the cells: whichever most lines have."""
    store, name = parent_and_name(location)
    lines = [(number, line) for number, line in text_lines(store, name) if not line.lstrip().startswith("#")]
    counted = [line for _, line in lines if not line.startswith(":")]
    mark = next(
        (mark for mark in "\t;," if 2 * sum(line.count(mark) >= 2 for line in counted) > len(counted)), None
    )
    for number, line in lines:
        place = f"{store.locate(name)}, line {number}"
        try:
            cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True)) if mark else line.split()
        except csv.Error as error:
            raise InputError(f"{place}: {error}. Is this the right file?") from error
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Row(place, [cell.strip() for cell in cells])
