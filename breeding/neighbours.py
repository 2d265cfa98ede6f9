"""A few words' neighbours after each round, so that a person can watch the vectors take shape."""

from collections.abc import Sequence

from ..data.corpus import UNKNOWN, Corpus
from ..lm.vectors.table import Vectors
from .units import load_state

WORDS, NEIGHBOURS = 5, 6


def watched_neighbours(corpus: Corpus, checkpoint: str, size: int, watch: Sequence[str]) -> list[list[str]]:
    """Rows of a word and then its neighbours, among the `size` rows trained so far."""
    trained = slice(UNKNOWN + 1, size)
    vectors = Vectors(
        corpus.words[trained], load_state(corpus.store, checkpoint).weights.table[trained], corpus.normaliser
    )
    words = [word for word in watch or _sample(corpus) if word in vectors]
    return [[word, *(neighbour for neighbour, _ in vectors.neighbours(word, NEIGHBOURS))] for word in words]


def _sample(corpus: Corpus) -> list[str]:
    """The paper's first example if the text has it, then words from all through the first dictionary."""
    first = corpus.words[UNKNOWN + 1 : corpus.sizes[0]]
    words = [word for word in first if word.isalpha()]
    if corpus.pieces_model:
        words = [piece[1:] for piece in first if piece.startswith("▁") and piece[1:].isalpha()]
    spread = [words[len(words) >> shift] for shift in range(WORDS, 0, -1) if words]
    return list(dict.fromkeys(["france"] * ("france" in words) + spread))[:WORDS]
