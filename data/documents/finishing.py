"""The second step for a wiki's pages, once every range of its dump has been read.

drafts, calls and definitions -> the definitions that are needed -> finished parts

So a dump is decompressed only once, wherever its templates stand in it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...infra.records import Record
from ...infra.running.runner import Advance, Event, Finished, Task
from ...infra.storage.store import Store
from ..artifacts import load_table, save_table
from ..readers.base import Document, Tally
from ..wikitext.cleaner import Cleaner, Wiki
from ..wikitext.definitions import names_in
from .parts import UNFINISHED, RowMaker, Rows, columns_of, save_part

TEMPLATES_KEPT = 100
DEEPEST_DEFINITION = 5  # templates that call templates
DRAFT = pa.schema([*((name, pa.binary()) for name in ("text", "title", "id", "hash")), ("piece", pa.int8())])


def counts_of(tally: Tally) -> Record:
    commonest = sorted(tally.templates.items(), key=lambda item: (-item[1], item[0]))[:TEMPLATES_KEPT]
    return {"dropped": tally.dropped, "templates": dict(commonest)}


def save_draft(store: Store, stem: str, rows: Rows) -> str:
    return save_table(store, stem, pa.table(list(rows), schema=DRAFT), compression="none")  # read once, soon


def save_templates(store: Store, stem: str, tally: Tally) -> Record:
    """Store what a unit's pages call, and what its pages define."""
    saved = {}
    for kind, found in (("called", dict.fromkeys(tally.called, "")), ("defined", tally.definitions)):
        rows = [{"wiki": wiki, "name": name, "text": text} for (wiki, name), text in sorted(found.items())]
        saved[kind] = save_table(store, f"{stem}-{kind}", pa.Table.from_pylist(rows)) if rows else None
    return saved


def gather_definitions(task: Task, stem: str, called: Sequence[str], defined: Sequence[str]) -> Record:
    """Keep the definitions that some sentence needs. A large wiki has a million that none does."""
    wanted = {name for file in called for name in load_table(task.store, file, ["name"])["name"].to_pylist()}
    seen, tables = set(wanted), []
    for _ in range(DEEPEST_DEFINITION):
        names = pa.array(list(wanted), pa.string())
        loaded = (load_table(task.store, file) for file in defined)
        tables.append(pa.concat_tables(table.filter(pc.is_in(table["name"], names)) for table in loaded))
        wanted = {name for text in tables[-1]["text"].to_pylist() for name in names_in(text)} - seen
        if not wanted:
            break
        seen |= wanted
    return {"file": save_table(task.store, stem, pa.concat_tables(tables))}


def finish(task: Task, parts: list[Record], wikis: dict[str, Record], defined: str | None) -> Iterator[Event]:
    """Replace the drafts among one unit's parts."""
    definitions: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for wiki, name, text in _rows_of(load_table(task.store, defined)) if defined else ():
        definitions[wiki][name] = text
    tally, finished = Tally(), []
    maker = RowMaker(tally)
    cleaners = {
        name: Cleaner(Wiki(**wiki), definitions[name], tally.templates) for name, wiki in wikis.items()
    }
    for done, part in enumerate(parts, 1):
        if "draft" not in part:
            finished.append(part)
            continue
        batches: list[Rows] = []
        for text, title, number, digest, piece in _rows_of(load_table(task.store, part["draft"])):
            if piece == UNFINISHED:
                prose = cleaners[digest.decode()].finish(text)
                batches += maker.rows(Document(prose, title.decode(), number.decode()))
            else:
                batches.append(((text,), (title,), (number,), (digest,), (piece,)))
        if batches:
            finished.append({**save_part(task.store, part["stem"], columns_of(batches))})
        yield Advance(done / len(parts))
        if task.stopping():
            return
    losses = sum(cleaner.losses for cleaner in cleaners.values())
    yield Finished({**counts_of(tally), "parts": finished, "losses": losses})


def _rows_of(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)
