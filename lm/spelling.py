"""Training the rows of character n-grams beside the words' vectors.

A word's vector is its own row plus its spelling: the sum of its n-grams' rows, over the square root of
their number. Both kinds of row are penalised for their size. The steps train only the whole vector, so no
engine knows of n-grams. A few dozen times a run, a sweep splits the vectors anew: it fits the n-grams' rows
to them, and then decays what is left, each word's own row. The rarer the word, the more it decays, so a
rare word learns from all that are spelt like it.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..data.corpus.prepared import UNKNOWN
from ..data.text.ngrams import Uses, find_uses, lengths_for
from ..infra.jit import compiled
from ..infra.threads import in_parts
from .cpu.simd import LANES, fma, load, prefetch, splat, store
from .model.state import Floats, NgramRows

RIDGE = 2.0  # the penalty on an n-gram's row, against an error of one word
FIRST_FITS = 3
RARE_COUNT = 10  # a word seen this often decays half as fast as the rarest
PREFETCH_AHEAD = 16


class Spelling:
    def __init__(self, words: Sequence[str], ngrams: NgramRows, threads: int) -> None:
        self.ngrams, self.threads = ngrams, threads
        self.uses = _shared_ngrams(tuple(words), ngrams.lengths)
        if not np.array_equal(self.uses.keys, ngrams.keys):
            self.uses = find_uses(_spelt(words), ngrams.lengths, ngrams.keys)
        rows, width = len(ngrams.keys), -(-ngrams.rows.shape[1] // LANES) * LANES
        padded = np.pad(ngrams.rows, ((0, 0), (0, width - ngrams.rows.shape[1])))
        # The columns are fitted apart from each other, so threads take blocks of them.
        self.blocks = np.ascontiguousarray(padded.reshape(rows, width // LANES, LANES).swapaxes(0, 1))

    @staticmethod
    def fitted(
        words: Sequence[str], table: Floats, counts: Floats, trained: NDArray[np.bool_], threads: int
    ) -> "Spelling":
        """Choose a dictionary's n-grams, fit them to its `trained` rows, and spell the other rows."""
        lengths = lengths_for(words)
        uses = _shared_ngrams(tuple(words), lengths)
        rows = np.zeros((len(uses.keys), table.shape[1]), np.float32)
        spelling = Spelling(words, NgramRows(uses.keys, rows, lengths, counts), threads)
        if trained.any():
            padded = np.pad(table, ((0, 0), (0, len(spelling.blocks) * LANES - table.shape[1])))
            padded[~trained] = 0
            spelling._sweep(padded, trained.astype(np.float32), (~trained).astype(np.float32), FIRST_FITS)
            table[~trained] += padded[~trained, : table.shape[1]]
        return spelling

    def rows(self) -> NgramRows:
        blocks, count, _ = self.blocks.shape
        rows = self.blocks.swapaxes(0, 1).reshape(count, blocks * LANES)[:, : self.ngrams.rows.shape[1]]
        return self.ngrams._replace(rows=rows.copy())

    def sweep(self, table: Floats, decay: float, in_text: NDArray[np.bool_]) -> None:
        """Fit the n-grams to a padded table, and decay the own rows of the words that this text has."""
        shares = -np.expm1(np.float32(-decay) / (self.ngrams.counts + RARE_COUNT)) * in_text
        self._sweep(table, np.ones(len(table), np.float32), shares * (self.uses.weights > 0), 1)
        if not in_text[UNKNOWN]:  # nothing else would train it
            table[UNKNOWN] = table[-max(len(table) // 5, 1) :: max(len(table) // 20_000, 1)].mean(axis=0)

    def _sweep(self, table: Floats, evidence: Floats, shares: Floats, fits: int) -> None:
        uses, shares = self.uses, shares.astype(np.float32)

        def on_blocks(first: int, last: int) -> None:
            own = np.empty((len(table), LANES), np.float32)
            for block in range(first, last):
                given = uses.starts, uses.words, uses.weights, self.blocks[block], own
                _split(*given, table, block * LANES)
                for _ in range(fits):
                    _fit(*given, evidence)
                _decay(own, shares, table, block * LANES)

        in_parts(self.threads, len(self.blocks), on_blocks, least=1)


@lru_cache(maxsize=2)  # a worker trains many variants on one dictionary, and then on the next
def _shared_ngrams(words: tuple[str, ...], lengths: tuple[int, int]) -> Uses:
    return find_uses(_spelt(words), lengths)


def _spelt(words: Sequence[str]) -> list[str]:
    """PADDING and UNKNOWN have no spelling."""
    return [""] * (UNKNOWN + 1) + list(words[UNKNOWN + 1 :])


@compiled
def _split(
    starts: NDArray[np.int64],
    users: NDArray[np.int32],
    weights: Floats,
    rows: Floats,
    own: Floats,
    table: Floats,
    column: int,
) -> None:
    """Set `own` to what the spellings leave of the vectors."""
    for place in range(len(own)):
        store(own, place, 0, load(table, place, column))
    for ngram in range(len(rows)):
        row = load(rows, ngram, 0)
        for use in range(np.uint64(starts[ngram]), np.uint64(starts[ngram + 1])):
            prefetch(own, users[min(use + np.uint64(PREFETCH_AHEAD), np.uint64(len(users) - 1))], 0)
            word = np.uint32(users[use])
            store(own, word, 0, fma(row, splat(-weights[word]), load(own, word, 0)))


@compiled
def _fit(
    starts: NDArray[np.int64],
    users: NDArray[np.int32],
    weights: Floats,
    rows: Floats,
    own: Floats,
    evidence: Floats,
) -> None:
    """One pass of coordinate descent: each n-gram in turn takes what its words' own rows share."""
    for ngram in range(len(rows)):
        first, last = np.uint64(starts[ngram]), np.uint64(starts[ngram + 1])
        step, curvature = load(rows, ngram, 0) * splat(-RIDGE), np.float32(RIDGE)
        for use in range(first, last):
            prefetch(own, users[min(use + np.uint64(PREFETCH_AHEAD), np.uint64(len(users) - 1))], 0)
            word = np.uint32(users[use])
            weight = weights[word] * evidence[word]
            step, curvature = fma(load(own, word, 0), splat(weight), step), curvature + weight * weights[word]
        step = step / splat(curvature)
        store(rows, ngram, 0, load(rows, ngram, 0) + step)
        for use in range(first, last):
            word = np.uint32(users[use])
            store(own, word, 0, fma(step, splat(-weights[word]), load(own, word, 0)))


@compiled
def _decay(own: Floats, shares: Floats, table: Floats, column: int) -> None:
    for word in range(len(own)):
        store(table, word, column, fma(load(own, word, 0), splat(-shares[word]), load(table, word, column)))
