"""A prepared corpus, as training reads it: one vocabulary, and shards of its row numbers.

Each stage of the curriculum is a prefix of the vocabulary, so the shards serve them all: `restrict`
maps the ids beyond a stage into it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...infra.storage.store import Store
from ..artifacts import Ids, load_table, map_ids
from ..records import as_corpus
from ..text.normaliser import Normaliser
from ..text.pieces import Pieces
from .privacy import MENTIONS_IN_A_DOCUMENT, shareable
from .ragged import Ragged

PADDING = 0
UNKNOWN = 1


@dataclass(frozen=True)
class Shard:
    name: str
    length: int
    """In ids, padding included."""
    weight: float = 1.0


class Corpus:
    def __init__(self, store: Store, stored: Mapping[str, Any]) -> None:
        self.store, self.record = store, dict(stored)
        self._files = record = as_corpus(stored)
        self.fingerprint = record["fingerprint"]
        self.normaliser = Normaliser.from_record(record["normaliser"])
        # Rows in each stage, PADDING and UNKNOWN included.
        self.sizes: tuple[int, ...] = tuple(record["sizes"])
        self.shards = [Shard(**shard) for shard in record["shards"]]
        self._spellings: dict[int, Ragged] = {}

    @cached_property
    def words(self) -> list[str]:
        words: list[str] = load_table(self.store, self._files["dictionary"], ["word"])["word"].to_pylist()
        return words

    @cached_property
    def pieces_model(self) -> bytes | None:
        """The sentencepiece model, if the rows are pieces. `Pieces` reads it."""
        name = self._files["pieces"]
        return self.store.fetch_verified(name).read_bytes() if name else None

    def tokens(self, shard: Shard) -> Ids:
        """A shard's ids, read-only, with one PADDING between sentences and at both ends."""
        return map_ids(self.store, shard.name)

    def validation(self) -> Ids:
        """The held-out text, laid out like a shard."""
        return map_ids(self.store, self._files["validation"])

    def restrict(self, ids: Ids, size: int) -> Ids:
        """A new array in which the ids beyond a stage are UNKNOWN, or smaller pieces."""
        if size >= self.sizes[-1]:
            return np.array(ids)
        if self.pieces_model:
            return self._spelling(size).expand(ids)
        return ids - (ids >= size) * (ids - np.int32(UNKNOWN))  # np.where would branch, unpredictably

    def counts(self, size: int) -> NDArray[np.float64]:
        """How often training sees each row at a stage, with source weights applied. PADDING has 0."""
        counts = load_table(self.store, self._files["dictionary"], ["count"])["count"].to_numpy()
        if self.pieces_model:
            return self._spelling(size).spread(counts, size)
        restricted: NDArray[np.float64] = counts[:size].copy()
        restricted[UNKNOWN] += counts[size:].sum()
        return restricted

    def surface_forms(self) -> Iterator[tuple[str, int, int]]:
        """Each spelling that may be exported: itself, its row, its count. Commonest first."""
        forms = load_table(self.store, self._files["surfaces"])
        if "recipe" not in self.record:  # the first releases kept every spelling, and counted no documents
            forms = shareable(forms, forms["count"].to_numpy() // MENTIONS_IN_A_DOCUMENT)
        for batch in forms.to_batches(65_536):
            yield from zip(*(batch[name].to_pylist() for name in ("surface", "row", "count")), strict=True)

    def _spelling(self, size: int) -> Ragged:
        if size not in self._spellings:
            pieces = Pieces(self.pieces_model or b"")
            self._spellings[size] = Ragged.of([pieces.within(row, size) for row in range(self.sizes[-1])])
        return self._spellings[size]
