"""Words in the scripts that have no spaces: Chinese, Japanese, Thai, Lao, Khmer and Burmese.

ICU's dictionaries cut each run of such letters. Where segmented text has taught its own words, the cheapest
path through those and ICU's is taken, so that raw text is cut as that text was.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator

from .tokens import INVISIBLE

HAN_AND_KANA = (
    r"々〆〇\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    r"\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
SOUTH_EAST_ASIAN = (
    r"\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf\u1000-\u103f\u1050-\u108f\u1780-\u17d3\u17d7"
)
LETTERS = HAN_AND_KANA + SOUTH_EAST_ASIAN
UNSPACED = re.compile(f"[{LETTERS}]")
RUN = re.compile(rf"([{LETTERS}][{LETTERS}\u3099\u309a{INVISIBLE}]*)")
CUT = "\x1f"  # white space to the token pattern, but not the end of a chunk
MOST_WORDS, LONGEST_WORD = 20_000, 16
UNSEEN = 7  # how much dearer a word of ICU's is than the rarest that was taught


class Segmenter:
    def __init__(self, words: frozenset[str]) -> None:
        self._costs = {word: int(cost) for word, _, cost in (each.partition("=") for each in words)}
        self._starts = {word[:end] for word in self._costs for end in range(1, len(word) + 1)}
        self._unseen = max(self._costs.values(), default=0) + UNSEEN

    def with_cuts(self, text: str) -> str:
        """The text with `CUT` on both sides of each word in these scripts."""
        parts = RUN.split(text)
        if len(parts) == 1:
            return text
        from icu4py.breakers import WordBreaker  # here, so that other text needs no ICU

        runs = CUT.join(WordBreaker("\n".join(parts[1::2]), "und")).split(f"{CUT}\n{CUT}")
        parts[1::2] = [CUT.join(self._recut(run.split(CUT))) for run in runs] if self._costs else runs
        return CUT.join(parts)

    def _recut(self, found: list[str]) -> list[str]:
        run = "".join(found)
        best = [(0.0, 0)] + [(math.inf, 0)] * len(run)  # the cost up to each place, and its last word's start
        start = 0
        for word in found:
            stop = start + len(word)
            for at in range(start, stop):
                for end, cost in self._words_at(run, at, stop, at > start):
                    best[end] = min(best[end], (best[at][0] + cost, at))
            start = stop
        words, end = [], len(run)
        while end:
            words.append(run[best[end][1] : end])
            end = best[end][1]
        return words[::-1]

    def _words_at(self, run: str, at: int, stop: int, inside: bool) -> Iterator[tuple[int, int]]:
        """The end and cost of each word that could start here. ICU's word, or its rest, ends at `stop`."""
        yield stop, self._unseen + UNSEEN * inside
        end = at + 1
        while end <= len(run) and (word := run[at:end]) in self._starts:
            if word in self._costs:
                yield end, self._costs[word]
            end += 1


def priced(counts: Counter[str]) -> frozenset[str]:
    """The commonest words of segmented text, each with its cost in bits."""
    words = {word: n for word, n in counts.items() if len(word) <= LONGEST_WORD and RUN.fullmatch(word)}
    commonest, total = sorted(words, key=lambda word: (-words[word], word))[:MOST_WORDS], sum(words.values())
    return frozenset(f"{word}={(total // words[word]).bit_length()}" for word in commonest)
