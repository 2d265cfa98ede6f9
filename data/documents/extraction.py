"""The unit that reads a job's bytes and writes its documents, in parts of bounded size.

A part is a Parquet file of `id`, `title` and `text`, with a small index beside it (`hash`, `size`,
`piece`), from which duplicates and held-out documents are chosen without reading any text.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import chain
from operator import itemgetter

import numpy as np
import pyarrow as pa

from ...infra.running.runner import Advance, Event, Finished, Task
from ...infra.storage.store import Store
from ..artifacts import save_table
from ..readers.base import PULSE, Found, Lines, Tally, cut_long
from ..readers.dispatch import Reading
from ..records import PartFiles
from ..settings import ExtractSettings
from .read_plan import ReadTask

PART_BYTES = 8 << 20
LINES_AT_ONCE = 64
TEMPLATES_KEPT = 100
WHOLE, CONTINUES, LAST_PIECE = range(3)
Rows = tuple[Sequence[bytes], Sequence[bytes], Sequence[bytes], Sequence[bytes], Sequence[int]]
"""Texts, titles, ids, hashes, and which piece of its document each is."""


def extract(
    task: Task, stem: str, job: ReadTask, settings: ExtractSettings, wrapped: bool
) -> Iterator[Event]:
    tally = Tally()
    reading = Reading(settings, tally, wrapped)
    parts: list[PartFiles] = []
    batches: list[Rows] = []
    size = done = 0
    for entry in job.entries:
        with entry.file.open(task.store) as file:
            if job.span:
                span = (*job.span, entry.file.size)
                documents = reading.range(entry.file.name, file, entry.format, bool(entry.compression), span)
            else:
                documents = reading.whole(entry.file.name, file)
            for rows in _rows(documents, tally):
                if rows:
                    batches.append(rows)
                    size += sum(map(len, rows[0])) + 32 * len(rows[0])
                    if size < PART_BYTES:
                        continue
                    parts.append(_save(task.store, f"{stem}-{len(parts):04}", batches))
                    batches, size = [], 0
                yield Advance(min(max(done + file.tell() - (job.span or [0])[0], 0) / job.bytes, 1))
                if task.stopping():
                    return
        done += entry.file.size
    if batches:
        parts.append(_save(task.store, f"{stem}-{len(parts):04}", batches))
    commonest = sorted(tally.templates.items(), key=lambda item: (-item[1], item[0]))[:TEMPLATES_KEPT]
    counts = {"dropped": tally.dropped, "skipped_files": tally.skipped_files, "templates": dict(commonest)}
    yield Finished({"parts": parts, **counts})


def _rows(documents: Iterable[Found], tally: Tally) -> Iterator[Rows | None]:
    """A piece's hash covers the pieces before it, so a long document never duplicates itself."""
    earlier = b""
    for document in documents:
        if document is PULSE:
            yield None
        elif isinstance(document, Lines):
            for start in range(0, len(document), LINES_AT_ONCE):
                texts = _utf8("\n".join(document[start : start + LINES_AT_ONCE])).split(b"\n")
                digests, blanks = [sha256(text).digest()[:8] for text in texts], [b""] * len(texts)
                yield texts, blanks, blanks, digests, [WHOLE] * len(texts)
        else:
            pieces = cut_long(document.text)
            for index, piece in enumerate(pieces, 1):
                text, continues = _utf8(piece.strip()), document.continues or index < len(pieces)
                if text or earlier:
                    digest = sha256(earlier + text).digest()[:8]
                    kind = CONTINUES if continues else LAST_PIECE if earlier else WHOLE
                    yield (text,), (_utf8(document.title),), (_utf8(document.id),), (digest,), (kind,)
                    earlier = digest if continues else b""
                elif not continues:
                    tally.dropped["no text"] += 1


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _save(store: Store, stem: str, batches: list[Rows]) -> PartFiles:
    # Not zip(*batches), whose iterator for each batch keeps the garbage collector busy.
    texts, titles, numbers, digests, pieces = (
        list(chain.from_iterable(map(itemgetter(column), batches))) for column in range(5)
    )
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
        "rows": len(texts),
        "documents": len(texts) - pieces.count(CONTINUES),
        "bytes": int(sizes.sum()),
    }
