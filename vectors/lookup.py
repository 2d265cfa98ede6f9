"""From a word as the user writes it to a row of the table.

Our own vectors bring their normaliser. Anyone else's are tried as written, then in any letter case.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

import numpy as np

from ..data.text.normaliser import SPECIALS, Normaliser
from ..data.text.pieces import WORD_START, Pieces
from .arrays import Rows


class Lookup:
    def __init__(
        self, words: Sequence[str], normaliser: Normaliser | None, pieces_model: bytes | None
    ) -> None:
        self.words, self.normaliser, self._pieces_model = words, normaliser, pieces_model
        self.index = dict(zip(words, range(len(words)), strict=True))
        self.specials = {self.index[word] for word in SPECIALS if word in self.index}

    def key(self, word: str) -> str:
        """How the table would spell a word."""
        key = self.normaliser.key(word) if self.normaliser else word
        return WORD_START + key.removeprefix(WORD_START) if self._pieces_model else key

    def row(self, word: str) -> int | None:
        row = self.index.get(self.key(word))
        if self.normaliser or (row is not None and row not in self.specials):
            return row
        row = self._any_case.get(word.lower())
        if row is None and len(self.specials) == len(SPECIALS):
            # SENNA's files, and ours without their card, have numbers as 0.
            return self.index.get(Normaliser().key(word))
        return row

    def rows(self, words: list[str], keys: list[str] | None = None) -> Rows:
        """Each word's row, or -1. `keys` are the normaliser's, if the caller has them."""
        if self.normaliser and not self._pieces_model:
            found = map(self.index.get, keys or self.normaliser.keys(words), repeat(-1))
            return np.fromiter(found, np.int64, len(words))
        return np.array([-1 if (row := self.row(word)) is None else row for word in words], np.int64)

    def piece_rows(self, words: list[str]) -> list[list[int]]:
        """In a table of pieces, the rows that spell each word."""
        spelled = self._pieces.rows_of_each([self.key(word).removeprefix(WORD_START) for word in words])
        return [[self.index[self._pieces.words[row]] for row in rows] for rows in spelled]

    @cached_property
    def _any_case(self) -> dict[str, int]:
        """The first row with each spelling, which in most files is the commonest."""
        rows = (row for row in reversed(range(len(self.words))) if row not in self.specials)
        return {self.words[row].lower(): row for row in rows}

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(self._pieces_model or b"")
