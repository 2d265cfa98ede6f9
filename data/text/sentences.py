"""Where a sentence ends: a small automaton over the kinds of tokens.

A word's kind is its face, which tells whether a sentence starts at it, plus its role, which tells what a
stop after it means. `Normaliser.sentences` and the bulk path both walk the table of `step`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from .rules import Rules

KIND_BITS = 6
LOWER, CAPITAL, STARTER, CASELESS, NUMBER, MONTH, SIGN = range(7)
FACE = 7  # a mask
PLAIN, SHORT, ORDINAL, ARTICLE, TITLE, ABBREVIATION, CLOSING, PUNCTUATION = range(0, 64, 8)
PERIOD, MARK, WIDE_STOP, QUOTE, CLOSER, COMMA, EMOTICON, DASH = range(PUNCTUATION, 64)

ELLIPSIS, SEMICOLON = FACE, FACE + SHORT  # no word has this face

START, INSIDE, AT_ARTICLE, AT_SHORT, AT_ORDINAL, AT_ITEM, AFTER_TITLE = range(7)
AFTER_ABBREVIATION, AFTER_SHORT, AFTER_ELLIPSIS, AFTER_MARK, AFTER_PERIOD, AFTER_WIDE_STOP = range(7, 13)
UNDECIDED, STATES = 13, 14
GOES_ON, STARTS, STARTED = range(3)  # the last: a sentence started at the token before
# The faces that start a sentence in each state.
OPENERS = {
    AFTER_ABBREVIATION: {STARTER},
    AFTER_SHORT: {CAPITAL, STARTER, CASELESS},
    AFTER_ELLIPSIS: {CAPITAL, STARTER, MONTH},
    AFTER_MARK: {CAPITAL, STARTER, CASELESS, NUMBER, MONTH},
    AFTER_PERIOD: set(range(FACE)),
    AFTER_WIDE_STOP: set(range(FACE)),
}
AFTER_A_STOP = {AT_SHORT: AFTER_SHORT, AT_ORDINAL: AFTER_ABBREVIATION, AT_ITEM: AFTER_TITLE}
AFTER_ROLE = {
    PLAIN: INSIDE,
    SHORT: AT_SHORT,
    ORDINAL: AT_ORDINAL,
    ARTICLE: AT_ARTICLE,
    TITLE: AFTER_TITLE,
    ABBREVIATION: AFTER_ABBREVIATION,
    CLOSING: AFTER_SHORT,
}
AFTER_PUNCTUATION = {
    MARK: AFTER_MARK,
    EMOTICON: AFTER_ELLIPSIS,
    ELLIPSIS: AFTER_ELLIPSIS,
    WIDE_STOP: AFTER_WIDE_STOP,
    SEMICOLON: AFTER_ABBREVIATION,
    COMMA: INSIDE,
}
MARKS = {
    **dict.fromkeys(".؟۔।॥։።፧။។᙮", PERIOD),
    **dict.fromkeys("。！？｡．།", WIDE_STOP),
    **dict.fromkeys(['"', "'", "''", "“", "‘", "«", "‹"], QUOTE),
    **dict.fromkeys(")]}”’»›」』）】》", CLOSER),
    **dict.fromkeys(",;:،؛、，；：", COMMA),
    **dict.fromkeys(["-", "--", "–", "—"], DASH),
}
SHORT_WORD = 4  # letters
SMALL_NUMBER = re.compile(r"\d{1,3}|\d\d?[.–/-]\d\d?")
SMILE = re.compile(r"[:;]-?[()DP]|[\u2600-\u27bf\U0001f300-\U0001faff].*")
ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
ROMAN = ["X" * (number // 10) + ROMAN_UNITS[number % 10] for number in range(1, 40)]


@dataclass(frozen=True)
class Automaton:
    known: Mapping[str, int]
    """The kinds of particular tokens. That of any other word of letters follows from two things alone:
    its first letter, and whether it is `short`."""
    short: int
    kind_of_unknown: Callable[[str], int]
    moves: bytes
    """By state, kind and whether no space comes before the token: four times the next state, plus
    `GOES_ON`, `STARTS` or `STARTED`. A line starts in state 0."""

    def kind_of(self, token: str) -> int:
        return self.known[token] if token in self.known else self.kind_of_unknown(token)


@cache
def table_of(step: Callable[[int, int, bool], tuple[int, int]]) -> bytes:
    moves = (step(s, k, bool(a)) for s in range(STATES) for k in range(1 << KIND_BITS) for a in (0, 1))
    return bytes(4 * state + verdict for verdict, state in moves)


def step(state: int, kind: int, attached: bool) -> tuple[int, int]:
    """Whether a sentence starts, and the next state."""
    wide = state == AFTER_WIDE_STOP
    if kind == CLOSER or (kind == QUOTE and attached and not wide and state != UNDECIDED):
        # `"Stop." he said`: after a closing mark, it takes a capital to start a sentence.
        ended = state in (AFTER_PERIOD, AFTER_WIDE_STOP, UNDECIDED)
        return GOES_ON, AFTER_MARK if ended else state if state > AFTER_TITLE else INSIDE
    if kind == PERIOD:
        return GOES_ON, AFTER_A_STOP.get(state, AFTER_PERIOD) if attached else AFTER_PERIOD
    if kind in AFTER_PUNCTUATION:
        return GOES_ON, AFTER_PUNCTUATION[kind]
    face, role = (SIGN, PLAIN) if kind in (QUOTE, DASH) else (kind & FACE, kind & ~FACE)
    if face == SIGN and state in (AFTER_SHORT, AFTER_ELLIPSIS, AFTER_MARK) and not attached:
        return GOES_ON, UNDECIDED  # `Why? - she asked`: only the word after the dash or bracket tells
    if state == UNDECIDED:
        return GOES_ON if face == LOWER else STARTED, AFTER_ROLE[role]
    # Without a space, as in `example.Com`, only a word that is surely a new one starts a sentence.
    starts = face in OPENERS.get(state, ()) and (wide or not attached or face in (STARTER, CASELESS))
    if face == NUMBER and role != PLAIN and (starts or state in (START, AT_ARTICLE)):
        return starts, AT_ORDINAL if state == AT_ARTICLE else AT_ITEM  # `1. Preheat the oven`
    return starts, AFTER_ROLE[role]


@lru_cache(16)
def automaton_of(rules: Rules) -> Automaton:
    short = 0 if rules.lower_case_starts else SHORT_WORD

    def kind_of_unknown(token: str) -> int:
        first = token[0]
        if first.isalpha():
            if token[-1] == ".":
                return face_of(first) + ABBREVIATION
            return face_of(first) + (SHORT if len(token) <= short and face_of(first) != CASELESS else PLAIN)
        if token[-1] in ".…":
            return ELLIPSIS
        if token[-1] in "!?":
            return PERIOD if rules.lower_case_starts and token[-1] == "?" else MARK
        if not first.isdecimal():
            return EMOTICON if SMILE.fullmatch(token) else SIGN
        if SMALL_NUMBER.fullmatch(token):
            return NUMBER + (ORDINAL if rules.ordinals else SHORT)
        return NUMBER + (SHORT if rules.ordinals and token[-1].isdecimal() else PLAIN)

    known = dict.fromkeys(rules.continuing, LOWER)
    for word in rules.common:
        role = ARTICLE if word in rules.before_ordinals else SHORT if len(word) == 1 and short else PLAIN
        known[word] = face_of(word[0]) + role
        known[capitalised(word, rules)] = STARTER + role
    for word in rules.before_ordinals - rules.common:
        known[word] = LOWER + ARTICLE
    known |= dict.fromkeys(rules.after_ordinals, MONTH)
    if rules.ordinals:
        known |= {numeral: CAPITAL + ORDINAL for numeral in ROMAN if numeral not in known}
    for role, words in ((ABBREVIATION, rules.abbreviations), (CLOSING, rules.closing), (TITLE, rules.titles)):
        known |= {f"{form}.": face_of(form[0]) + role for form in with_capitals(words, rules)}
    known |= MARKS | {";": SEMICOLON}
    known |= dict.fromkeys(rules.stops, PERIOD) | dict.fromkeys(rules.opening_quotes, QUOTE)
    return Automaton(known, short, kind_of_unknown, table_of(step))


def face_of(letter: str) -> int:
    if letter.islower():
        return LOWER if letter.title() != letter else CASELESS  # Georgian has no capitals to start with
    return CAPITAL if letter.istitle() else CASELESS


def capitalised(word: str, rules: Rules) -> str:
    return ("İ" if rules.dotless_i and word[0] == "i" else word[0].title()) + word[1:]


def with_capitals(words: frozenset[str], rules: Rules) -> set[str]:
    """Abbreviations as they stand at a sentence's start too. A capital alone is an initial already."""
    return {*words, *(capitalised(word, rules) for word in words if len(word) > 1)}
