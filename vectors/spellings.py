"""The ways in which a dictionary's words are written, for tools that lack our normaliser.

They are the keys, the corpus's own spellings, made-up numbers, and keys in Title case and UPPER CASE.
"""

import random
import re
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..data.text.normaliser import SPECIALS
from ..data.text.pieces import WORD_START
from .arrays import Rows, unpack
from .table import Vectors

MOST_IN_TITLE_CASE, MOST_IN_UPPER_CASE = 300_000, 100_000
FEWEST_NUMBERS, MOST_NUMBERS = 2_000, 60_000
WHOLE_NUMBERS = 2_100  # which takes in the years
NUMBERS_WITH_MARKS = ["0.", ".0", "-0", "+0", "0-", "0%", "$0", "0)"]
"""Our tokeniser splits most of these, so they have no rows, but other tokenisers leave them whole."""
DIGIT = re.compile(r"\d")


class Spellings(NamedTuple):
    words: list[str]
    rows: Rows
    """The row that look-up gives each."""


def as_words(vectors: Vectors) -> Vectors:
    """A table of whole words, even if the rows are pieces, with rows for `NUMBERS_WITH_MARKS`."""
    if vectors.pieces_model:
        starts = [piece[1:] for piece in vectors.words if piece.startswith(WORD_START) and piece[1:]]
        keys = [vectors.lookup.key(word)[1:] for word in _forms(vectors) + starts]
        words = list(dict.fromkeys(keys + NUMBERS_WITH_MARKS))
        return replace(vectors, words=words, table=vectors.vectors(words), pieces_model=None)
    return vectors.extended(NUMBERS_WITH_MARKS) if _merges_numbers(vectors) else vectors


def spellings(vectors: Vectors, *, recased: bool = True) -> Spellings:
    """Each distinct spelling that has a row, the keys first. The special rows spell no word."""
    keys = ordinary_keys(vectors)
    others = _forms(vectors) + (_numbers(keys.words) if _merges_numbers(vectors) else [])
    if recased:
        others += map(str.capitalize, keys.words[:MOST_IN_TITLE_CASE])
        others += (key.title() for key in keys.words[:MOST_IN_TITLE_CASE] if "-" in key)
        others += map(str.upper, keys.words[:MOST_IN_UPPER_CASE])
    index = vectors.lookup.index
    others = [word for word in dict.fromkeys(others) if word not in index or word in SPECIALS]
    rows = vectors.lookup.rows(others)
    found = (rows >= 0) & ~np.isin(rows, list(vectors.lookup.specials))
    return Spellings(keys.words + list(compress(others, found)), np.append(keys.rows, rows[found]))


def ordinary_keys(vectors: Vectors) -> Spellings:
    """The keys that are words. In a table of pieces, those are the ones that start a word."""
    ordinary = np.ones(len(vectors), bool)
    ordinary[list(vectors.lookup.specials)] = False
    if not vectors.pieces_model:
        return Spellings(list(compress(vectors.words, ordinary)), np.flatnonzero(ordinary))
    ordinary &= [piece.startswith(WORD_START) and piece != WORD_START for piece in vectors.words]
    return Spellings([piece[1:] for piece in compress(vectors.words, ordinary)], np.flatnonzero(ordinary))


def _forms(vectors: Vectors) -> list[str]:
    return [form for form in unpack(vectors.forms.packed) if form.split() == [form]] if vectors.forms else []


def _merges_numbers(vectors: Vectors) -> bool:
    return "0" in vectors and vectors.row("0") == vectors.row("1")


def _numbers(keys: list[str]) -> list[str]:
    """The keys that hold a 0, with numbers in its place, and those again with zeros, as flair tries them."""
    patterns = {key: 1 / (rank + 10) for rank, key in enumerate(keys) if "0" in key}
    patterns |= {key: patterns["0"] / 50 for key in NUMBERS_WITH_MARKS if key in patterns}
    draws, count = random.Random(0), min(max(len(keys) // 5, FEWEST_NUMBERS), MOST_NUMBERS)
    numbers = [*map(str, range(WHOLE_NUMBERS))]
    for key in draws.choices(list(patterns), list(patterns.values()), k=count):
        *parts, last = key.split("0")
        numbers.append("".join(part + _number(draws, alone=key == "0") for part in parts) + last)
    return numbers + DIGIT.sub("0", "\n".join(numbers)).split("\n")


def _number(draws: random.Random, *, alone: bool) -> str:
    """A year, a small number, a decimal, or a large number. Inside a word, most are small."""

    def up_to(*digits: int) -> int:
        return int(draws.random() * 10 ** draws.choice(digits))

    kind = draws.random()
    if kind < 0.15:
        return str(draws.randrange(1800, 2040))
    if kind < (0.3 if alone else 0.9):
        return str(up_to(1, 1, 2, 2, 2, 3, 4, 5)).zfill(draws.choice((1, 1, 1, 2)))
    if kind < 0.8 or not alone:
        places = draws.choice((1, 1, 2, 2, 2, 3, 4))
        return f"{up_to(1, 2, 3, 4)}{draws.choice('..,')}{up_to(places):0{places}}"
    large = f"{up_to(4, 5, 6, 7, 8, 9, 10):,}" + f".{up_to(2):02}" * (draws.random() < 0.2)
    return large.translate(str.maketrans(",.", ".,")) if draws.random() < 0.3 else large
