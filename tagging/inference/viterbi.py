"""The best valid tag sequences of many sentences at once.

It is plain numpy, since numba would double a tagger's memory and start-up time. Each step works on all
sentences that are that long, and keeps only the best scores; the choices are worked out on the way back.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ..features.codes import Indices
from ..schemes import is_span_tagging
from .passages import time_major

Scores = NDArray[np.float32]


def allowed_transitions(tags: Sequence[str]) -> NDArray[np.bool_]:
    """Mark which tag may follow which. The last row and column stand for a sentence's ends."""
    if not is_span_tagging(tags):
        return np.ones((len(tags) + 1, len(tags) + 1), bool)
    leaves_open = np.array([tag[1:] if tag[0] in "BI" else "" for tag in [*tags, "O"]])
    continues = np.array([tag[1:] if tag[0] in "IE" else "" for tag in [*tags, "O"]])
    allowed: NDArray[np.bool_] = leaves_open[:, None] == continues
    return allowed


class Viterbi:
    def __init__(self, tags: Sequence[str], transitions: Scores) -> None:
        allowed = allowed_transitions(tags)
        moves = np.where(allowed, transitions, -np.inf).astype(np.float32)
        self.first, self.last = moves[-1, :-1], moves[:-1, -1]
        self.out_of, self.into = moves[:-1, :-1].copy(), moves[:-1, :-1].T.copy()
        # A tag that could start a sentence may follow any that could end one. The others continue a span,
        # and so follow one of two.
        closing, opening = np.flatnonzero(allowed[:-1, -1]), np.flatnonzero(allowed[-1, :-1])
        self.inner = np.flatnonzero(~allowed[-1, :-1])
        self.sources = np.argsort(-self.into[self.inner], axis=1)[:, :2].T
        self.within = self.into[self.inner, self.sources]
        self.unless_open = np.where(allowed[:-1, -1], 0, -np.inf).astype(np.float32)
        # The most that each closing tag can gain on each other one by its next move.
        between, self.gains = moves[np.ix_(closing, opening)], np.full_like(self.into, -np.inf)
        for tag, its_moves in zip(closing, between, strict=True):
            self.gains[tag, closing] = (between - its_moves).max(axis=1)
        np.fill_diagonal(self.gains, -np.inf)

    def paths(self, scores: Scores, lengths: Indices) -> Indices:
        """Choose a tag for each row of `scores`, which are the tokens of sentences end to end."""
        order, sizes = time_major(lengths)
        table, tags = scores.take(order, axis=0), np.empty(len(order), np.int64)
        steps = [slice(stop - size, stop) for size, stop in zip(sizes, accumulate(sizes), strict=True)]
        table[steps[0]] += self.first
        for before, step, size in zip(steps, steps[1:], sizes[1:], strict=False):
            table[step] += self._best_arrivals(table[before][:size])
        following = tags[:0]
        for step in reversed(steps):
            totals = table[step]
            totals[: len(following)] += self.into.take(following, axis=0)
            totals[len(following) :] += self.last
            following = totals.argmax(axis=1, out=tags[step])
        found = np.empty_like(tags)
        found[order] = tags
        return found

    def _best_arrivals(self, before: Scores) -> Scores:
        count = before.shape[1]
        leaders = (before + self.unless_open if len(self.inner) else before).argmax(axis=1)
        tops = before[np.arange(len(before)), leaders][:, None]
        best: Scores = self.out_of.take(leaders, axis=0) + tops
        # Try only the few tags that could overtake the leader: trying all halves a role tagger's speed.
        if len(rivals := np.flatnonzero(before + self.gains.take(leaders, axis=0) > tops)):
            tags = rivals % count
            offers = self.out_of.take(tags, axis=0) + before.take(rivals)[:, None]
            np.maximum.at(best.ravel(), ((rivals - tags)[:, None] + np.arange(count)).ravel(), offers.ravel())
        if len(self.inner):
            best[:, self.inner] = (before.take(self.sources, axis=1) + self.within).max(axis=1)
        return best
