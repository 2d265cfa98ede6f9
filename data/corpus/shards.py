"""From a batch's own ids to the vocabulary's rows: the shards, and the validation text."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...infra.records import Record
from ...infra.running.runner import Task
from ...infra.storage.store import Store
from ..artifacts import Ids, load_table, map_ids, save_ids, save_table
from ..text.normaliser import Normaliser
from ..text.pieces import Pieces
from .prepared import PADDING, UNKNOWN
from .ragged import Ragged
from .tokenising import Tokens, rows_of, tokenise

IDS_AT_ONCE = 1 << 16


def write_shard(
    task: Task, folder: str, name: str, counted: Record, normaliser: Normaliser, dictionary: Record
) -> Record:
    store = task.store
    forms = load_table(store, counted["forms"], ["id", "key", "count"])
    tokens = Tokens(map_ids(store, counted["chunks"]), map_ids(store, counted["spelling"]), forms)
    ids, counts = _encode(store, tokens, normaliser, dictionary)
    return {
        "name": save_ids(store, f"{folder}/{name}", ids),
        "length": len(ids),
        "sentences": len(ids) - int(counts.sum()) - 1,
        "counts": save_table(store, f"{folder}/scratch/{name}-counts", pa.table({"count": counts})),
    }


def write_validation(
    task: Task,
    folder: str,
    held: Sequence[tuple[str, bool, bool]],
    normaliser: Normaliser,
    dictionary: Record,
) -> Record:
    """`held` has each batch's held-out text, and whether that is already tokenised, and segmented."""
    store, stretches, total = task.store, [np.array([PADDING], np.int32)], 0
    for tokenised, segmented in sorted({each[1:] for each in held}):
        tables = [load_table(store, each[0]) for each in held if each[1:] == (tokenised, segmented)]
        lines = [chunk for table in tables for chunk in table["text"].chunks]
        tokens = tokenise(lines, normaliser, tokenised=tokenised, segmented=segmented)
        stretches.append(_encode(store, tokens, normaliser, dictionary)[0][1:])
        total += int(tokens.forms["count"].to_numpy().sum())
    return {"name": save_ids(store, f"{folder}/validation", np.concatenate(stretches)), "tokens": total}


def _encode(
    store: Store, tokens: Tokens, normaliser: Normaliser, dictionary: Record
) -> tuple[Ids, np.ndarray]:
    """The rows, and how often each occurs."""
    forms, size = tokens.forms, dictionary["sizes"][-1]
    numbers, counts = forms["id"].to_numpy(), np.zeros(len(forms) + 1)
    counts[numbers] = forms["count"].to_numpy()
    if dictionary["pieces"]:
        pieces = Pieces(store.fetch_verified(dictionary["pieces"]).read_bytes())
        spelling = Ragged.of([[PADDING], *pieces.rows_of_each(forms.sort_by("id")["key"].to_pylist())])
        ids = tokens.ids(normaliser)
        blocks = np.array_split(ids, len(ids) // IDS_AT_ONCE + 1)
        return np.concatenate([spelling.expand(block) for block in blocks]), spelling.spread(counts, size)
    words = load_table(store, dictionary["words"])["word"]
    rows = np.full(len(counts), PADDING, np.int32)
    rows[numbers] = rows_of(forms["key"], words, UNKNOWN)
    return tokens.ids(normaliser, rows), np.bincount(rows, counts, size)
