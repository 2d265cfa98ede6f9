"""From a labelled file of any format to its sentences' cells. Its first bytes say which format it is."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ...data.sources.foreign import by_start, what_is
from ...infra.errors import InputError
from ...infra.messages import redact
from ...infra.storage.store import Store
from ...infra.storage.user_files import Location, parent_and_name, reading, text_lines
from ..batching import in_batches
from .cells import Cells, Splitter, filled
from .lines import STANDARD_INPUT, Line, read_lines
from .record_files import blocks_of_records, json_records, names_beside, parquet_records
from .wide_layouts import rewriter_for

JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
TREES = re.compile(r"\s*\(\s*(?:[A-Z]+\s*)?\([A-Z]")
ROWS_JUDGED = 20
BATCH_ROWS = 100_000
Batches = Iterator[list[Cells]]


def read_cells(path: Location) -> list[Cells]:
    """Read a whole file, or standard input for `-`, as the cells of each sentence."""
    [blocks] = _batches(path, sys.maxsize, documents=False)
    return blocks


def cell_batches(path: Location, *, documents: bool = False) -> Batches:
    """Read it `BATCH_ROWS` at a time. There is always a first batch, from which the layout is judged."""
    return _batches(path, BATCH_ROWS, documents)


def _batches(path: Location, size: int, documents: bool) -> Batches:
    if path == "-":
        source = STANDARD_INPUT
        lines = (line for batch in read_lines(sys.stdin.buffer) for line in filled(batch))
        batches = _of_lines(source, lines, None, size, documents)
    else:
        source = redact(os.fspath(path))
        batches = _of_file(source, *parent_and_name(path), size, documents)
    yield _checked(source, next(batches, []))
    yield from batches


def _of_file(source: str, store: Store, name: str, size: int, documents: bool) -> Batches:
    with reading(store, name) as file:
        head = file.read(64)
    if head.startswith(b"PAR1\x15"):
        with reading(store, name) as file:
            records, names = parquet_records(source, file)
        return _batched(blocks_of_records(source, records, names or names_beside(store)), size)
    if head.startswith(b"PK\x03\x04") or by_start(head):
        raise _foreign(source, what_is(name, head))
    return _of_lines(source, text_lines(store, name), store, size, documents)


def _batched(blocks: Iterable[Cells], size: int) -> Batches:
    return in_batches(blocks, lambda block: len(block.lines), size)


def _of_lines(source: str, lines: Iterator[Line], store: Store | None, size: int, documents: bool) -> Batches:
    head = list(islice(lines, ROWS_JUDGED))
    first = [text for _, text in head]
    if JSON.match(" ".join(text[:200] for text in first[:3])):
        records, names = json_records(source, chain(head, lines)), names_beside(store) if store else {}
        yield from _batched(blocks_of_records(source, records, names), size)
        return
    if first and TREES.match(first[0]):
        raise _foreign(source, "a treebank of bracketed trees")
    is_table = any(all(mark in text and "\t" not in text for text in first) for mark in ",;")
    if is_table and sum(" " in text for text in first) < len(first) / 2:
        raise _foreign(source, "a CSV table")
    head += islice(lines, size)
    rewrite = None
    for blocks in Splitter(source, head, documents=documents).batches(chain(head, lines), size):
        rewrite = rewrite or rewriter_for(blocks)
        yield list(map(rewrite, blocks))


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
