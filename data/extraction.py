"""The unit that reads a job's bytes and writes its documents, in parts of bounded size.

A part is a Parquet file of `id`, `title` and `text`, with a small index beside it (`hash`, `size`,
`piece`), from which duplicates and held-out documents are chosen without reading any text.
"""

import hashlib
from collections.abc import Iterable, Iterator
from operator import itemgetter

import numpy as np
import pyarrow as pa

from ..infra.records import Record
from ..infra.runner import Advance, Event, Finished, Task
from ..infra.store import Store
from .files import save_table
from .plan import Job
from .readers.base import PULSE, Document, Tally, cut_long
from .reading import Reading
from .settings import ExtractSettings

PART_BYTES = 8 << 20
TEMPLATES_KEPT = 100
WHOLE, CONTINUES, LAST_PIECE = range(3)
Row = tuple[bytes, bytes, bytes, bytes, int]


def extract(
    task: Task, stem: str, job: Job, settings: ExtractSettings, wrapped: bool, news: bool
) -> Iterator[Event]:
    tally = Tally()
    reading = Reading(settings, tally, wrapped, news)
    parts: list[Record] = []
    rows: list[Row] = []
    size = done = 0
    for entry in job.entries:
        with entry.file.open(task.store) as file:
            if job.span:
                span = (*job.span, entry.file.size)
                documents = reading.range(entry.file.name, file, entry.format, bool(entry.compression), span)
            else:
                documents = reading.whole(entry.file.name, file)
            for row in _rows(documents, tally):
                if row:
                    rows.append(row)
                    size += len(row[0]) + 32
                    if size < PART_BYTES:
                        continue
                    parts.append(_save(task.store, f"{stem}-{len(parts):04}", rows))
                    rows, size = [], 0
                yield Advance(min(max(done + file.tell() - (job.span or [0])[0], 0) / job.bytes, 1))
                if task.stopping():
                    return
        done += entry.file.size
    if rows:
        parts.append(_save(task.store, f"{stem}-{len(parts):04}", rows))
    commonest = sorted(tally.templates.items(), key=lambda item: (-item[1], item[0]))[:TEMPLATES_KEPT]
    counts = {"dropped": tally.dropped, "skipped_files": tally.skipped_files, "templates": dict(commonest)}
    yield Finished({"parts": parts, **counts})


def _rows(documents: Iterable[Document], tally: Tally) -> Iterator[Row | None]:
    """A piece's hash covers the pieces before it, so a long document never duplicates itself."""
    earlier = b""
    for document in documents:
        if document is PULSE:
            yield None
            continue
        title, number = document.title.encode(errors="replace"), document.id.encode(errors="replace")
        pieces = cut_long(document.text)
        for index, piece in enumerate(pieces, 1):
            text = piece.strip().encode(errors="replace")
            continues = document.continues or index < len(pieces)
            if text or earlier:
                digest = hashlib.sha256(earlier + text).digest()[:8]
                yield (
                    text,
                    title,
                    number,
                    digest,
                    CONTINUES if continues else LAST_PIECE if earlier else WHOLE,
                )
                earlier = digest if continues else b""
            elif not continues:
                tally.dropped["no text"] += 1


def _save(store: Store, stem: str, rows: list[Row]) -> Record:
    # Not zip(*rows), whose iterator for each row keeps the garbage collector busy.
    texts, titles, numbers, digests, pieces = (list(map(itemgetter(column), rows)) for column in range(5))
    columns = {"id": numbers, "title": titles, "text": texts}
    table = pa.table(
        {name: pa.array(values, pa.binary()).view(pa.string()) for name, values in columns.items()}
    )
    sizes = np.fromiter(map(len, texts), np.int32, len(texts))
    index = {
        "hash": np.frombuffer(b"".join(digests), "<u8"),
        "size": sizes,
        "piece": np.array(pieces, np.int8),
    }
    return {
        "text": save_table(store, stem, table),
        "index": save_table(store, f"{stem}-index", pa.table(index)),
        "rows": len(rows),
        "documents": len(rows) - pieces.count(CONTINUES),
        "bytes": int(sizes.sum()),
    }
