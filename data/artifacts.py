"""The kinds of file that this folder keeps in a run: Parquet tables, arrays of ids and JSON lists."""

import json
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ..infra.records import Record, encode
from ..infra.storage.store import Store
from ..infra.storage.tensors import save_tensors
from .records import VERSION, DocumentsRecord, Part

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]


def save_table(store: Store, stem: str, *row_groups: pa.Table, compression: str = "lz4") -> str:
    schema = row_groups[0].schema.with_metadata({"version": str(VERSION)})
    with (
        store.create(stem, ".parquet") as draft,
        pq.ParquetWriter(
            draft.path, schema, compression=compression, use_dictionary=False, write_statistics=False
        ) as writer,
    ):
        for group in row_groups:
            writer.write_table(group, row_group_size=max(len(group), 1))
    return draft.name


def load_table(
    store: Store, name: str, columns: list[str] | None = None, groups: range | None = None
) -> pa.Table:
    with pq.ParquetFile(store.fetch_verified(name)) as file:
        return file.read_row_groups(groups or range(file.num_row_groups), columns, use_threads=False)


def save_ids(store: Store, stem: str, ids: Ids) -> str:
    with store.create(stem, ".safetensors") as draft:
        save_tensors(draft.path, {"ids": ids}, "version", str(VERSION))
    return draft.name


def map_ids(store: Store, name: str) -> Ids:
    """The one tensor of a safetensors file, memory-mapped and read-only."""
    path = store.fetch_verified(name)
    with path.open("rb") as file:
        header = int.from_bytes(file.read(8), "little")
    return np.asarray(np.memmap(path, np.int32, "r", offset=8 + header))


def save_list(store: Store, stem: str, items: Sequence[Mapping[str, object]]) -> str:
    """For what grows with the corpus, and so stays out of a stage's record."""
    with store.create(stem, ".json") as draft:
        draft.path.write_bytes(encode({"version": VERSION, "items": items}))
    return draft.name


def load_list(store: Store, name: str) -> list[Record]:
    items: list[Record] = json.loads(store.fetch_verified(name).read_bytes())["items"]
    return items


def load_parts(store: Store, documents: DocumentsRecord) -> list[Part]:
    return cast(list[Part], load_list(store, documents["parts"]))


def clear_scratch(store: Store, folder: str) -> None:
    """Once a stage's record stands, the work that led up to it is of no use."""
    store.delete(*store.written(f"{folder}/scratch"))
