"""Counting, in two steps that never hold the corpus or all of its words.

`count` tokenises a batch of parts, once and for all, and writes its chunks and a table of its surface
forms, bucketed by key. `merge` sums some of the buckets over all batches and keeps the likely words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...infra.records import Record
from ...infra.running.runner import Task
from ..artifacts import load_table, save_ids, save_table
from ..records import Part, SourceRecord
from ..text.normaliser import Normaliser
from .held_out import split_texts
from .privacy import shareable
from .tokenising import string_buffers, tokenise

BATCH_BYTES = 42 << 20
BUCKETS = 32
ROWS_PER_MERGE = 400_000
LONGEST_WORD = 100  # characters


@dataclass(frozen=True)
class ShardText:
    """Consecutive parts that are treated alike. It becomes one shard."""

    parts: dict[int, Part]
    """By their numbers."""
    weight: float
    tokenised: bool
    segmented: bool
    additions: tuple[bool, ...]
    """For each stage of additions, whether this text belongs to its source."""

    @property
    def bytes(self) -> int:
        return sum(part["bytes"] for part in self.parts.values())


def batches(
    parts: list[Part],
    sources: list[SourceRecord],
    segmented: Sequence[int],
    additions: Sequence[Sequence[int]],
) -> Iterator[ShardText]:
    def treatment(number: int) -> tuple[float, bool, bool, tuple[bool, ...]]:
        part = parts[number]
        source = sources[part["source"]]
        added = tuple(part["source"] in chosen for chosen in additions)
        return source["weight"], source["tokenised"], part["source"] in segmented, added

    for alike, group in groupby(range(len(parts)), treatment):
        run = list(group)
        sizes = np.array([parts[number]["bytes"] + 1 for number in run])
        count = -(-sizes.sum() // BATCH_BYTES)
        count += count % 2 if count > 1 else 0  # an odd one would leave one of two workers idle
        places = (np.cumsum(sizes) - sizes / 2) * count // sizes.sum()  # batches of nearly one size
        for place in np.unique(places):
            yield ShardText({run[at]: parts[run[at]] for at in np.flatnonzero(places == place)}, *alike)


def count(task: Task, stem: str, batch: ShardText, held_out: str, normaliser: Normaliser) -> Record:
    held: list[bytes] = []
    training = split_texts(task.store, batch.parts, held_out, held)
    tokens = tokenise(training, normaliser, tokenised=batch.tokenised, segmented=batch.segmented)
    buckets = _buckets(tokens.forms["key"].combine_chunks())
    forms = tokens.forms.take(np.argsort(buckets, kind="stable"))
    sizes = np.bincount(buckets, minlength=BUCKETS)
    groups = [forms.slice(end - size, size) for end, size in zip(np.cumsum(sizes), sizes, strict=True)]
    return {
        "chunks": save_ids(task.store, stem, tokens.chunks),
        "spelling": save_ids(task.store, f"{stem}-spelling", tokens.spelling),
        "forms": save_table(task.store, stem, *groups, compression="none"),
        "held": save_table(task.store, f"{stem}-held", pa.table({"text": pa.array(held, pa.binary())})),
        "rows": len(forms),
        "tokens": int(forms["count"].to_numpy().sum()),
    }


def _buckets(keys: pa.LargeStringArray) -> np.ndarray:
    """A cheap hash, from each key's length and two of its bytes."""
    offsets, data = string_buffers(keys)
    lengths = np.diff(offsets)
    mixed = data[offsets[1:] - 1] + 7 * data[offsets[:-1] + lengths // 2] + 3 * lengths
    buckets: np.ndarray = (mixed % BUCKETS).astype(np.uint8)
    return buckets


def bucket_shares(rows: int) -> list[range]:
    shares = min(1 << (rows // ROWS_PER_MERGE).bit_length(), BUCKETS)
    return [range(start, start + BUCKETS // shares) for start in range(0, BUCKETS, BUCKETS // shares)]


@dataclass(frozen=True)
class Wanted:
    """Which keys a merge passes on."""

    most: int
    min_count: int
    whole_words: bool
    listed: str
    """A table of the keys that are wanted whatever their count."""


def merge(
    task: Task,
    stem: str,
    counted: Sequence[tuple[str, float, Sequence[bool]]],
    buckets: range,
    wanted: Wanted,
) -> Record:
    """`counted` has each batch's forms, its weight, and the stages of additions that it belongs to."""
    tables: list[pa.Table] = []
    for name, weight, additions in counted:
        table = load_table(task.store, name, ["surface", "key", "documents", "count"], buckets)
        counts = table["count"].to_numpy()
        table = table.append_column("weighted", [counts * weight])
        for stage, belongs in enumerate(additions):
            table = table.append_column(f"addition {stage}", [counts * belongs])
        tables.append(table)
        if sum(map(len, tables[1:])) > max(len(tables[0]), ROWS_PER_MERGE):
            tables = [_summed(pa.concat_tables(tables), "surface")[0]]
    forms = _summed(pa.concat_tables(tables), "surface")[0] if tables[1:] else tables[0]
    keys, key_of_form = _summed(forms.drop_columns(["surface", "documents"]), "key")
    eligible = is_eligible(keys, wanted.min_count) if wanted.whole_words else True
    listed = load_table(task.store, wanted.listed)["key"]
    kept = pc.is_in(keys["key"], listed).to_numpy()
    for column in keys.column_names[2:]:
        kept = kept | is_commonest(keys[column].to_numpy() * eligible, wanted.most)
    forms = shareable(
        forms.select(["surface", "key", "count"]), forms["documents"].to_numpy() * kept[key_of_form]
    )
    return {
        "keys": save_table(task.store, f"{stem}-keys", keys.filter(kept)),
        "forms": save_table(task.store, f"{stem}-forms", forms),
        "distinct": len(keys),
    }


def _summed(table: pa.Table, by: str) -> tuple[pa.Table, np.ndarray]:
    """A row for each value of a column, with the numbers summed, and where each old row went.

    Four times as fast as `group_by`, which would add a fifteenth to the whole stage.
    """
    encoded = table[by].combine_chunks().dictionary_encode()
    groups, size = encoded.indices.to_numpy(), len(encoded.dictionary)
    examples = np.empty(size, np.int64)
    examples[groups] = np.arange(len(groups))

    def reduced(column: pa.ChunkedArray) -> pa.Array:
        if pa.types.is_large_string(column.type):
            return column.take(examples)
        return pa.array(np.bincount(groups, column.to_numpy(), size)).cast(column.type)

    columns = {
        name: encoded.dictionary if name == by else reduced(table[name]) for name in table.column_names
    }
    return pa.table(columns), groups


def is_eligible(keys: pa.Table, min_count: int) -> np.ndarray:
    short = pc.utf8_length(keys["key"]).to_numpy() <= LONGEST_WORD
    marks: np.ndarray = short & (keys["count"].to_numpy() >= min_count)
    return marks


def is_commonest(counts: np.ndarray, most: int) -> np.ndarray:
    """Marks the highest counts above 0. Those tied at the edge are all kept."""
    least = np.partition(counts, -most)[-most] if len(counts) > most else 0
    return (counts >= least) & (counts > 0)
