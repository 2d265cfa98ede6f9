"""From a labelled file of any format to its sentences' cells. Its first bytes say which format it is."""

import os
import re
import sys

from ...data.sources.foreign import by_start, what_is
from ...infra.errors import InputError
from ...infra.messages import redact
from ...infra.storage.user_files import Location, parent_and_name, reading, text_lines
from .cells import Cells, Splitter, filled
from .lines import STANDARD_INPUT, Line, read_lines
from .record_files import Names, blocks_of_records, json_records, names_beside, parquet_records
from .wide_layouts import with_known_layout

JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
TREES = re.compile(r"\s*\(\s*(?:[A-Z]+\s*)?\([A-Z]")
ROWS_JUDGED = 20


def read_cells(path: Location, *, documents: bool = False) -> list[Cells]:
    """Read a file, or standard input for `-`, as the cells of each sentence."""
    if path == "-":
        lines = [line for batch in read_lines(sys.stdin.buffer) for line in filled(batch)]
        return _checked(STANDARD_INPUT, _of_lines(STANDARD_INPUT, lines, {}, documents))
    source, (store, name) = redact(os.fspath(path)), parent_and_name(path)
    with reading(store, name) as file:
        head = file.read(64)
    if head.startswith(b"PAR1\x15"):
        with reading(store, name) as file:
            records, names = parquet_records(source, file)
        return _checked(source, blocks_of_records(source, records, names or names_beside(store)))
    if head.startswith(b"PK\x03\x04") or by_start(head):
        raise _foreign(source, what_is(name, head))
    lines = list(text_lines(store, name))
    return _checked(
        source, _of_lines(source, lines, names_beside(store) if _is_json(lines) else {}, documents)
    )


def _is_json(lines: list[Line]) -> bool:
    return bool(JSON.match(" ".join(text[:200] for _, text in lines[:3])))


def _of_lines(source: str, lines: list[Line], names: Names, documents: bool) -> list[Cells]:
    if _is_json(lines):
        return blocks_of_records(source, json_records(source, lines), names)
    first = [text for _, text in lines[:ROWS_JUDGED]]
    if first and TREES.match(first[0]):
        raise _foreign(source, "a treebank of bracketed trees")
    is_table = any(all(mark in text and "\t" not in text for text in first) for mark in ",;")
    if is_table and sum(" " in text for text in first) < len(first) / 2:
        raise _foreign(source, "a CSV table")
    return with_known_layout(Splitter(source, lines, documents=documents).blocks(lines))


def _foreign(source: str, what: str) -> InputError:
    return InputError(
        f"{source} is {what}. Give a word and its tags on each row, with tabs between them, or JSON Lines or "
        "Parquet with tokens and tags."
    )


def _checked(source: str, blocks: list[Cells]) -> list[Cells]:
    if not blocks:
        raise InputError(f"{source} holds no sentences. Give a file with a word and its tags on each row.")
    if len(blocks) > 20 and all(len(block.lines) == 1 for block in blocks) and not blocks[0].names:
        raise InputError(f"{source} has an empty line after every row. Keep only those between sentences.")
    return blocks
