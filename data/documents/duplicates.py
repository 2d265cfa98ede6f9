"""Exact duplicates, found from the parts' indexes. Each unit takes one share of the hashes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...infra.records import Record
from ...infra.running.runner import Task
from ...infra.storage.store import Store
from ..artifacts import load_table, save_table
from ..records import Part
from .parts import CONTINUES

ROWS_PER_UNIT = 4_000_000


def find_duplicates(task: Task, stem: str, indexes: Sequence[str], share: int, shares: int) -> Record:
    """Every row with the hash and size of an earlier one. The file has a row group for each part hit."""
    tables = []
    for part, name in enumerate(indexes):
        index = load_table(task.store, name)
        rows = np.flatnonzero(index["hash"].to_numpy() % np.uint64(shares) == share).astype(np.int32)
        places = {"part": np.full(len(rows), part, np.int32), "row": rows}
        tables.append(pa.table({**{key: index[key].take(rows) for key in index.column_names}, **places}))
    table = pa.concat_tables(tables).combine_chunks()
    hashes, sizes = table["hash"].to_numpy(), table["size"].to_numpy()
    order = np.argsort(hashes)  # several times faster than the stable sort, which few rows then need
    twins = np.flatnonzero(np.diff(hashes[order]) == 0)
    order = np.union1d(order[twins], order[twins + 1])
    order = order[np.lexsort((sizes[order], hashes[order]))]  # the first copy stays first
    repeats = (np.diff(hashes[order]) == 0) & (np.diff(sizes[order]) == 0)
    found = table.take(np.sort(order[1:][repeats]))
    parts, starts, counts = np.unique(found["part"].to_numpy(), return_index=True, return_counts=True)
    groups = [found.select(["row"]).slice(start, count) for start, count in zip(starts, counts, strict=True)]
    return {
        "file": save_table(task.store, stem, *groups) if groups else None,
        "parts": parts.tolist(),
        "documents": int(np.count_nonzero(found["piece"].to_numpy() != CONTINUES)),
        "bytes": int(found["size"].to_numpy().sum()),
    }


def kept_rows(store: Store, part: Part) -> NDArray[np.bool_]:
    kept = np.ones(part["rows"], bool)
    for name, group in part["duplicates"]:
        kept[load_table(store, name, groups=range(group, group + 1))["row"].to_numpy()] = False
    return kept
