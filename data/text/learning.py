"""What a sample of text teaches a normaliser: its language, its abbreviations, and how its sentences start.

As in Punkt (Kiss and Strunk, 2006), an abbreviation is a short word that is seldom without its stop. The
verbs of many languages are too, so what follows the stop must also look unlike the start of a sentence.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from unicodedata import category

from .normaliser import Normaliser
from .rules import ANY, Rules, code_of, languages, rules_of
from .segmenter import HAN_AND_KANA, RUN, SOUTH_EAST_ASIAN, Segmenter, priced
from .sentences import LOWER, ROMAN, face_of
from .settings import TextSettings

EDGES = "\"'()[]«»‹›“”„‘’,;:!?¿¡،؛؟।|-–—"
# After a stop: a comma, the end of the line, or the next word.
STOP = re.compile(r"\.(?:([,;:])|[ \t]*$|[ \xa0]+(?=([^\s.,;:'’]{1,30})))", re.MULTILINE)
# Runs too long to be one word.
PHRASE = re.compile(f"[{HAN_AND_KANA}]{{8,}}|[{SOUTH_EAST_ASIAN}]{{20,}}")

LEAST_COMMON, LEAST_UNSPACED = 0.1, 0.01  # shares of the words, and of the characters
LONGEST_ABBREVIATION, LEAST_WITH_STOP = 6, 0.75
CHANCE = 0.002  # that an ordinary word is so seldom followed by the start of a sentence
MOST_STARTERS, MOST_ABBREVIATIONS = 600, 1000
MOST_REPEATS, LEAST_ENDS = 3, 20
LEAST_LOWER_CASE = 0.02  # of the sentences
SMALL_NUMBER = "0"


@dataclass
class Followers:
    """How often a word's stop is followed by each kind of thing."""

    opening: int = 0
    """The end of the line, or a word whose capital shows a new sentence."""
    continuing: int = 0
    """A comma, or a word in lower case."""
    names: int = 0
    total: int = 0

    def add(self, following: str, count: int, is_starter: bool) -> None:
        if not following or is_starter:
            self.opening += count
        elif following == "," or face_of(following[0]) == LOWER:
            self.continuing += count
        elif following[0].isalpha():
            self.names += count
        elif not following[0].isdecimal():
            return
        self.total += count

    def are_unlike(self, ends: "Followers") -> bool:
        """Whether these are not what follows the ends of sentences, beyond chance."""
        opening, continuing = ends.opening / ends.total, ends.continuing / ends.total
        if self.opening < self.total * opening / 3 and _are_too_few(self.opening, self.total, opening):
            return True
        often_goes_on = self.continuing > self.total / 4 and continuing < 0.2
        return often_goes_on and _are_too_few(self.total - self.continuing, self.total, 0.98 - continuing)


def learn(settings: TextSettings, sample: str, declared: str = "") -> Normaliser:
    """`declared` is the language that the text's source names, if it names one."""
    runs = RUN.findall(sample) if not sample.isascii() else []
    unspaced = sum(map(len, runs)) > LEAST_UNSPACED * len(sample)
    chunks = Counter(sample.split())
    bare: Counter[str] = Counter()
    for chunk, count in chunks.items():
        bare[chunk.strip(EDGES)] += count
    evidence = Counter(Segmenter(frozenset()).with_cuts(sample[:20_000]).split()) if unspaced else bare
    rules = settings.rules(_language(evidence, declared) if settings.language == ANY else ANY)
    words = priced(Counter(runs)) if unspaced and is_segmented(sample) else frozenset()
    return Normaliser(settings, _with_stops(replace(rules, unspaced=unspaced, words=words), sample, bare))


def learn_from_words(sentences: Iterable[list[str]]) -> Normaliser:
    """For a tagger whose vectors bring no normaliser. Its sentences show their language and their words."""
    counts = Counter(word for sentence in sentences for word in sentence)
    unspaced = (
        sum(count for word, count in counts.items() if RUN.match(word)) > LEAST_UNSPACED * counts.total()
    )
    rules = replace(rules_of(_language(counts, "")), unspaced=unspaced)
    return Normaliser(rules=replace(rules, words=priced(counts)) if unspaced else rules)


def is_segmented(sample: str) -> bool:
    """Whether text in a script without spaces has been given spaces between its words."""
    letters = sum(map(len, RUN.findall(sample)))
    return letters > len(sample) / 4 and sum(map(len, PHRASE.findall(sample))) < letters / 10


def _language(counts: Counter[str], declared: str) -> str:
    """The language whose common words cover most of the text. The declared one stands unless far behind."""
    lowered: Counter[str] = Counter()
    for word, count in counts.most_common(2000):
        lowered[re.split("['’]", _lower(word.rstrip(".")))[0]] += count
    total = sum(count for word, count in counts.items() if word[:1].isalpha()) or 1
    shares = {code: sum(lowered[word] for word in rules_of(code).common) / total for code in languages()}
    best = max(shares, key=shares.__getitem__)
    if declared and not code_of(declared):
        return declared
    if declared and (shares[best] < LEAST_COMMON or 2 * shares[code_of(declared) or best] > shares[best]):
        return declared
    return best if shares[best] >= LEAST_COMMON else ANY


def _with_stops(rules: Rules, sample: str, bare: Counter[str]) -> Rules:
    """Add what the sample's stops show. `bare` counts its words, each with its stop if it has one."""
    pairs = _pairs(sample)
    starters = _starters(pairs, bare, rules)
    followers: defaultdict[str, Followers] = defaultdict(Followers)
    ends = Followers()
    for (word, following), count in pairs.items():
        # A phrase that is repeated proves little.
        seen = following, min(count, MOST_REPEATS) if following else count, following in starters
        followers[word].add(*seen)
        if word.isalpha() and (len(word) > 4 or bare[word] > bare[f"{word}."]):  # hardly an abbreviation
            ends.add(*seen)
    if ends.total < LEAST_ENDS:
        return rules
    listed = {word.lower() for word in rules.titles | rules.abbreviations | rules.closing} | rules.common
    found = [
        word
        for word, seen in followers.items()
        if 1 < len(word) <= LONGEST_ABBREVIATION
        and all(category(letter)[0] in "LM" for letter in word)
        and word.lower() not in listed
        and bare[f"{word}."] >= LEAST_WITH_STOP * (bare[f"{word}."] + bare[word]) > 0
        and seen.are_unlike(ends)
    ]
    found = sorted(found, key=lambda word: (-followers[word].total, word))[:MOST_ABBREVIATIONS]
    closing = {word for word in found if followers[word].opening > followers[word].names}
    often = sorted((word for word in starters if starters[word] > 1), key=lambda w: (-starters[w], w))
    return replace(
        rules,
        ordinals=rules.ordinals or followers[SMALL_NUMBER].are_unlike(ends),
        lower_case_starts=ends.continuing > LEAST_LOWER_CASE * ends.total,
    ).plus(abbreviations=set(found) - closing, closing=closing, common=map(_lower, often[:MOST_STARTERS]))


def _pairs(sample: str) -> Counter[tuple[str, str]]:
    """Each word before a stop, with the word after it, or a comma, or nothing at the end of a line."""
    pairs: Counter[tuple[str, str]] = Counter()
    for stop in STOP.finditer(sample):
        before = sample[max(stop.start() - 16, 0) : stop.start()].rpartition("\n")[2]
        if not before or before[-1].isspace():
            continue
        *earlier, word = before.split()
        word = word.lstrip(EDGES)
        if (word.isdecimal() and len(word) < 3) or word in ROMAN:
            word = SMALL_NUMBER if earlier and earlier[-1][-1].isalpha() else ""  # not an item of a list
        if word and "." not in word:
            pairs[word, "," if stop[1] else (stop[2] or "").rstrip(EDGES) or stop[2] or ""] += 1
    return pairs


def _starters(pairs: Counter[tuple[str, str]], bare: Counter[str], rules: Rules) -> dict[str, int]:
    """The words after stops that are elsewhere commoner in lower case, and how often they follow one."""
    after_stops = Counter(following for _, following in pairs.elements() if following.isalpha())
    return {
        word: count
        for word, count in after_stops.items()
        if (face_of(word[0]) != LOWER and _lower(word) in rules.common)
        or (word.istitle() and bare[_lower(word)] > max(bare[word] - count, 0))
    }


def _lower(word: str) -> str:
    return word.replace("İ", "i").lower()


def _are_too_few(hits: int, trials: int, rate: float) -> bool:
    """Whether so few hits are too few to be chance, by Chernoff's bound on the binomial tail."""
    share = hits / max(trials, 1)
    if share >= rate:
        return False
    divergence = sum(p * math.log(p / max(q, 1e-9)) for p, q in ((share, rate), (1 - share, 1 - rate)) if p)
    return trials * divergence > -math.log(CHANCE)
