"""Parquet: a `word` column, and a `vector` column of fixed-size lists of float32."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...infra.errors import InputError
from ..arrays import Table
from ..checks import without_odd_keys
from ..layout import VERSION

VALUES_AT_ONCE = 1 << 23


def write_parquet(path: Path, words: Sequence[str], table: Table) -> None:
    vectors = pa.FixedSizeListArray.from_arrays(pa.array(table.ravel()), table.shape[1])
    columns = pa.table({"word": words, "vector": vectors}, metadata={"wordbreed.version": str(VERSION)})
    pq.write_table(columns, path, row_group_size=VALUES_AT_ONCE // table.shape[1], use_dictionary=False)


def read_parquet(path: Path, source: str) -> tuple[list[str], Table]:
    words: list[str] = []
    values, dimensions = bytearray(), 0
    try:
        for batch in pq.ParquetFile(path).iter_batches(16_384, columns=["word", "vector"]):
            lengths = batch["vector"].value_lengths().fill_null(0).to_numpy()
            dimensions = dimensions or int(lengths[0])
            if (wrong := np.flatnonzero(lengths != dimensions)).size:
                raise InputError(
                    f"{source}, row {len(words) + wrong[0] + 1}: {lengths[wrong[0]]} values, but row 1 has "
                    f"{dimensions}. Give every word the same number."
                )
            words += batch["word"].cast(pa.string()).fill_null("").to_pylist()
            values += batch["vector"].flatten().to_numpy(zero_copy_only=False).astype(np.float32).data
    except (pa.ArrowException, OSError, KeyError, AttributeError, ValueError) as error:
        raise InputError(
            f"{source} is cut off, or lacks a `word` column and a `vector` column of lists ({error}). "
            "Copy or export it again."
        ) from error
    table = np.frombuffer(values, np.float32).reshape(-1, dimensions or 1)
    return without_odd_keys(source, words, table)
