"""The order in which a lineage reads the corpus.

Shards are cut into spans of a few sentences, and the spans are shuffled within pools of shards, so that a
node needs only a pool at hand. A pass reads every span once, or as often as its source's weight says. A
block is the next run of spans in that endless order: its number alone decides its text.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..data.compiling import compiled
from ..data.corpus import PADDING, Corpus
from ..data.files import Ids

SPAN = 2048  # ids
SNAP = 256  # how far a span's end moves to meet the end of a sentence
SHARDS_IN_POOL = 16


class ReadingOrder:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.corpus, self.seed = corpus, seed
        order = np.random.default_rng([seed, 0]).permutation(len(corpus.shards))
        self.shards = [corpus.shards[index] for index in order]
        self.spans = np.array([-(-shard.length // SPAN) for shard in self.shards])
        self.reads = np.ceil(self.spans * [shard.weight for shard in self.shards]).astype(np.int64)
        self.ends = np.cumsum(self.reads)
        self.pools = np.array(
            [part[-1] for part in np.array_split(self.ends, -(-len(order) // SHARDS_IN_POOL))]
        )
        self._shuffled = (-1, np.zeros(0, np.int64))
        self._mapped: dict[int, Ids] = {}

    def block(self, number: int, spans: int, offset: float = 0.0) -> Ids:
        """A block's ids, laid out like a shard. `offset` starts the order that far into a pass."""
        first = int(offset * self.ends[-1]) + number * spans
        passes, places = np.divmod(np.arange(first, first + spans), self.ends[-1])
        reads = np.concatenate(list(self._shuffle(places)))
        shards = np.searchsorted(self.ends, reads, side="right")
        within = reads - self.ends[shards] + self.reads[shards]
        # A source that is read in part gives its next part to the next pass.
        starts = (passes * self.reads[shards] + within) % self.spans[shards] * SPAN
        self._mapped = {shard: self._tokens(shard) for shard in np.unique(shards).tolist()}
        ids, filled = np.empty(spans * (SPAN + SNAP + 1) + 1, np.int32), 1
        ids[0] = PADDING
        for shard, tokens in self._mapped.items():
            filled = _copy_spans(tokens, starts[shards == shard], ids, filled)
        return ids[:filled]

    def _tokens(self, shard: int) -> Ids:
        return self._mapped[shard] if shard in self._mapped else self.corpus.tokens(self.shards[shard])

    def _shuffle(self, places: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
        pools = np.searchsorted(self.pools, places, side="right")
        for run in np.split(np.arange(len(places)), np.flatnonzero(np.diff(pools)) + 1):
            pool = int(pools[run[0]])
            start = self.pools[pool - 1] if pool else 0
            if self._shuffled[0] != pool:
                random = np.random.default_rng([self.seed, 1, pool])
                self._shuffled = pool, start + random.permutation(self.pools[pool] - start)
            yield self._shuffled[1][places[run] - start]


@compiled
def _snap(tokens: Ids, place: int) -> int:
    for later in range(place, min(place + SNAP, len(tokens))):
        if tokens[later] == PADDING:
            return later
    return min(place, len(tokens))


@compiled
def _copy_spans(tokens: Ids, starts: NDArray[np.int64], ids: Ids, filled: int) -> int:
    for start in starts:
        source, target = tokens[_snap(tokens, start) : _snap(tokens, start + SPAN)], ids[filled:]
        for index in range(len(source)):
            target[index] = source[index]
        target[len(source)] = PADDING
        filled += len(source) + 1
    return filled
