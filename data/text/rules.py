"""A language's spelling, as data: from `languages.toml`, the user's settings, and what a corpus taught.

A normaliser stores its rules whole, so vectors do not depend on the file of a later release.
"""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from ...infra.records import Record

Words = frozenset[str]
ANY = "any"
VOWELS = "aeiouyàáâãäåæèéêëěìíîïıòóôõöøœùúûüůýąę"


@dataclass(frozen=True)
class Rules:
    language: str = ANY
    common: Words = field(default_factory=frozenset)
    """Words that are normally in lower case, so that their capital shows a new sentence."""
    continuing: Words = field(default_factory=frozenset)
    """In a script without case, words that go on with a sentence after a quotation."""
    titles: Words = field(default_factory=frozenset)
    """Abbreviations that never end a sentence, such as `Dr.` and `e.g.`"""
    abbreviations: Words = field(default_factory=frozenset)
    """Those that end one only before a common word with a capital."""
    closing: Words = field(default_factory=frozenset)
    """Those that end one before any capital, such as `etc.`"""
    elisions: Words = field(default_factory=frozenset)
    """What is split off with its apostrophe, as `l` is in `l'eau`."""
    stops: Words = field(default_factory=frozenset)
    """Further marks that end a sentence."""
    opening_quotes: Words = field(default_factory=frozenset)
    """Marks that open a quotation here, but only close one elsewhere."""
    ordinals: bool = False
    """A number with a stop is an ordinal, as in `4. Mai`."""
    before_ordinals: Words = field(default_factory=frozenset)
    """Words that show the next number to be one, as `after_ordinals` show the last."""
    after_ordinals: Words = field(default_factory=frozenset)
    lower_case_starts: bool = False
    """Sentences often start in lower case, so that is no sign of an unlisted abbreviation."""
    letters: Words = field(default_factory=frozenset)
    """Letters that a key writes as others, each as `ي=ی`."""
    dotless_i: bool = False
    """The lower case of `I` is `ı`."""
    unspaced: bool = True
    """Runs of the scripts that have no spaces are split into words."""
    words: Words = field(default_factory=frozenset)
    """The words of segmented text in those scripts, each as `word=cost`."""

    def plus(self, **more: Iterable[str]) -> Self:
        """These rules with further words in the fields named."""
        joined: dict[str, Any] = {name: getattr(self, name).union(words) for name, words in more.items()}
        return replace(self, **joined)

    def to_record(self) -> Record:
        values = ((each.name, getattr(self, each.name)) for each in fields(self))
        return {name: " ".join(sorted(v)) if isinstance(v, frozenset) else v for name, v in values}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        known = {each.name: record[each.name] for each in fields(cls) if each.name in record}
        lists: Record = {name: frozenset(known[name].split()) for name in WORD_FIELDS if name in known}
        return cls(**known | lists)


WORD_FIELDS = [each.name for each in fields(Rules) if each.type == Words]


@cache
def _tables() -> dict[str, Record]:
    return tomllib.loads(Path(__file__).with_name("languages.toml").read_text("utf-8"))


def languages() -> list[str]:
    """The codes of the languages that have rules of their own."""
    return [code for code, table in _tables().items() if "common" in table]


def code_of(language: str) -> str | None:
    """The table for a language's code or name. A region, as in `pt-BR`, does not count."""
    wanted = language.lower().replace("_", "-").partition("-")[0]
    for code, table in _tables().items():
        if code != "all" and wanted in (code, table.get("name"), *table.get("aliases", "").split()):
            return code
    return None


@cache
def rules_of(language: str) -> Rules:
    """A language without a table gets the rules for any language."""
    if (code := code_of(language)) is None:
        return replace(_for_any_language(), language=language)
    table, shared = _tables()[code], _tables()["all"]
    own = Rules.from_record({**_tables().get(table.get("like", ""), {}), **table, "language": code})
    listed = own.titles | own.abbreviations | own.closing
    return own.plus(**{name: set(words.split()) - listed for name, words in shared.items()})


def _for_any_language() -> Rules:
    """English, and what other languages have that cannot be taken for an ordinary word."""
    english, every = rules_of("en"), [rules_of(code) for code in languages()]

    def gathered(name: str) -> set[str]:
        return {word for rules in every for word in getattr(rules, name)}

    common = gathered("common")
    short_forms = {
        name: frozenset(
            word
            for word in gathered(name)
            if word.lower() not in common
            and (word in getattr(english, name) or "." in word or (len(word) > 1 and _has_no_vowel(word)))
        )
        for name in ("titles", "abbreviations", "closing")
    }
    shared = ("common", "continuing", "elisions", "before_ordinals", "after_ordinals")
    return Rules(lower_case_starts=True).plus(**short_forms, **{name: gathered(name) for name in shared})


def _has_no_vowel(word: str) -> bool:
    """No Latin vowel, that is: this is true of every word in another script."""
    return set(word.lower()).isdisjoint(VOWELS)
