"""Scores of one table: similarity, analogies and coverage.

The first two follow gensim's rules, so that they compare with published figures: the first 300,000 rows,
any letter case, and items with an unknown word left out.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.text.normaliser import Normaliser
from ...infra.records import Record
from ..arrays import Table, inverse_norms, unit
from ..search import nearest
from ..table import Vectors
from .word_sets import Pair, Question

ROWS_SCORED = 300_000
GUESSES = 5
MISSING_SHOWN = 10


class Scorer:
    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        self.table = vectors.table[:ROWS_SCORED]
        self.spellings = [word.upper() for word in vectors.words[:ROWS_SCORED]]
        self.first_rows = {word: row for row, word in reversed(list(enumerate(self.spellings)))}

    def _row(self, word: str) -> int | None:
        return self.vectors.row(word) if self.vectors.pieces_model else self.first_rows.get(word.upper())

    def similarity(self, pairs: Sequence[Pair]) -> Record:
        """`spearman_all` leaves no pair out: it looks words up as `Vectors` does, composing the unknown."""
        gold = np.array([pair.score for pair in pairs])
        words = [word for pair in pairs for word in (pair.first, pair.second)]
        rows = self._rows(words, 2)
        known: NDArray[np.bool_] = rows.min(axis=1) >= 0
        cosines = pair_cosines(self.table[rows[known].ravel()])
        return {
            "pairs": len(pairs),
            "known": int(known.sum()),
            "spearman": spearman(gold[known], cosines),
            "pearson": pearson(gold[known], cosines),
            "spearman_all": spearman(gold, pair_cosines(self.vectors.vectors(words))),
        }

    def analogies(self, questions: Sequence[Question]) -> Record:
        rows = self._rows([word for question in questions for word in question[:4]], 4)
        known: NDArray[np.bool_] = rows.min(axis=1) >= 0
        a, b, c = (unit(self.table[rows[known, column]]) for column in range(3))
        guesses, _ = nearest(self.table, inverse_norms(self.table), b - a + c, GUESSES + 3)
        right = np.zeros(len(questions), bool)
        right[known] = list(map(self._is_right, rows[known].tolist(), guesses.tolist()))
        sections = np.array([question.section for question in questions])
        names = filter(None, dict.fromkeys(sections.tolist()))
        by_section = {name: _tally(known[sections == name], right[sections == name]) for name in names}
        return {**_tally(known, right), "sections": by_section}

    def _is_right(self, question: list[int], guesses: list[int]) -> bool:
        *given, answer = (self.spellings[row] for row in question)
        others = [self.spellings[row] for row in guesses if row not in question[:3]][:GUESSES]
        return next((word for word in others if word not in given), None) == answer

    def _rows(self, words: list[str], width: int) -> NDArray[np.int64]:
        rows = [-1 if (row := self._row(word)) is None else row for word in words]
        return np.array(rows, np.int64).reshape(-1, width)

    def coverage(self, tokens: Counter[str]) -> Record:
        """How many of a text's tokens, and of its distinct tokens, have a row of their own."""
        missing = Counter({token: count for token, count in tokens.items() if token not in self.vectors})
        return {
            "tokens": tokens.total(),
            "token_coverage": 1 - missing.total() / tokens.total(),
            "type_coverage": 1 - len(missing) / len(tokens),
            "commonest_missing": dict(missing.most_common(MISSING_SHOWN)),
        }


def count_tokens(lines: Iterable[str]) -> Counter[str]:
    """Each distinct run of text between spaces is tokenised once."""
    chunks: Counter[str] = Counter()
    for line in lines:
        chunks.update(line.split())
    tokens: Counter[str] = Counter()
    split = Normaliser().split
    for chunk, count in chunks.items():
        for start, end in split(chunk):
            tokens[chunk[start:end]] += count
    return tokens


def _tally(known: NDArray[np.bool_], right: NDArray[np.bool_]) -> Record:
    accuracy = float(right.sum() / known.sum()) if known.any() else None
    return {
        "questions": len(known),
        "known": int(known.sum()),
        "correct": int(right.sum()),
        "accuracy": accuracy,
    }


def pair_cosines(table: Table) -> Table:
    """Of rows 0 and 1, 2 and 3, and so on."""
    units = unit(table)
    cosines: Table = np.einsum("ij,ij->i", units[::2], units[1::2])
    return cosines


def pearson(first: NDArray[Any], second: NDArray[Any]) -> float | None:
    """None where it is undefined."""
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return None
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: NDArray[Any], second: NDArray[Any]) -> float | None:
    return pearson(_ranks(first), _ranks(second))


def _ranks(values: NDArray[Any]) -> NDArray[np.float64]:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: NDArray[np.float64] = (counts.cumsum() - (counts - 1) / 2)[places]
    return ranks
