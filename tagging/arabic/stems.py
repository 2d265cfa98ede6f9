"""Clitic splitting without a treebank: a word is split where what remains is far commoner than the whole."""

from collections.abc import Callable

from .spelling import CLITIC_LETTERS, Reading, readings

# A short remainder is often another word by chance: `بوش` is no `ب` + `وش`.
ODDS_BY_LENGTH = {2: 8.0, 3: 4.0}
ODDS = 1.5
RESPELLED = {"ي": "ى", "ى": "ي", "ه": "ة"}
RESPELLING_ODDS = 5.0


def likeliest_reading(word: str, frequency: Callable[[str], float]) -> Reading:
    """`word` is a key, and `frequency` is 0 for a key never seen."""
    if word[0] not in CLITIC_LETTERS:
        return Reading("", word)

    def weight(reading: Reading) -> float:
        return frequency(reading.rest) / (
            ODDS_BY_LENGTH.get(len(reading.rest), ODDS) if reading.proclitics else 1
        )

    return max(readings(word), key=weight)


def respelled(word: str, frequency: Callable[[str], float]) -> str:
    """Writers confuse three final letters; a far commoner spelling is the one meant."""
    if word[-1] not in RESPELLED:
        return word
    other = word[:-1] + RESPELLED[word[-1]]
    return other if frequency(other) > RESPELLING_ODDS * frequency(word) else word
