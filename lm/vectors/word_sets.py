"""Readers for word similarity sets and analogy sets, as they are published or saved from a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...infra.errors import InputError
from .files import Location, parent_and_name, text_lines

SCORE = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
COLUMN_NAMES = re.compile(r"(?i)(word|w)[ _]?[1a] .*|a b c d")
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


def read_pairs(location: Location) -> list[Pair]:
    """Rows of two words and a score, which is the first number after them. Row numbers may come first."""
    rows = list(_rows(location))
    # A first column that counts up, as pandas writes, is not a word.
    numbered = all(len(cells) > 3 and cells[0].isdigit() for _, cells in rows[-2:])
    pairs: list[Pair] = []
    for index, (where, cells) in enumerate(rows):
        cells = cells[numbered:]
        # A title can end in a year, but it seldom has as many cells as the last row.
        is_header = not pairs and (
            COLUMN_NAMES.fullmatch(" ".join(cells)) or len(cells) > len(rows[-1][1]) == 3
        )
        if not is_header and (score := next(filter(SCORE.fullmatch, cells[2:]), None)):
            pairs.append(Pair(cells[0], cells[1], float(score.replace(",", "."))))
        elif pairs or index >= MOST_TITLE_LINES:
            raise InputError(
                f"{where}: expected two words and a score. Correct the line, or start it with #."
            )
    if not pairs:
        raise InputError(f"{location} holds no word pairs. Each line needs two words and a score.")
    return pairs


def read_questions(location: Location) -> list[Question]:
    """Rows that end in four words. A `: name` line, or a column before the words, names the section."""
    rows = list(_rows(location))
    # Whatever comes before the first heading or the column names is a title.
    starts = (
        index + (cells[0][0] != ":")
        for index, (_, cells) in enumerate(rows[:MOST_TITLE_LINES])
        if cells[0][0] == ":" or COLUMN_NAMES.fullmatch(" ".join(cells[-4:]))
    )
    start = next(starts, 0)
    if start and len(rows[0][1]) == 4 and rows[start:] and rows[start][1][0][0] == ":":
        start = 0  # unless it reads as a question
    questions: list[Question] = []
    section, width = "", 0
    for where, cells in rows[start:]:
        if cells[0][0] == ":":
            section = " ".join(cells).lstrip(": ")
            continue
        width = width or (4 if section else max(len(cells), 4))
        if len(cells) != width:
            raise InputError(
                f"{where}: {len(cells)} columns, not {width}. A question is four words: "
                "man king woman queen. Correct the line, or start it with #."
            )
        a, b, c, answer = cells[-4:]
        named = width > 4 and not cells[-5].isdigit()
        questions.append(Question(a, b, c, answer, cells[-5] if named else section))
    if not questions:
        raise InputError(f"{location} holds no questions. Each line needs four words: man king woman queen.")
    return questions


def _rows(location: Location) -> Iterator[tuple[str, list[str]]]:
    """Each line's place and its filled cells. Tabs, semicolons, commas or spaces divide them."""
    store, name = parent_and_name(location)
    lines = [
        (number, line) for number, line in text_lines(store, name) if not line.lstrip(' "').startswith("#")
    ]
    marks = (mark for mark in "\t;," if 2 * sum(line.count(mark) >= 2 for _, line in lines) > len(lines))
    mark = next(marks, None)
    for number, line in lines:
        where = f"{store.locate(name)}, line {number}"
        try:
            cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True)) if mark else line.split()
        except csv.Error as error:
            raise InputError(f"{where}: {error}. Is this the right file?") from error
        if len(cells) == 1:
            cells = cells[0].split()
        if filled := [cell.strip() for cell in cells if cell.strip()]:
            yield where, filled
