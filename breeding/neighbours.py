"""A few words' neighbours after each round, so that a person can watch the vectors take shape."""

from collections.abc import Sequence

from ..data.corpus.prepared import UNKNOWN, Corpus
from ..lm.model.state import load_rows
from ..vectors.table import Vectors

WORDS, NEIGHBOURS = 5, 6
MOST_ROWS = 200_000  # unless the words are the user's: the next round waits for this search


def watched_neighbours(corpus: Corpus, checkpoint: str, size: int, watch: Sequence[str]) -> list[list[str]]:
    """Rows of a word and then its neighbours, among the `size` rows trained so far."""
    trained = slice(UNKNOWN + 1, size if watch else min(size, MOST_ROWS))
    table = load_rows(corpus.store.fetch_verified(checkpoint), trained)
    vectors = Vectors(corpus.words[trained], table, corpus.normaliser)
    words = [word for word in watch or _sample(corpus) if word in vectors]
    found = vectors.neighbours_of_each(words, NEIGHBOURS) if words else []
    return [[word, *(neighbour for neighbour, _ in near)] for word, near in zip(words, found, strict=True)]


def _sample(corpus: Corpus) -> list[str]:
    """The paper's first example if the text has it, then words from all through the first dictionary."""
    first = corpus.words[UNKNOWN + 1 : min(corpus.sizes[0], MOST_ROWS)]
    words = [word for word in first if word.isalpha()]
    if corpus.pieces_model:
        words = [piece[1:] for piece in first if piece.startswith("▁") and piece[1:].isalpha()]
    spread = [words[len(words) >> shift] for shift in range(WORDS, 0, -1) if words]
    return list(dict.fromkeys(["france"] * ("france" in words) + spread))[:WORDS]
