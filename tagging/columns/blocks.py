"""A file's lines as blocks, one a sentence, each a rectangle of cells. Nothing here knows of tags."""

import io
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...infra.errors import InputError
from ...lm.vectors.files import Location, parent_and_name, text_lines

# `# # B-NP` and `#tag O` are rows, so outside numbered files a comment needs more than its mark.
COMMENT = re.compile(r"#\s*\w[\w. ]* =( |$)|#(begin|end) document|# (id|sent_id|newdoc|newpar)\b")
WORD_NUMBER = re.compile(r"\d+([-.]\d+)?[ \t]")
HEADING = re.compile(
    r"(id|word|token|form|text|lemma|[ux]?pos|chunk|ner?|entity|label|iob2?|bio|tag|gold|true|guess|pred"
    r"|predict(ed|ion)|feat|head|deprel|dep|misc)([-_ ]?(tag|label))?s?",
    re.IGNORECASE,
)
CELL = re.compile(r"[^ \t]+")  # other white space, such as U+00A0, can be a word or part of one
Line = tuple[int, str]


class Block(NamedTuple):
    source: str
    lines: list[int]
    columns: list[tuple[str, ...]]

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.lines[row]}: {problem}")


def read_blocks(path: Location, *, documents: bool = False) -> list[Block]:
    """`-` is standard input. `documents` keeps the `-DOCSTART-` rows."""
    source = "Standard input" if path == "-" else os.fspath(path)
    lines = list(_standard_input() if path == "-" else text_lines(*parent_and_name(path)))
    plain = [line for line in lines if not line[1].startswith("#")]
    numbered = 2 * sum(bool(WORD_NUMBER.match(text)) for _, text in plain[:200]) > len(plain[:200])
    split = CELL.findall if _spaces_separate(plain[:200]) else _cells
    groups = [
        [(number, split(text)) for number, text in group] for group in _groups(lines, numbered, documents)
    ]
    if groups and len(groups[0][0][1]) > 1 and all(map(HEADING.fullmatch, groups[0][0][1])):
        del groups[0][0]
    usual = Counter(len(cells) for group in groups for _, cells in group)
    blocks = [_rectangle(source, group, usual) for group in groups if group]
    if not blocks:
        raise InputError(f"{source} holds no sentences. Give a file with a word and its tags on each row.")
    if len(blocks) > 20 and len(blocks) == usual.total():
        raise InputError(f"{source} has an empty line after every row. Keep only those between sentences.")
    return blocks


def _standard_input() -> Iterator[Line]:
    try:
        for number, text in enumerate(io.StringIO(sys.stdin.buffer.read().decode("utf-8-sig"), None), 1):
            if text.strip(" \t\n"):
                yield number, text.rstrip("\n")
    except UnicodeDecodeError as error:
        raise InputError("Standard input is not UTF-8 text. Convert it to UTF-8.") from error


def _groups(lines: Iterable[Line], numbered: bool, documents: bool) -> list[list[Line]]:
    groups: list[list[Line]] = [[]]
    previous = 0
    for number, text in lines:
        if number != previous + 1:
            groups.append([])
        previous = number
        text = text.lstrip("\ufeff")  # files joined with `cat` keep their byte order marks
        if text.startswith("#") and (numbered or COMMENT.match(text)):
            continue
        if text.startswith("-X- ") or (text[:10].upper() == "-DOCSTART-" and not documents):
            groups.append([])
        elif not (numbered and (match := WORD_NUMBER.match(text)) and match[1]):
            groups[-1].append((number, text))  # `1-2` and `2.1` are no words
    return [group for group in groups if group]


def _cells(text: str) -> list[str]:
    if "\t" not in text:
        return CELL.findall(text)
    cells = text.split("\t")
    if " " in text:
        cells = [cell.strip(" ") for cell in cells]
    return list(filter(None, cells))


def _spaces_separate(lines: list[Line]) -> bool:
    """Beside tabs, a space is part of its cell, unless most rows have one, as after `paste`."""
    rows = [cells for _, text in lines if len(cells := _cells(text)) != 10]  # CoNLL-U has tabs only
    return sum(" " in "".join(cells) for cells in rows) > max(len(lines) / 2, 1)


def _rectangle(source: str, group: list[tuple[int, list[str]]], usual: Counter[int]) -> Block:
    numbers, rows = zip(*group, strict=True)
    block = Block(source, list(numbers), list(zip(*rows, strict=False)))
    if len(set(map(len, rows))) > 1:
        widths = Counter(map(len, rows))
        width = max(widths, key=lambda each: (widths[each], usual[each]))
        row = next(index for index, cells in enumerate(rows) if len(cells) != width)
        raise block.error(row, wrong_width(len(rows[row]), width))
    return block


def wrong_width(found: int, expected: int) -> str:
    return (
        f"this row has {found} column{'s' * (found != 1)} where others have {expected}. Fill in or remove"
        " the row; if a word holds a space, separate the columns with tabs."
    )
