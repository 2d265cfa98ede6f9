"""The best valid tag sequences of many sentences at once.

It is plain numpy, since numba would double a tagger's memory and start-up time. Each step works on all
sentences that are that long, and keeps only the best scores; the choices are worked out on the way back.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .codes import Indices
from .layout import time_major
from .schemes import is_span_tagging

Scores = NDArray[np.float32]


def allowed_transitions(tags: Sequence[str]) -> NDArray[np.bool_]:
    """Whether each tag may be followed by each. The last row and column stand for a sentence's ends."""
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
        self.first, self.last, self.into = moves[-1, :-1, None], moves[:-1, -1], moves[:-1, :-1].T.copy()
        # A tag that could start a sentence may follow any that could end one. The others continue a span,
        # and so follow one of two.
        self.closing, self.opening = np.flatnonzero(allowed[:-1, -1]), np.flatnonzero(allowed[-1, :-1])
        self.between = moves[np.ix_(self.closing, self.opening)][:, :, None]
        self.inner = np.flatnonzero(~allowed[-1, :-1])
        self.sources = np.argsort(-self.into[self.inner], axis=1)[:, :2].T
        self.within = self.into[self.inner, self.sources][:, :, None]

    def paths(self, scores: Scores, lengths: Indices) -> Indices:
        """A tag for each row of `scores`, which are the tokens of sentences end to end."""
        order, sizes = time_major(lengths)
        steps = np.split(order, np.cumsum(sizes[:-1]))
        bests: list[Scores] = []  # tags, sentences
        for tokens in steps:
            best = np.ascontiguousarray(scores.take(tokens, axis=0).T)
            if bests:
                before = bests[-1][:, : len(tokens)]
                best[self.opening] += (before[self.closing, None] + self.between).max(axis=0)
                if len(self.inner):
                    best[self.inner] += (before[self.sources] + self.within).max(axis=0)
            else:
                best += self.first
            bests.append(best)
        found, tags = np.empty(len(order), np.int64), np.zeros(0, np.int64)
        for tokens, best in zip(reversed(steps), reversed(bests), strict=True):
            totals = best.T.copy()
            totals[: len(tags)] += self.into[tags]
            totals[len(tags) :] += self.last
            found[tokens] = tags = totals.argmax(axis=1)
        return found
