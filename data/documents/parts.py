"""Documents as stored parts.

A part is a Parquet file of `id`, `title` and `text`, with a small index beside it (`hash`, `size`,
`piece`), from which duplicates and held-out documents are chosen without reading any text.
"""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain
from operator import itemgetter

import numpy as np
import pyarrow as pa

from ...infra.storage.store import Store
from ..artifacts import save_table
from ..readers.base import Document, Found, Lines, Page, Tally, cut_long
from ..records import PartFiles

LINES_AT_ONCE = 64
WHOLE, CONTINUES, LAST_PIECE, UNFINISHED = range(4)
Rows = tuple[Sequence[bytes], Sequence[bytes], Sequence[bytes], Sequence[bytes], Sequence[int]]
"""Texts, titles, ids, hashes, and which piece of its document each is.

An `UNFINISHED` row is a scanned page, with its wiki's name in place of a hash.
"""


class RowMaker:
    """A piece's hash covers the pieces before it, so a long document never duplicates itself."""

    def __init__(self, tally: Tally) -> None:
        self._tally, self._earlier = tally, b""

    def rows(self, found: Found) -> Iterator[Rows]:
        if isinstance(found, Page):
            yield (
                (found.scanned,),
                (_utf8(found.title),),
                (_utf8(found.id),),
                (_utf8(found.wiki),),
                (UNFINISHED,),
            )
        elif isinstance(found, Lines):
            for start in range(0, len(found), LINES_AT_ONCE):
                texts = _utf8("\n".join(found[start : start + LINES_AT_ONCE])).split(b"\n")
                digests, blanks = [sha256(text).digest()[:8] for text in texts], [b""] * len(texts)
                yield texts, blanks, blanks, digests, [WHOLE] * len(texts)
        else:
            yield from self._pieces(found)

    def _pieces(self, document: Document) -> Iterator[Rows]:
        pieces = cut_long(document.text)
        for index, piece in enumerate(pieces, 1):
            text, continues = _utf8(piece.strip()), document.continues or index < len(pieces)
            if text or self._earlier:
                digest = sha256(self._earlier + text).digest()[:8]
                kind = CONTINUES if continues else LAST_PIECE if self._earlier else WHOLE
                yield (text,), (_utf8(document.title),), (_utf8(document.id),), (digest,), (kind,)
                self._earlier = digest if continues else b""
            elif not continues:
                self._tally.dropped["no text"] += 1


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def columns_of(batches: list[Rows]) -> Rows:
    # Not zip(*batches), whose iterator for each batch keeps the garbage collector busy.
    texts, titles, numbers, digests, pieces = (
        list(chain.from_iterable(map(itemgetter(column), batches))) for column in range(5)
    )
    return texts, titles, numbers, digests, pieces


def save_part(store: Store, stem: str, rows: Rows) -> PartFiles:
    texts, titles, numbers, digests, pieces = rows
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
