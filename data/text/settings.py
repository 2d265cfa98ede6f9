"""How text becomes tokens, sentences and keys."""

import re
from dataclasses import dataclass, replace

from ...infra.errors import require
from .rules import ANY, Rules, code_of, rules_of

CODE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,2}")
ABBREVIATION = re.compile(r"[^\W\d_][^\s\d_]{0,19}")
LETTER_PAIR = re.compile(r"[^\W\d_]=[^\W\d_]")


@dataclass(frozen=True)
class TextSettings:
    """How text becomes tokens, sentences and keys. These are stored with the vectors."""

    language: str = ANY
    """A code such as `de`. `any` goes by the dump or the text; `arabic` also merges the alef forms."""
    keep_case: bool = False
    """Keep `Apple` and `apple` apart."""
    keep_digits: bool = False
    """Keep numbers as they are written, not as `0`."""
    abbreviations: tuple[str, ...] = ()
    """Further words whose stop does not end a sentence, such as `Tsd.`"""
    elisions: tuple[str, ...] = ()
    """Further words that are split off with their apostrophe, such as `dell'`."""
    letters: tuple[str, ...] = ()
    """Further letters that keys write as others, such as `ё=е`."""

    def __post_init__(self) -> None:
        known = self.language == ANY or code_of(self.language) or CODE.fullmatch(self.language)
        require(bool(known), "text.language", self.language, "give a code such as de or pt-BR, or any")
        for name in ("abbreviations", "elisions"):
            for word in getattr(self, name):
                remedy = "give one word of up to 20 letters"
                require(bool(ABBREVIATION.fullmatch(word)), f"text.{name}", word, remedy)
        for pair in self.letters:
            require(bool(LETTER_PAIR.fullmatch(pair)), "text.letters", pair, "write two letters, as in ё=е")

    def rules(self, otherwise: str = ANY) -> Rules:
        """The rules of this language, or of `otherwise` if none is set, with the user's additions."""
        rules = rules_of(otherwise if self.language == ANY else self.language)
        if not (self.abbreviations or self.elisions or self.letters):
            return rules
        respelt = {pair[0] for pair in self.letters}
        kept = frozenset(pair for pair in rules.letters if pair[0] not in respelt)
        return replace(rules, letters=kept).plus(
            abbreviations=(word.rstrip(".") for word in self.abbreviations),
            elisions=(word.rstrip("'’").lower() for word in self.elisions),
            letters=self.letters,
        )
