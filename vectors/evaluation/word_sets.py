"""Readers for word similarity sets and analogy sets, as they are published or saved from a spreadsheet.

A header that has a `word1` column says where the words are. Without one they come first in each row.
"""

import re
from typing import NamedTuple

from ...data.tables import Row, read_table
from ...infra.errors import InputError
from ...infra.storage.user_files import Location

SCORE = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?")
HEADINGS = {
    **{name: (name,) for name in ("word1", "word2", "word3")},
    "score": ("score", "similarity", "sim", "simlex999", "humanmean", "rating"),
    "answer": ("word4", "target", "answer"),
    "section": ("section", "type", "category"),
}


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
    """Rows of two words and a score: the column named for it, or else the first number after the words."""
    table = read_table(location, 3)
    columns, rows = table.take_header(HEADINGS, ("word1", "word2")), table.rows
    first, second = columns.get("word1", 0), columns.get("word2", 1)
    last = rows[-1].cells if rows else []
    numeric = (column for column in range(second + 1, len(last)) if SCORE.fullmatch(last[column]))
    score = columns.get("score", next(numeric, second + 1))

    def is_pair(row: Row) -> bool:
        return bool(row.cell(first) and row.cell(second) and SCORE.fullmatch(row.cell(score)))

    if not columns:
        table.skip_title(is_pair)
    for row in rows:
        if not is_pair(row):
            raise table.error(row, "expected two words and a score. Correct the line, or start it with #.")
    if not rows:
        raise InputError(f"{location} holds no word pairs. Each line needs two words and a score.")
    return [Pair(row.cell(first), row.cell(second), float(row.cell(score).replace(",", "."))) for row in rows]


def read_questions(location: Location) -> list[Question]:
    """Rows of four words. A `: name` line, or a `type` column, names the section."""
    table = read_table(location, 3)
    columns, rows = table.take_header(HEADINGS, ("word1", "word2")), table.rows
    if not columns:
        table.skip_title(lambda row: row.cell(0)[:1] == ":" or len(row.cells) == 4)
    given = [columns.get(f"word{column + 1}", column) for column in range(3)]
    wanted = [*given, columns.get("answer", given[-1] + 1)]
    named = columns.get("section", -1)
    questions, section = [], ""
    for row in rows:
        a, b, c, answer = map(row.cell, wanted)
        if row.cell(0).startswith(":"):
            section = " ".join(row.cells).lstrip(": ")
        elif a and b and c and answer and (columns or len(row.cells) == 4):
            questions.append(Question(a, b, c, answer, row.cell(named) if named >= 0 else section))
        else:
            raise table.error(
                row,
                "expected four words, such as man king woman queen. Correct the line, start it "
                "with #, or name the columns word1, word2, word3 and target.",
            )
    if not questions:
        raise InputError(f"{location} holds no questions. Each line needs four words: man king woman queen.")
    return questions
