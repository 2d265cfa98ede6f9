"""Sentences as features see them: each distinct word once, and for each token its word's index.

What is worked out for the words is kept, so several taggers on one batch share it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np

from ...data.text.normaliser import Normaliser
from ...infra.errors import InputError
from ..sentence import Sentence
from .codes import Codes, Indices, Strings

LONGEST_SENTENCE = 100_000
UPPER, LOWER, DIGIT = map(ord, "Aa0")
T = TypeVar("T")


def distinct(strings: Iterable[str]) -> tuple[list[str], Indices]:
    """Return the distinct strings in order of appearance, and the index of each string among them."""
    places: defaultdict[str, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(places.__getitem__, strings), np.int64)
    return list(places), indices


class SentenceBatch:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.lengths = np.array([len(sentence.words) for sentence in sentences], np.int64)
        if (longest := self.lengths.max(initial=0)) > LONGEST_SENTENCE:
            raise InputError(
                f"A sentence has {longest:,} words, and the limit is {LONGEST_SENTENCE:,}. Split it."
            )
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.words, self.word_of_token = distinct(chain.from_iterable(each.words for each in sentences))
        self.ready_columns: dict[str, tuple[list[str], Indices]] = {}  # in the form that `column` gives
        self._kept: dict[Hashable, Any] = {}

    def with_sentences(self, sentences: Sequence[Sentence]) -> "SentenceBatch":
        """Copy the batch, for sentences that have the same words and other tags."""
        twin = copy(self)
        twin.sentences = sentences
        return twin

    def once(self, name: Hashable, work: Callable[[], T]) -> T:
        if name not in self._kept:
            self._kept[name] = work()
        result: T = self._kept[name]
        return result

    def keys(self, normaliser: Normaliser) -> list[str]:
        return self.once(("keys", normaliser.speller), lambda: normaliser.keys(self.words))

    def spellings(self, normaliser: Normaliser) -> Strings:
        return self.once(("spellings", normaliser.speller), lambda: Strings.of(self.keys(normaliser)))

    def column(self, name: str) -> tuple[list[str], Indices]:
        """Return the distinct tags of a column, and the index of each token's."""
        if name in self.ready_columns:
            return self.ready_columns[name]
        if any(len(each.tags.get(name, ())) != len(each.words) for each in self.sentences):
            raise InputError(
                f"This tagger needs a `{name}` tag for each word. Give it a file with that column."
            )
        return distinct(chain.from_iterable(each.tags.get(name, ()) for each in self.sentences))

    @cached_property
    def written(self) -> Strings:
        return Strings.of(self.words)

    @cached_property
    def caps(self) -> Codes:
        """The paper's feature: no capitals, all capitals, a first capital, or another one."""
        kinds = self._kinds
        uppers, lowers = kinds.count(kinds.letters == UPPER), kinds.count(kinds.letters == LOWER)
        first = np.append(kinds.letters, 0)[kinds.starts] == UPPER
        return np.select([uppers == 0, lowers == 0, first], [0, 1, 2], 3).astype(np.uint64)

    @cached_property
    def shapes(self) -> Codes:
        """`McCoy-1234` is `AaAa-0000`: letters of one case run together, and up to four digits count."""
        kinds, letters = self._kinds, self._kinds.letters
        place = np.arange(len(letters)) - np.repeat(kinds.starts, kinds.lengths)
        repeated = np.ones(len(letters), bool)
        for back in (1, 2, 3, 4):
            same = (np.roll(letters, back) == letters) & (place >= back)
            repeated &= same if back == 1 else same | (letters != DIGIT)
        return Strings(letters[~repeated], kinds.count(~repeated)).whole

    @cached_property
    def _kinds(self) -> Strings:
        letters = self.written.letters
        kinds = np.bincount(letters).astype(np.uint32)
        present = np.flatnonzero(kinds)
        kinds[present] = [_kind(chr(letter)) for letter in present.tolist()]
        return Strings(kinds[letters], self.written.lengths)


def _kind(letter: str) -> int:
    if letter.isupper():
        return UPPER
    if letter.islower():
        return LOWER
    return DIGIT if letter.isdigit() else ord("x" if letter.isalpha() else letter)
