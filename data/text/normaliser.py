"""The one normaliser, which training, look-up and tagging share, and which is stored with the vectors.

`split` and `sentences` give spans into the original text; `key` turns a token into a vocabulary key.
"""

import dataclasses
import re
from collections.abc import Iterable
from typing import Literal, Self
from unicodedata import is_normalized, normalize

from ...infra.records import Record, check_version
from .sentences import INSIDE, kind_of, step
from .settings import TextSettings
from .tokens import INVISIBLE, SPACE, token_pattern

VERSION = 1
SPECIALS = ("PADDING", "UNKNOWN")
NORMALISED_AT_ONCE = 256  # characters
Span = tuple[int, int]

CHUNK = re.compile(r"\n|[^\x00-\x20]+")
ORDINARY = re.compile(r"[A-Za-z0-9][A-Za-z0-9.,:/&-]*")  # which is plain already
NUMBER = re.compile(r"\d+(?:[.,٫٬]\d+)*")
ARABIC_MARKS = r"\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed"
SILENT = re.compile(f"[{SPACE}{INVISIBLE}{ARABIC_MARKS}]+")
ALEFS = re.compile("[آأإٱ]")
RESPELT = re.compile(f"[{SPACE}{INVISIBLE}{ARABIC_MARKS}{ALEFS.pattern[1:-1]}]")
PLAIN = {
    **dict.fromkeys("‘’‚‛`´‹›", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys("—―", "--"),
    "⁄": "/",
    "\\/": "/",
}
FANCY = re.compile("|".join(map(re.escape, PLAIN)))
PENN = {"''": '"', "-lrb-": "(", "-rrb-": ")", "-lcb-": "{", "-rcb-": "}", "-lsb-": "[", "-rsb-": "]"}


def _normalised(form: Literal["NFC", "NFKC"], token: str) -> str:
    """In parts, since sorting a run of combining marks takes quadratic time. A real word is one part."""
    if len(token) <= NORMALISED_AT_ONCE:
        return normalize(form, token)
    starts = range(0, len(token), NORMALISED_AT_ONCE)
    return "".join(normalize(form, token[start : start + NORMALISED_AT_ONCE]) for start in starts)


class Normaliser:
    def __init__(self, settings: TextSettings | None = None) -> None:
        self.settings = settings or TextSettings()

    def split(self, text: str) -> list[Span]:
        """Where each token starts and ends."""
        return [match.span() for match in token_pattern().finditer(text) if match[0] != "\n"]

    def sentences(self, text: str) -> list[list[Span]]:
        """The same spans, by sentence. A line feed always ends one."""
        found: list[list[Span]] = [[]]
        state = INSIDE
        for chunk in CHUNK.finditer(text):
            if chunk[0] == "\n":
                found.append([])
                state = INSIDE
                continue
            for index, token in enumerate(token_pattern().finditer(text, *chunk.span())):
                starts, state = step(state, kind_of(token[0]), index > 0)
                if starts:
                    found.append([])
                found[-1].append(token.span())
        return [sentence for sentence in found if sentence]

    def key(self, token: str) -> str:
        """The vocabulary's spelling of a token. It is never empty, and holds no white space."""
        settings = self.settings
        if not ORDINARY.fullmatch(token):
            token = self._plain(token)
        if not (settings.keep_digits or token.isalpha()):
            token = NUMBER.sub("0", token)
        if not settings.keep_case:
            return token.lower()
        return token.capitalize() if token in SPECIALS else token

    def keys(self, tokens: Iterable[str]) -> list[str]:
        """The key of each token. Most are plain letters, and need no call."""
        if self.settings.keep_case:
            return list(map(self.key, tokens))
        respelt = (RESPELT if self.settings.language == "arabic" else SILENT).search
        return [
            token.lower()
            if token.isalpha() and (token.isascii() or (is_normalized("NFKC", token) and not respelt(token)))
            else self.key(token)
            for token in tokens
        ]

    def _plain(self, token: str) -> str:
        if not token.isascii():
            # NFKC would turn an acute accent that stands for an apostrophe into a space and a mark.
            token = _normalised("NFKC", token.replace("´", "'"))
            if self.settings.language == "arabic":
                token = ALEFS.sub("ا", token)
        token, silenced = SILENT.subn("", token)
        if silenced:
            token = _normalised("NFC", token) or "-"  # tatweel alone is written as a dash
        if token.isalpha():
            return token
        token = FANCY.sub(lambda match: PLAIN[match[0]], token)
        return PENN.get(token.lower(), token)

    def to_record(self) -> Record:
        return {"version": VERSION, **dataclasses.asdict(self.settings)}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        check_version(record, VERSION, "The stored normaliser")
        return cls(TextSettings(**{name: value for name, value in record.items() if name != "version"}))
