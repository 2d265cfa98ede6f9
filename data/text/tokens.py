"""What a token is: one regular expression, in the style of the Penn Treebank.

No alternative looks across white space, so a text's tokens are those of its chunks, and the bulk path
tokenises each distinct chunk once. Every look-ahead is bounded, so time is linear.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from .rules import VOWELS, Rules
from .sentences import with_capitals

# Soft hyphen, joiners, direction marks and variation selectors: part of a word, but not of its key.
INVISIBLE = (
    r"\u00ad\u034f\u061c\u180b-\u180e\u200c-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    r"\U000e0000-\U000e01ef"
)
SPACE = r"\s\x00-\x1f\x7f-\x9f\u200b"
UNSPLIT = re.compile(rf"\n|[^{SPACE}{INVISIBLE}][^{SPACE}]*")

LETTER = r"[^\W\d_]"
FIRST_OF_TWO = r"(?=[cCgGwWdD])(?i:can(?=not\b)|(?:gon|wan)(?=na\b)|got(?=ta\b)|(?:do|does|did)(?=nt\b))"
CASED = r"[A-Za-zÀ-ÖØ-öø-ɏΑ-ωЀ-ӿ]"
CASELESS = r"(?:(?=\w)[א-תء-يٱ-ۓ\u0904-\u0dc6ก-ฮ](?<!\d))"  # of the scripts that write initials with a stop
NUMBER_SPACE = r"[\xa0\u2007\u2009\u202f]"
MARKS = "<marks>"  # stands for the combining marks, which take a moment to list
INNER = rf"[\w{MARKS}]"
WORD_END = rf"(?!{INNER})"
CLITIC = rf"['’`´](?i:s|m|d|re|ve|ll){WORD_END}"


@cache
def _combining_marks() -> str:
    """The ranges of marks, which `\\w` leaves out. Beyond them, the planes of rarer scripts count whole."""
    runs = groupby(range(0x300, 0x10000), lambda point: unicodedata.category(chr(point))[0] == "M")
    ranges = (list(points) for is_mark, points in runs if is_mark)
    return "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in ranges) + r"\U00010000-\U0001efff"


def one_of(words: Iterable[str]) -> str:
    """Grouped by first letter, so that most words fail after one comparison per group. Longer ones first."""
    groups = groupby(sorted(words, key=lambda word: (word[0], -len(word), word)), lambda word: word[0])
    listed = (f"{re.escape(first)}(?:{'|'.join(re.escape(w[1:]) for w in rest)})" for first, rest in groups)
    return f"(?:{'|'.join(listed) or '(?!)'})"


def whole_word() -> str:
    """Before white space, what this matches is always one token."""
    return rf"(?!{FIRST_OF_TWO})\w[\w{_combining_marks()}]*+"


class Dialect(NamedTuple):
    """The parts of the pattern that differ between languages, and between releases."""

    abbreviation: str
    """With its stop. Such a word has at most `longest` characters before a stop."""
    longest: int
    elision: str
    joints: tuple[str, ...]
    """What else a word may have inside it."""
    plain_end: str
    """Before this, a run of letters or digits is surely a whole token."""


def dialect_of(rules: Rules) -> Dialect:
    listed = with_capitals(rules.titles | rules.abbreviations | rules.closing, rules)
    # A letter alone is an initial, unless it is a word. A syllable of an Indian script counts as a letter.
    word = one_of(["I", *(each for each in rules.common if len(each) < 4)])
    syllable = rf"{CASELESS}(?:(?<=\u094d){CASELESS}|(?!\w)[\u0900-\u0e4e]){{0,3}}+"
    initial = rf"(?!{word}\.)(?:{CASED}|{syllable})"
    return Dialect(
        rf"(?:{syllable}\.){{1,8}}{syllable}\.?{WORD_END}"
        rf"|(?:{one_of(listed)}|{initial})\.(?![.a-z]|[A-Z]\b)",
        max(6, *(len(each.partition(".")[0]) for each in listed)),
        rf"(?=\w{{1,12}}+['’])(?i:{one_of(rules.elisions)})(?!{CLITIC})['’](?=(?i:[h{VOWELS}]))",
        (
            r"[-‐‑&·״־]",
            rf'(?<=[א-ת])["”](?=[א-ת](?:ים|ות|ית|י)?{WORD_END})',  # a Hebrew acronym
            rf"(?<=[A-ZÅÄÖ\d]):(?=[a-zåäö]{{1,6}}{WORD_END})",  # EU:n
            rf"(?<=\d)(?<!\d{{4}}){NUMBER_SPACE}(?=\d{{3}}(?!\d))",  # 12 500
        ),
        r'(?=[ \n\t;)،؛]|,\D|"(?![א-ת]))',
    )


@lru_cache(16)
def token_pattern(dialect: Dialect) -> re.Pattern[str]:
    """Matches each token, and each line feed."""
    joint = "|".join(
        [
            *dialect.joints,
            rf"(?!{CLITIC})['’׳]",  # O'Brien
            r"(?<=\d)[.,:/–٫٬](?=\d)",  # 3.5, 10:30, 1914–18
            r"(?<=[A-Za-z\d])\.(?=[a-z])",  # example.com
            r"(?<=\b[A-Z])\.(?=[A-Z]\b)",  # B.A.T
        ]
    )
    rest = rf"(?:(?:{joint})\w{INNER}*+)*+"
    # The alternatives with these are short cuts, which spare most words the costlier cases after them.
    plain_end, too_long = dialect.plain_end, dialect.longest + 1
    alternatives = [
        r"\n",
        r'[,()"]|[.،؛](?=\s)',
        rf"[ABEFH-VX-Zabefh-vx-z][A-Za-z]*+{plain_end}",
        FIRST_OF_TWO,
        rf"[A-Za-z0-9]++(?:-[A-Za-z0-9]++)*+(?:{plain_end}|(?:(?<=\d)|(?<=[A-Za-z]{{{too_long}}}))(?=\.\s))",
        rf"{LETTER}++(?:{plain_end}|(?<={LETTER}{{{too_long}}})(?=\.\s))",
        rf'(?:(?:https?|ftp)://|www\.)[^{SPACE}<>"]*[\w/=]',
        r"\w[\w.+-]{0,63}+@\w[\w-]*+(?:\.\w[\w-]*+)*+",
        rf"(?={LETTER}[^.\s]{{0,{dialect.longest - 1}}}+\.)(?:"
        rf"(?:{CASED}{{1,2}}\.){{2,8}}+(?:[-‐‑]\w{INNER}*+{rest})?{WORD_END}"  # U.S., Ph.D., U.S.-led
        rf"|{dialect.abbreviation})",
        r"[A-Z]{1,3}\$",
        rf"[A-Za-z]{{2,6}}(?=[nN]['’`´][tT]{WORD_END})|[nN]['’`´][tT]{WORD_END}|{CLITIC}",
        dialect.elision,  # l'eau
        rf"\w{INNER}*+{rest}",
        r"-[LR][RCS]B-|\.{2,}|[!?]+|-{2,}|''|``|\*+|=+|<+|>+|~+|\++|#+",
        rf"[:;]-?[()DP](?![^{SPACE}.!])",
        rf"(?<![\w.)\]\"”])\.\d+{rest}",  # .45
        rf"[^{SPACE}{INVISIBLE}][{MARKS}]*+",
    ]
    return re.compile("|".join(alternatives).replace(MARKS, _combining_marks() + INVISIBLE))
