"""The validation split: the documents whose text has the lowest hash.

So it depends on no seed, and a document held out of this month's dump stays out of next month's
training. A document too large to spare gives a stretch from its middle instead.
"""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from ...infra.records import Record
from ...infra.running.runner import Task
from ...infra.storage.store import Store
from ..artifacts import load_parts, load_table, save_table
from ..documents.duplicates import kept_rows
from ..documents.parts import WHOLE
from ..records import DocumentsRecord, Part

LEAST_BYTES = 2_000
SPACE = re.compile(rb"[\x00-\x20]")


def choose_held_out(task: Task, stem: str, documents: DocumentsRecord, share: float, most: int) -> Record:
    total = documents["report"]["bytes_out"]
    wanted = min(max(int(share * total), min(LEAST_BYTES, total // 10), 1), most)
    lowest = None
    for number, part in enumerate(load_parts(task.store, documents)):
        rows = np.flatnonzero(kept_rows(task.store, part))
        index = load_table(task.store, part["index"]).take(rows)
        index = index.append_column("part", pa.array(np.full(len(rows), number))).append_column("row", [rows])
        lowest = (index if lowest is None else pa.concat_tables([lowest, index])).sort_by("hash")
        # Each gives at least half of its bytes, or all that is still wanted.
        lowest = lowest.slice(0, np.searchsorted(np.cumsum(lowest["size"].to_numpy()), 3 * wanted) + 1)
    assert lowest is not None
    chosen, held = [], 0
    for row in lowest.to_pylist():
        if held >= wanted:
            break
        whole = row["piece"] == WHOLE and held + row["size"] <= max(total // 4, wanted)
        length = row["size"] if whole else min(wanted - held, row["size"] // 2)
        start = (row["size"] - length) // 2
        chosen.append({"part": row["part"], "row": row["row"], "start": start, "end": start + length})
        held += length
    return {"file": save_table(task.store, stem, pa.Table.from_pylist(chosen)), "documents": len(chosen)}


def split_texts(
    store: Store, parts: Mapping[int, Part], held_out: str, held: list[bytes]
) -> Iterator[pa.Array]:
    """The training text of numbered parts, without duplicates. Their held-out text is added to `held`."""
    chosen = load_table(store, held_out)
    for number, part in parts.items():
        texts = load_table(store, part["text"], ["text"])["text"]
        kept, remains = kept_rows(store, part), []
        for row in chosen.filter(chosen["part"].to_numpy() == number).sort_by("row").to_pylist():
            text = texts[row["row"]].as_buffer().to_pybytes()
            start, end = _between_words(text, row["start"]), _between_words(text, row["end"])
            held.append(text[start:end])
            remains += [text[:start], text[end:]]
            kept[row["row"]] = False
        yield from texts.filter(kept).chunks
        yield pa.array(remains, pa.binary())


def _between_words(text: bytes, at: int) -> int:
    if not 0 < at < len(text):
        return at
    if space := SPACE.search(text, at, at + 200):
        return space.start()
    while text[at] & 0xC0 == 0x80:  # inside a character
        at -= 1
    return at
