"""From a token to its key: the one spelling that the vocabulary has for all the ways of writing it."""

import re
from collections.abc import Iterable
from typing import Literal
from unicodedata import is_normalized, normalize

from .rules import Rules
from .settings import TextSettings
from .tokens import INVISIBLE, SPACE

SPECIALS = ("PADDING", "UNKNOWN")
NORMALISED_AT_ONCE = 256  # characters

ORDINARY = re.compile(r"[A-Za-z0-9][A-Za-z0-9.,:/&-]*")  # which is plain already
NUMBER = re.compile(r"\d+(?:[.,٫٬]\d+)*")
ARABIC_MARKS = r"\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed"
SILENT = f"{SPACE}{INVISIBLE}{ARABIC_MARKS}"
# Hebrew and Syriac points, and the stress mark over a Cyrillic letter.
OPTIONAL_MARKS = (
    r"[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0730-\u074a]+|(?<=[Ѐ-ӿ])[\u0300\u0301]+"
)
DOT_OVER_I = re.compile("(?<=i)\u0307+")
PLAIN = {
    **dict.fromkeys("‘’‚‛`´‹›", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys("—―", "--"),
    "⁄": "/",
    "\\/": "/",
}
HEBREW_PUNCTUATION = {"״": '"', "׳": "'", "־": "-"}
PENN = {"''": '"', "-lrb-": "(", "-rrb-": ")", "-lcb-": "{", "-rcb-": "}", "-lsb-": "[", "-rsb-": "]"}


def _normalised(form: Literal["NFC", "NFKC"], token: str) -> str:
    """In parts, since sorting a run of combining marks takes quadratic time. A real word is one part."""
    if len(token) <= NORMALISED_AT_ONCE:
        return normalize(form, token)
    starts = range(0, len(token), NORMALISED_AT_ONCE)
    return "".join(normalize(form, token[start : start + NORMALISED_AT_ONCE]) for start in starts)


class Speller:
    def __init__(self, settings: TextSettings, rules: Rules, version: int) -> None:
        """Version 1 kept optional marks outside Arabic, and the dot of `İ`."""
        self._settings, self._later = settings, version > 1
        pairs = [(pair[0], pair[2]) for pair in sorted(rules.letters)]
        letters = {old.upper(): new.upper() for old, new in pairs if len(old.upper() + new.upper()) == 2}
        letters |= dict(pairs) | ({"I": "ı"} if rules.dotless_i and not settings.keep_case else {})
        self.letters = str.maketrans(letters)
        self._ascii_is_plain = not any(map(str.isascii, letters))
        self.silent = re.compile(f"[{SILENT}]+" + f"|{OPTIONAL_MARKS}" * self._later)
        self._respelt = re.compile(f"[{SILENT}İ{''.join(letters)}]")
        self.plain_marks = PLAIN | HEBREW_PUNCTUATION if self._later else PLAIN
        self._fancy = re.compile("|".join(map(re.escape, self.plain_marks)))

    def key(self, token: str) -> str:
        settings = self._settings
        if not (self._ascii_is_plain and ORDINARY.fullmatch(token)):
            token = self._plain(token)
        if not (settings.keep_digits or token.isalpha()):
            token = NUMBER.sub("0", token)
        if settings.keep_case:
            return token.capitalize() if token in SPECIALS else token
        token = token.lower()
        return _normalised("NFC", DOT_OVER_I.sub("", token)) if "i\u0307" in token and self._later else token

    def keys(self, tokens: Iterable[str]) -> list[str]:
        """Most tokens are plain letters, and need no call."""
        if self._settings.keep_case:
            return list(map(self.key, tokens))
        respelt, plain = self._respelt.search, self._ascii_is_plain
        return [
            token.lower()
            if token.isalpha()
            and ((plain and token.isascii()) or (is_normalized("NFKC", token) and not respelt(token)))
            else self.key(token)
            for token in tokens
        ]

    def _plain(self, token: str) -> str:
        if not token.isascii():
            # NFKC would turn an acute accent that stands for an apostrophe into a space and a mark.
            token = _normalised("NFKC", token.replace("´", "'"))
        token, silenced = self.silent.subn("", token.translate(self.letters) if self.letters else token)
        if silenced:
            token = _normalised("NFC", token) or "-"  # tatweel alone is written as a dash
        if token.isalpha():
            return token
        token = self._fancy.sub(lambda match: self.plain_marks[match[0]], token)
        return PENN.get(token.lower(), token)
