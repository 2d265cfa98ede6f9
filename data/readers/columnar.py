"""Parquet: a document a row. Workers share a file by row groups."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from .base import Document, Malformed
from .lines import find_field, label


def read_parquet(file: IO[bytes], field: str, start: float = 0, end: float = 1) -> Iterator[Document]:
    """The row groups that begin between two fractions of the file."""
    table = pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True)
    names = table.schema_arrow.names
    field = find_field(field, names, 0)
    groups = [group for group in range(table.num_row_groups) if start <= group / table.num_row_groups < end]
    columns = list(dict.fromkeys([field, *(name for name in ("title", "id") if name in names)]))
    batches: Iterator[pa.RecordBatch] = table.iter_batches(256, groups, columns, use_threads=False)
    for batch in batches if groups else ():
        for row in batch.to_pylist():
            if not isinstance(row[field], str | None):
                raise Malformed(0, f"the column {field!r} does not hold strings. Set extract.text_field")
            yield Document(row[field] or "", label(row.get("title")), label(row.get("id")))
