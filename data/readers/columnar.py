"""Parquet and Arrow files: a document a row. Workers share a Parquet file by row groups."""

from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from ...infra.storage.compression import as_file
from .base import Document, Stream
from .fields import find_field, label, no_field, text_of

ROWS_AT_ONCE = 256
ARROW_FILE = b"ARROW1\0\0"  # after which it is a stream


def read_parquet(file: IO[bytes], field: str, start: float = 0, end: float = 1) -> Iterator[Document]:
    """The row groups that begin between two fractions of the file."""
    table = pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True)
    columns = _columns(table.schema_arrow, field)
    groups = [group for group in range(table.num_row_groups) if start <= group / table.num_row_groups < end]
    if groups:
        yield from _documents(table.iter_batches(ROWS_AT_ONCE, groups, columns, use_threads=False), field)


def read_arrow(stream: Stream) -> Iterator[Document]:
    """As Hugging Face's `save_to_disk` writes it."""
    blocks = (block if at else block.removeprefix(ARROW_FILE) for at, block in enumerate(stream.blocks))
    with pa.ipc.open_stream(as_file(blocks)) as batches:
        columns = _columns(batches.schema, stream.settings.text_field)
        yield from _documents((batch.select(columns) for batch in batches), stream.settings.text_field)


def _columns(schema: pa.Schema, field: str) -> list[str]:
    column = find_field(field, schema.names) or find_field(field.partition(".")[0], schema.names)
    if column is None:
        raise no_field(field, {each.name: _example(each.type) for each in schema}, 0)
    return list(dict.fromkeys([column, *(name for name in ("title", "id") if name in schema.names)]))


def _example(kind: pa.DataType) -> object:
    """A value with a type's nested fields."""
    if pa.types.is_struct(kind):
        return {each.name: _example(each.type) for each in kind}
    return _example(kind.value_type) if hasattr(kind, "value_type") else None


def _documents(batches: Iterable[pa.RecordBatch], field: str) -> Iterator[Document]:
    for batch in batches:
        for row in batch.to_pylist():
            text = text if isinstance(text := row.get(field), str) else text_of(row, field, 0)
            yield Document(text, label(row.get("title")), label(row.get("id")))
