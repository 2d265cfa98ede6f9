"""Many short lists in two arrays: what turns ids into other ids, one or several for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from ..artifacts import Ids, Offsets


@dataclass(frozen=True)
class Ragged:
    """List `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: Ids
    offsets: Offsets

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Self:
        offsets = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        return cls(np.fromiter(chain.from_iterable(lists), np.int32, offsets[-1]), offsets)

    def expand(self, ids: Ids) -> Ids:
        """The lists of `ids`, one after another."""
        starts = self.offsets[ids]
        lengths = self.offsets[1:][ids] - starts
        places = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        places += np.arange(len(places))
        expanded: Ids = self.values[places]
        return expanded

    def spread(self, counts: np.ndarray, size: int) -> np.ndarray:
        """How often each value occurs, given how often each list does."""
        return np.bincount(self.values, np.repeat(counts, np.diff(self.offsets)), size)
