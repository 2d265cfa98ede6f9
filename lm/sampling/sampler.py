"""From a block of ids to batches of windows and their negatives.

Every draw is a hash of a key and a counter, so any batch can be made again without those before it.
`gpu/sampler.py` makes the same draws on a GPU.
"""

from dataclasses import dataclass
from math import gcd

import numpy as np
from numpy.typing import NDArray

from ...data.artifacts import Ids
from ...data.corpus.prepared import PADDING, UNKNOWN
from ...infra.errors import InputError
from ...infra.jit import compiled
from ...infra.threads import in_parts

GOLDEN = (5**0.5 - 1) / 2
ALL = slice(None)
WINDOWS_AT_ONCE = 1024
CERTAIN = 2**31  # a probability of 1, as a threshold for 31 random bits


def keep_probabilities(counts: NDArray[np.float64], subsample: float) -> NDArray[np.float64]:
    """For each row, the chance that an occurrence becomes a centre. Context words are never dropped."""
    keep = np.ones(len(counts))
    if subsample:
        keep = np.minimum(keep, np.sqrt(subsample * counts.sum() / np.maximum(counts, 1e-9)))
    keep[[PADDING, UNKNOWN]] = 0
    return keep


@dataclass(frozen=True)
class Distribution:
    """How centres and negatives are drawn from one dictionary."""

    keep: NDArray[np.uint32]
    alias: NDArray[np.uint32]  # Walker's table: rows of [threshold, other row]

    @staticmethod
    def of(counts: NDArray[np.float64], subsample: float, noise_power: float) -> "Distribution":
        # A word that this corpus lacks is no negative: nothing would ever pull it back.
        noise = counts**noise_power * (counts > 0)
        noise[[PADDING, UNKNOWN]] = 0
        if np.count_nonzero(noise) < 2:
            raise InputError(
                f"The text uses fewer than two of the dictionary's first {len(counts) - 2} words, so "
                "there is nothing to rank. Add text, or check dictionary.word_list and dictionary.sizes."
            )
        keep = np.ceil(keep_probabilities(counts, subsample) * CERTAIN).astype(np.uint32)
        alias = np.zeros((len(noise), 2), np.uint32)
        scaled = noise * (len(noise) / noise.sum())
        _fill_alias_table(scaled, np.argsort(scaled, kind="stable"), alias)
        return Distribution(keep, alias)


def hash_keys(key: list[int]) -> NDArray[np.uint64]:
    """A block's key for subsampling, and its key for negatives."""
    return np.asarray(np.random.SeedSequence(key).generate_state(2, np.uint64), np.uint64)


def scattering_stride(centres: int) -> int:
    """Steps of the golden ratio visit every centre once, and spread each batch over the whole block."""
    stride = int(centres * GOLDEN)
    while gcd(stride, centres) > 1:
        stride += 1
    return stride


class WindowSampler:
    """The centres that subsampling kept in some text, in a scattered order."""

    def __init__(
        self, ids: Ids, distribution: Distribution, key: list[int], *, scatter: bool = True, threads: int = 1
    ) -> None:
        self.ids, self.distribution, self.threads = ids, distribution, threads
        keep_key, self.noise_key = hash_keys(key)
        found, kept = np.empty(len(ids), np.int32), dict[int, int]()

        def choose(start: int, stop: int) -> None:
            kept[start] = _keep_centres(
                ids[start:stop], start, distribution.keep, keep_key, found[start:stop]
            )

        in_parts(threads, len(ids), choose)
        self.centres = _joined(threads, [found[start : start + kept[start]] for start in sorted(kept)])
        self.stride = scattering_stride(len(self.centres)) if scatter else 1

    def batches(self, batch: int) -> int:
        """The last batch is filled up from the first."""
        return -(-len(self.centres) // batch)

    def windows(self, first: int, count: int, batch: int, width: int, share: slice = ALL) -> Ids:
        """The windows of `count` batches, or a `share` of each batch's."""
        taken = range(batch)[share]
        windows = np.empty((count, len(taken), width), np.int32)

        def fill(start: int, stop: int) -> None:
            _fill_windows(
                self.ids, self.centres, first * batch + taken.start, batch, self.stride, windows, start, stop
            )

        in_parts(self.threads, count * len(taken), fill)
        return windows

    def negatives(self, first: int, count: int, groups: int, each: int) -> Ids:
        negatives, before = np.empty(count * groups * each, np.int32), first * groups * each

        def fill(start: int, stop: int) -> None:
            _fill_negatives(self.distribution.alias, self.noise_key, before + start, negatives[start:stop])

        in_parts(self.threads, len(negatives), fill)
        return negatives.reshape(count, groups, each)


def _joined(threads: int, parts: list[Ids]) -> Ids:
    if len(parts) == 1:
        return parts[0]
    ends = np.cumsum([0, *map(len, parts)])
    whole = np.empty(ends[-1], np.int32)
    in_parts(threads, len(parts), lambda at, _: np.copyto(whole[ends[at] : ends[at + 1]], parts[at]), least=1)
    return whole


@compiled
def _hash(key: np.uint64, counter: int) -> np.uint64:
    """SplitMix64."""
    bits = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def _keep_centres(ids: Ids, first: int, keep: NDArray[np.uint32], key: np.uint64, centres: Ids) -> int:
    kept = 0
    for place in range(len(ids)):
        centres[np.uint64(kept)] = first + place
        kept += int(_hash(key, first + place) >> np.uint64(33) < keep[np.uint32(ids[place])])
    return kept


@compiled
def _fill_windows(
    ids: Ids, centres: Ids, first: int, batch: int, stride: int, batches: Ids, start: int, stop: int
) -> None:
    """Fill windows `start` to `stop` of `batches`, which begin at `first` in the scattered order."""
    size, half, last = batches.shape[1], batches.shape[2] // 2, len(ids) - 1
    while start < stop:
        step, row = divmod(start, size)
        windows = batches[step, row : row + min(stop - start, WINDOWS_AT_ONCE)]
        index = (first + step * batch + row) % len(centres) * stride % len(centres)
        # Short loops with nothing else in them, so that their reads from all over the block overlap.
        for row in range(len(windows)):
            windows[row, 0] = centres[np.uint64(index)]
            index += stride
            index -= len(centres) * (index >= len(centres))
        for row in range(len(windows)):
            windows[row, half] = ids[np.uint32(windows[row, 0])]
        for row in range(len(windows)):
            centre = windows[row, 0]
            left = right = windows[row, half]
            # PADDING is 0, so multiplying carries it on to the window's edge without a branch.
            for away in range(1, half + 1):
                left = windows[row, half - away] = ids[np.uint64(max(centre - away, 0))] * (left != PADDING)
                right = windows[row, half + away] = ids[np.uint64(min(centre + away, last))] * (
                    right != PADDING
                )
        start += len(windows)


@compiled
def _fill_negatives(alias: NDArray[np.uint32], key: np.uint64, first: int, negatives: Ids) -> None:
    for index in range(len(negatives)):
        bits = _hash(key, first + index)
        row = (bits >> np.uint64(32)) * np.uint64(len(alias)) >> np.uint64(32)
        stays = bits & np.uint64(CERTAIN - 1) < alias[row, 0]
        negatives[index] = row * np.uint64(stays) + alias[row, 1] * np.uint64(not stays)


@compiled
def _fill_alias_table(
    scaled: NDArray[np.float64], ascending: NDArray[np.int64], alias: NDArray[np.uint32]
) -> None:
    """Top up the smallest row from the largest; once that falls below 1, it is topped up from the next."""
    low, high = 0, len(scaled) - 1
    while low < high:
        if scaled[ascending[high]] < 1:
            small = ascending[high]
            high -= 1
        else:
            small = ascending[low]
            low += 1
        alias[small, 0], alias[small, 1] = min(scaled[small], 1.0) * CERTAIN, ascending[high]
        scaled[ascending[high]] -= 1 - scaled[small]
    alias[ascending[high], 0], alias[ascending[high], 1] = CERTAIN, ascending[high]
