"""64-bit codes for many strings and their parts at once, and tables keyed by them.

Features are looked up by code, so that no Python runs for each affix and no model keeps strings.
Stored models depend on these codes: they must never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint64]
Indices = NDArray[np.int64]

BASE = 0x9E3779B97F4A7C15
INVERSE = pow(BASE, -1, 2**64)
JOINER = np.uint64(0xD6E8FEB86659FD93)


class Strings:
    """Strings end to end. A code is a polynomial in the letters, so a running sum gives any slice's."""

    def __init__(self, letters: NDArray[np.uint32], lengths: Indices) -> None:
        self.letters, self.lengths = letters, lengths
        self.stops = np.cumsum(lengths)
        self.starts = self.stops - lengths

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        letters = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), np.uint32)
        return cls(letters, np.fromiter(map(len, strings), np.int64, len(strings)))

    @cached_property
    def whole(self) -> Codes:
        return self._slice(self.starts, self.stops)

    def prefix(self, size: int) -> Codes:
        return self._slice(self.starts, np.minimum(self.starts + size, self.stops))

    def suffix(self, size: int) -> Codes:
        return self._slice(np.maximum(self.stops - size, self.starts), self.stops)

    def count(self, marked: NDArray[np.bool_]) -> Indices:
        """Count the marked letters of each string."""
        sums = np.concatenate([[0], np.cumsum(marked)])
        counts: Indices = sums[self.stops] - sums[self.starts]
        return counts

    def _slice(self, starts: Indices, stops: Indices) -> Codes:
        sums, inverses = self._sums
        codes: Codes = (sums[stops] - sums[starts]) * inverses[starts]
        return codes

    @cached_property
    def _sums(self) -> tuple[Codes, Codes]:
        powers, inverses = (
            np.cumprod(np.full(len(self.letters) + 1, base, np.uint64)) for base in (BASE, INVERSE)
        )
        sums = np.zeros(len(powers), np.uint64)
        np.cumsum(self.letters * powers[1:], out=sums[1:])
        return sums, inverses.astype(np.uint64, copy=False)


def joined(firsts: Codes, seconds: Codes) -> Codes:
    """Combine codes into codes for pairs, and so for sequences."""
    return (firsts ^ (firsts >> np.uint64(29))) * JOINER + seconds


@dataclass(frozen=True)
class CodeTable:
    codes: Codes  # sorted
    values: NDArray[np.uint32]

    @classmethod
    def of(cls, codes: Codes, values: np.ndarray) -> Self:
        """Of equal codes, the first stands."""
        distinct, firsts = np.unique(codes, return_index=True)
        return cls(distinct, values[firsts].astype(np.uint32))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, codes: Codes) -> NDArray[np.uint32]:
        """Each code's value, or 0."""
        if not len(self):
            return np.zeros(len(codes), np.uint32)
        places = np.minimum(np.searchsorted(self.codes, codes), len(self) - 1)
        return np.where(self.codes[places] == codes, self.values[places], np.uint32(0))
