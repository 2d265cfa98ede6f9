"""How Arabic words are compared, and the clitics that can hide a name.

`key` is the normaliser's. `fold` also merges the letters that writers confuse, and keys the lists.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...data.text.normaliser import Normaliser
from ...data.text.settings import TextSettings

NORMALISER = Normaliser(TextSettings(language="arabic"))
ALEFS = dict.fromkeys("آأإ", "ا")
CONFUSED = dict(zip("ىیکة", "ييكه", strict=True))
PLAIN_WORD = re.compile("[\u0621-\u063a\u0641-\u064a]+")
ARABIC_LETTER = re.compile("[\u0621-\u064a]")
ARTICLE = "ال"
CONJUNCTIONS, PREPOSITIONS, FUTURE = "وف", "بلك", "س"
CLITIC_LETTERS = CONJUNCTIONS + PREPOSITIONS
CLITIC_CLUSTERS = [first + second for first in ("", *CONJUNCTIONS) for second in ("", *PREPOSITIONS)]
PRONOUNS = ("هما", "كما", "ها", "هم", "هن", "كم", "كن", "نا", "ني", "ه", "ك", "ي")
SHORTEST_STEM = 2
CACHED_WORDS = 1 << 17


class Reading(NamedTuple):
    proclitics: str
    rest: str


@lru_cache(CACHED_WORDS)
def key(word: str) -> str:
    return NORMALISER.key(word)


@lru_cache(CACHED_WORDS)
def fold(word: str) -> str:
    return _replaced(key(word), CONFUSED)


def keys_of(words: Sequence[str]) -> list[str]:
    """`key` for many words, most of which are plain letters and need no call."""
    plain = [word if PLAIN_WORD.fullmatch(word) else NORMALISER.key(word) for word in words]
    return _replaced("\n".join(plain), ALEFS).split("\n") if words else []


def folds_of(keys: Sequence[str]) -> list[str]:
    return _replaced("\n".join(keys), CONFUSED).split("\n") if keys else []


def _replaced(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():  # far quicker than `translate`
        text = text.replace(old, new)
    return text


def letters(word: str) -> str:
    """What two tools' spellings of a word still share, however each has split it."""
    return "".join(filter(str.isalpha, fold(word)))


def readings(word: str) -> list[Reading]:
    """A key as it stands, then each way to read it as a conjunction or preposition and a further word."""
    found = [Reading("", word)]
    start = 0
    if len(word) > SHORTEST_STEM and word[0] in CONJUNCTIONS:
        found.append(Reading(word[0], word[1:]))
        start = 1
    if len(word) > start + SHORTEST_STEM and word[start] in PREPOSITIONS:
        proclitics, rest = word[: start + 1], word[start + 1 :]
        found.append(Reading(proclitics, rest))
        if word[start] == rest[0] == "ل":
            # After li-, the article loses its alef, and before another lam it vanishes whole.
            found += [Reading(proclitics, "ا" + rest), Reading(proclitics, ARTICLE + rest)]
    return found
