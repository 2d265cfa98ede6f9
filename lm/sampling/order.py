"""The order in which a training reads the corpus.

Shards are cut into spans of a few sentences, and the spans are shuffled within pools of shards, so that a
node needs only a pool at hand. A pass reads every span once, or as often as its source's weight says. A
block is the next run of spans in that endless order: its place alone decides its text.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...data.artifacts import Ids
from ...data.corpus.prepared import PADDING, UNKNOWN, Corpus
from ...infra.jit import compiled
from ...infra.threads import in_parts

SPAN = 2048  # ids
SNAP = 256  # how far a span's end moves to meet the end of a sentence
SHARDS_IN_POOL = 16
FETCHERS = 8  # threads that download and verify shards


class ReadingOrder:
    def __init__(self, corpus: Corpus, seed: int, *, fetch_ahead: bool = False, threads: int = 1) -> None:
        """With `fetch_ahead`, the next pool is fetched while this one is read, which on a GPU is a second."""
        self.corpus, self.seed, self.fetch_ahead, self.threads = corpus, seed, fetch_ahead, threads
        order = np.random.default_rng([seed, 0]).permutation(len(corpus.shards))
        self.shards = [corpus.shards[index] for index in order]
        self.spans = np.array([-(-shard.length // SPAN) for shard in self.shards])
        self.reads = np.ceil(self.spans * [shard.weight for shard in self.shards]).astype(np.int64)
        self.ends = np.cumsum(self.reads)
        self.pools = np.array(
            [part[-1] for part in np.array_split(self.ends, -(-len(order) // SHARDS_IN_POOL))]
        )
        self._shuffled = (-1, np.zeros(0, np.int64))
        self._fetcher = ThreadPoolExecutor(FETCHERS)
        self._mapped: dict[int, Future[Ids]] = {}

    def block(self, first: int, spans: int, size: int | None = None) -> Ids:
        """The ids of spans from the `first` on, laid out like a shard, in a dictionary of `size` rows."""
        passes, places = np.divmod(np.arange(first, first + spans), self.ends[-1])
        reads = np.concatenate(list(self._shuffle(places)))
        shards = np.searchsorted(self.ends, reads, side="right")
        within = reads - self.ends[shards] + self.reads[shards]
        # A source that is read in part gives its next part to the next pass.
        starts = (passes * self.reads[shards] + within) % self.spans[shards] * SPAN
        self._keep_at_hand(shards)
        size = size or self.corpus.sizes[-1]
        respelt = size < self.corpus.sizes[-1] and self.corpus.pieces_model
        ids = self._copy(shards, starts, self.corpus.sizes[-1] if respelt else size)
        return self.corpus.restrict(ids, size) if respelt else ids

    def _copy(self, shards: NDArray[np.int64], starts: NDArray[np.int64], rows: int) -> Ids:
        """Join the spans, a shard at a time. Threads find their edges, and then copy them."""
        order = np.argsort(shards, kind="stable")
        shards, edges = shards[order], starts[order, None] + np.array([0, SPAN])

        def on_spans(function: Callable[[Ids, slice], object]) -> None:
            def part(start: int, stop: int) -> None:
                cuts = [start, *(start + 1 + np.flatnonzero(np.diff(shards[start:stop]))), stop]
                for first, last in pairwise(cuts):
                    function(self._mapped[int(shards[first])].result(), slice(first, last))

            in_parts(self.threads, len(shards), part, least=64)

        on_spans(lambda tokens, own: _snap(tokens, edges[own].reshape(-1)))
        places = np.cumsum(np.append(1, edges[:, 1] - edges[:, 0] + 1))
        ids = np.empty(places[-1], np.int32)
        ids[0] = PADDING
        on_spans(lambda tokens, own: _copy_spans(tokens, edges[own], places[own], rows, ids))
        return ids

    def _keep_at_hand(self, shards: NDArray[np.int64]) -> None:
        """Start fetching the pools of these shards, and let the other pools go."""
        pool_of = np.searchsorted(self.pools, self.ends)
        pools = list(dict.fromkeys(pool_of[shards].tolist()))
        pools += [(pools[-1] + 1) % len(self.pools)] * self.fetch_ahead
        self._mapped = {
            shard: self._mapped.get(shard) or self._fetcher.submit(self.corpus.tokens, self.shards[shard])
            for pool in dict.fromkeys(pools)
            for shard in np.flatnonzero(pool_of == pool).tolist()
        }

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
def _snap(tokens: Ids, places: NDArray[np.int64]) -> None:
    """Move each place to the end of its sentence, if that is near."""
    for index, place in enumerate(places):
        places[index] = min(place, len(tokens))
        for later in range(place, min(place + SNAP, len(tokens))):
            if tokens[later] == PADDING:
                places[index] = later
                break


@compiled
def _copy_spans(
    tokens: Ids, edges: NDArray[np.int64], places: NDArray[np.int64], rows: int, ids: Ids
) -> None:
    """Copy each span to its place in `ids`, with the words beyond `rows` as UNKNOWN, and PADDING after it."""
    limit = np.int32(rows)
    for span in range(len(edges)):
        source, target = tokens[edges[span, 0] : edges[span, 1]], ids[places[span] :]
        for index in range(len(source)):
            target[index] = source[index] if source[index] < limit else UNKNOWN
        target[len(source)] = PADDING
