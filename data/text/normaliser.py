"""The one normaliser, which training, look-up and tagging share, and which is stored with the vectors.

`split` and `sentences` give spans into the original text; `key` turns a token into a vocabulary key.
"""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Self

from ...infra.records import Record, check_version
from . import first_release
from .keys import SPECIALS as SPECIALS
from .keys import Speller
from .rules import Rules, rules_of
from .segmenter import CUT, UNSPACED, Segmenter
from .sentences import KIND_BITS, STARTED, STARTS, Automaton, automaton_of
from .settings import TextSettings
from .tokens import dialect_of, token_pattern

VERSION = 2
FIRST_SETTINGS = ("language", "keep_case", "keep_digits")
Span = tuple[int, int]

# Equal normalisers, such as those of several taggers, share what takes time to build.
_dialect, _speller, _segmenter = lru_cache(16)(dialect_of), lru_cache(16)(Speller), lru_cache(16)(Segmenter)


@dataclass(frozen=True, init=False, repr=False)
class Normaliser:
    settings: TextSettings
    rules: Rules
    version: int

    def __init__(
        self, settings: TextSettings | None = None, rules: Rules | None = None, version: int = VERSION
    ) -> None:
        """Without `rules`, it has those that the settings call for, and has learnt nothing."""
        settings = settings or TextSettings()
        if version == 1:
            merged = rules_of("arabic").letters if settings.language == "arabic" else frozenset()
            rules = Rules(letters=merged, unspaced=False)
        vars(self).update(settings=settings, rules=rules or settings.rules(), version=version)

    def __reduce__(self) -> tuple[type[Self], tuple[TextSettings, Rules, int]]:
        return type(self), (self.settings, self.rules, self.version)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches each token, and each line feed, in a text that has been through `with_cuts`."""
        return token_pattern(first_release.DIALECT if self.version == 1 else _dialect(self.rules))

    @cached_property
    def automaton(self) -> Automaton:
        return first_release.automaton() if self.version == 1 else automaton_of(self.rules)

    @cached_property
    def speller(self) -> Speller:
        return _speller(self.settings, self.rules, self.version)

    def with_cuts(self, text: str) -> str:
        """The text, with a control character between the words of scripts that have no spaces."""
        return _segmenter(self.rules.words).with_cuts(text) if self._must_cut(text) else text

    def split(self, text: str) -> list[Span]:
        """Where each token starts and ends."""
        if not self._must_cut(text):
            return [match.span() for match in self.pattern.finditer(text) if match[0] != "\n"]
        # A space stands in for any CUT that the text has already, so that all the others are ours.
        cut, spans, end, added = self.with_cuts(text.replace(CUT, " ")), [], 0, 0
        for match in self.pattern.finditer(cut):
            added += cut.count(CUT, end, match.start())
            end = match.end()
            if match[0] != "\n":
                spans.append((match.start() - added, end - added))
        return spans

    def sentences(self, text: str) -> list[list[Span]]:
        """The same spans, by sentence. A line feed always ends one."""
        kind_of, moves = self.automaton.kind_of, self.automaton.moves
        found: list[list[Span]] = []
        state = end = 0
        for span in self.split(text):
            gap, end = text[end : span[0]], span[1]
            if not found or "\n" in gap:
                found.append([])
                state = 0
            attached = bool(found[-1]) and (not gap or min(gap) > " ")
            move = moves[((state << KIND_BITS) + kind_of(text[span[0] : end])) * 2 + attached]
            if move & STARTS:
                found.append([])
            elif move & STARTED:
                found.append([found[-1].pop()])
            found[-1].append(span)
            state = move >> 2
        return found

    def key(self, token: str) -> str:
        """The vocabulary's spelling of a token. It is never empty, and holds no white space."""
        return self.speller.key(token)

    def keys(self, tokens: Iterable[str]) -> list[str]:
        """The key of each token, far quicker than `key` in a loop."""
        return self.speller.keys(tokens)

    def _must_cut(self, text: str) -> bool:
        return self.rules.unspaced and not text.isascii() and bool(UNSPACED.search(text))

    def to_record(self) -> Record:
        settings = {name: list(v) if isinstance(v, tuple) else v for name, v in asdict(self.settings).items()}
        if self.version == 1:
            return {"version": 1, **{name: settings[name] for name in FIRST_SETTINGS}}
        return {"version": self.version, **settings, "rules": self.rules.to_record()}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        check_version(record, VERSION, "The stored normaliser")
        given: Record = {name: tuple(v) if isinstance(v, list) else v for name, v in record.items()}
        version, rules = given.pop("version"), given.pop("rules", None)
        return cls(TextSettings(**given), Rules.from_record(rules) if version > 1 else None, version)
