"""The one reader of the small tables that users give: word lists, word sets, lexicons and gazetteers.

lines -> the delimiter that most have -> cells without their quotes -> a header, or a title, set aside
"""

import csv
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from ..infra.errors import InputError
from ..infra.messages import say
from ..infra.storage.user_files import Location, parent_and_name, text_lines

MOST_TITLE_LINES = 5
LINES_JUDGED = 1000
QUOTED = re.compile(r'"[^"]*"')
SPREADSHEET = re.compile(r"\.csv(\.\w+)?$", re.IGNORECASE)
NUMBER = re.compile(r"[-+]?\d[\d.,' \u00a0\u202f]*(?:[eE][-+]?\d+)?%?")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Table:
    source: str
    rows: list[Row]
    delimited: bool
    """False if only spaces divide the rows, so that a cell is a word."""

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self.source}, line {row.line}: {problem}")

    def take_header(self, names: Mapping[str, Collection[str]], needs: Collection[str]) -> dict[str, int]:
        """Remove the header and any title above it, and return where each column of `names` is.

        `names` has each column's possible headings, best first, in lower-case letters and digits. The
        header is an early row with all the columns in `needs`.
        """
        for index, row in enumerate(self.rows[:MOST_TITLE_LINES]):
            places = {re.sub(r"[\W_]", "", cell.lower()): at for at, cell in enumerate(row.cells)}
            found = {
                name: [places[each] for each in known if each in places] for name, known in names.items()
            }
            # One word among others, as in `Brand Name` or `word 12`, does not make a header.
            plain = self.delimited or len(needs) > 1 or found[next(iter(needs))] == [0]
            if plain and all(found[name] for name in needs) and not any(map(NUMBER.fullmatch, row.cells)):
                del self.rows[: index + 1]
                return {name: columns[0] for name, columns in found.items() if columns}
        return {}

    def skip_title(self, is_data: Callable[[Row], object]) -> None:
        """Remove the few rows before the first that `is_data`, and say so."""
        start = next((at for at, row in enumerate(self.rows[:MOST_TITLE_LINES]) if is_data(row)), 0)
        for row in self.rows[:start]:
            say(f"{self.source}, line {row.line}: skipped as a title.")
        del self.rows[:start]

    def ends_in_counts(self) -> bool:
        """Whether nearly every row has a number after its other cells."""
        counted = sum(len(cells) > 1 and bool(NUMBER.fullmatch(cells[-1])) for _, cells in self.rows[1:])
        return counted > max(0.9 * (len(self.rows) - MOST_TITLE_LINES), len(self.rows) / 2 - 1, 0)


def read_table(location: Location, columns: int, *, comments: bool = True) -> Table:
    """Read a table that has at least `columns`. With `comments`, lines that start with `#` are left out."""
    store, name = parent_and_name(location)
    lines = [each for each in text_lines(store, name) if not (comments and each[1].lstrip()[:1] == "#")]
    sample = [line for _, line in lines[:: len(lines) // LINES_JUDGED + 1] if not line.startswith(":")]
    mark = _delimiter(sample, columns, bool(SPREADSHEET.search(name)))
    rows = [Row(number, cells) for number, line in lines if (cells := _cells(line, mark))]
    return Table(store.locate(name), rows, mark != " ")


def _delimiter(lines: list[str], columns: int, spreadsheet: bool) -> str:
    """The tab, semicolon or comma that most lines have. A list of one column may have none."""
    lines = [QUOTED.sub("x", line) for line in lines]
    for mark in "\t;,":
        # In a list that is no spreadsheet, a comma may be part of each name, as in `Finch, Ada`.
        free = columns == 1 and mark == "," and not spreadsheet
        pattern = re.compile(r"[^,],\S" if free else mark)
        if 2 * sum(len(pattern.findall(line)) >= max(columns - 1, 1) for line in lines) > len(lines):
            return mark
    return "," if spreadsheet and columns == 1 else " "


def _cells(line: str, mark: str) -> list[str]:
    line = line.lstrip("\ufeff")  # files joined with `cat` keep their byte order marks
    if mark == " ":
        line = line.replace("\t", " ")
    cells = line.split(mark)
    if '"' in line:
        with suppress(csv.Error):  # then the quotes are the text's own
            cells = next(csv.reader([line.strip(" ")], delimiter=mark, skipinitialspace=True, strict=True))
    cells = [cell.strip() for cell in cells if cell or mark != " "]
    while cells and not cells[-1]:
        cells.pop()
    return cells
