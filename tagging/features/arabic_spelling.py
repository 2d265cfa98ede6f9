"""How Arabic words are compared, and the clitics that can hide a named entity.

`key` is the normaliser's. `fold` also merges the letters that writers confuse, and keys the lists.
Without a treebank, clitics are split off where what remains is far commoner than the whole word.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from ...data.text.normaliser import Normaliser
from ...data.text.settings import TextSettings
from ...infra.records import Record

# Features and lists are keyed by version 1 in every model. A new model splits raw text by the latest.
NORMALISER = Normaliser(TextSettings(language="arabic"), version=1)
SPLITTER = Normaliser(NORMALISER.settings)
CONFUSED = dict(zip("ىیکة", "ييكه", strict=True))
ARABIC_LETTER = re.compile("[\u0621-\u064a]")
ARTICLE = "ال"
CONJUNCTIONS, PREPOSITIONS, FUTURE = "وف", "بلك", "س"
CLITIC_LETTERS = CONJUNCTIONS + PREPOSITIONS
CLITIC_CLUSTERS = [first + second for first in ("", *CONJUNCTIONS) for second in ("", *PREPOSITIONS)]
PRONOUNS = ("هما", "كما", "ها", "هم", "هن", "كم", "كن", "نا", "ني", "ه", "ك", "ي")
SHORTEST_STEM = 2
CACHED_WORDS = 1 << 17
# A short remainder is often another word by chance: `بوش` is no `ب` + `وش`.
ODDS_BY_LENGTH = {2: 8.0, 3: 4.0}
ODDS = 1.5
RESPELLED = {"ي": "ى", "ى": "ي", "ه": "ة"}
RESPELLING_ODDS = 5.0


class CliticReading(NamedTuple):
    proclitics: str
    rest: str


@lru_cache(CACHED_WORDS)
def key(word: str) -> str:
    return NORMALISER.key(word)


@lru_cache(CACHED_WORDS)
def fold(word: str) -> str:
    return fold_key(key(word))


def fold_key(text: str) -> str:
    for old, new in CONFUSED.items():  # far quicker than `translate`
        text = text.replace(old, new)
    return text


def letters(word: str) -> str:
    """Reduce a word to what two tools' spellings of it share, however each has split it."""
    return "".join(filter(str.isalpha, fold(word)))


def readings(word: str) -> list[CliticReading]:
    """List a key as it stands, then each way to read it as a conjunction or preposition and a word."""
    found = [CliticReading("", word)]
    start = 0
    if len(word) > SHORTEST_STEM and word[0] in CONJUNCTIONS:
        found.append(CliticReading(word[0], word[1:]))
        start = 1
    if len(word) > start + SHORTEST_STEM and word[start] in PREPOSITIONS:
        proclitics, rest = word[: start + 1], word[start + 1 :]
        found.append(CliticReading(proclitics, rest))
        if word[start] == rest[0] == "ل":
            # After li-, the article loses its alef, and before another lam it vanishes whole.
            found += [CliticReading(proclitics, "ا" + rest), CliticReading(proclitics, ARTICLE + rest)]
    return found


def likeliest_reading(word: str, frequency: Callable[[str], float]) -> CliticReading:
    """Choose among the readings of a key. `frequency` is 0 for a key never seen."""
    if word[0] not in CLITIC_LETTERS:
        return CliticReading("", word)

    def weight(reading: CliticReading) -> float:
        return frequency(reading.rest) / (
            ODDS_BY_LENGTH.get(len(reading.rest), ODDS) if reading.proclitics else 1
        )

    return max(readings(word), key=weight)


def respelled(word: str, frequency: Callable[[str], float]) -> str:
    """Replace a final letter that writers confuse, if the other spelling is far commoner."""
    if word[-1] not in RESPELLED:
        return word
    other = word[:-1] + RESPELLED[word[-1]]
    return other if frequency(other) > RESPELLING_ODDS * frequency(word) else word


def stems_in(words: Iterable[str]) -> dict[str, str]:
    """Map each folded word of a text to its stem, as judged by the text's own counts."""
    counts = Counter(map(fold, words))
    return {word: likeliest_reading(word, counts.__getitem__).rest for word in counts}


def stored_splitter(record: Record) -> Normaliser:
    """How a stored model splits raw text. The first release did not say."""
    return Normaliser.from_record(record["normaliser"]) if "normaliser" in record else NORMALISER


def tokens(text: str) -> list[str]:
    return [text[start:stop] for start, stop in NORMALISER.split(text)]
