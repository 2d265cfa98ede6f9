"""From the calls that the scanner left in a text to what they show, innermost first.

A template is known by name, or else defined in the dump, or else guessed. What is dropped leaves a mark.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress

from .definitions import Unsupported, filled, name_of
from .guesses import Place, guess
from .templates import NOTES, PRONUNCIATIONS, UNREAD, Call, letters_of, rule_for

START, END, ARGUMENT = "\x01\x02\x03"
HOLE, LOSS = "\x04\x05"  # where something was dropped; the second, from the middle of a sentence
CALLED = re.compile(rb"\x01([^\x01-\x04:]+)")
# What a template that never closed leaves: lines of `| name = value`, and lone marks.
UNCLOSED = re.compile("\n\x03[^\n]*")
MARGINAL = re.compile(r"\[.*\]|[?*†]?")  # `[citation needed]`
MOST_EXPANSIONS, MOST_ADDED = 30, 300  # for one call in a page: definitions used, and characters
BEFORE, AFTER = 80, 4  # characters of a template's place
ALONE, WITHIN = Place("", ""), Place("a ", " a")


def unknown_names(scanned: bytes) -> set[str]:
    """The templates in a scanned page whose definitions would be of use."""
    names = (name.decode() for name in set(CALLED.findall(scanned)))
    return {name_of(name) for name in names if not rule_for(letters_of(name))}


def _place(earlier: list[str], later: str) -> Place:
    before = earlier[-1][-BEFORE:]
    if len(before) < BEFORE:
        before = "".join([each[-BEFORE:] for each in earlier[-8:]]).replace(HOLE, "").replace(LOSS, "")
    return Place(before.rpartition("\n")[2], later[:AFTER].partition("\n")[0])


class Expander:
    def __init__(
        self, language: str, definitions: Mapping[str, str], scan: Callable[[str], str], dropped: Counter[str]
    ) -> None:
        """`scan` reads the wikitext of an expanded definition. Dropped templates are counted in `dropped`."""
        self._language, self._definitions, self._scan, self._dropped = language, definitions, scan, dropped
        self._budget = self._depth = 0

    def expand(self, text: str, around: Place = ALONE) -> str:
        """Replace each `START name ARGUMENT argument ... END`."""
        first, *calls = text.split(START)
        pieces, opened = [around.before, first.replace(END, "")], list[int]()
        for left, call_and_rest in zip(reversed(range(len(calls))), calls, strict=True):
            opened.append(len(pieces))
            opening, *rests = call_and_rest.split(END)
            pieces.append(opening)
            for rest in rests:
                if opened:
                    start = opened.pop()
                    inside = "".join(pieces[start:]).replace(HOLE, "").replace(LOSS, "")
                    del pieces[start:]
                    # Inside another template, it is part of whatever that one shows.
                    place = WITHIN if opened else _place(pieces, rest or ("" if left else around.after))
                    pieces.append(self._shown(Call.of(inside.split(ARGUMENT), self._language), place))
                pieces.append(rest)
        text = "".join(pieces[1:])
        return UNCLOSED.sub("", text).replace(ARGUMENT, " ") if ARGUMENT in text else text

    def _shown(self, call: Call, place: Place) -> str:
        if not self._depth:
            self._budget = MOST_EXPANSIONS
        name = letters_of(call.name)
        rule, shown = rule_for(name), None
        if rule and (text := rule(call)):
            return (
                text.strip("\n")
                if text[0] == "\n" and place.is_mid_sentence and ":" not in place.before[-2:]
                else text
            )
        if name in NOTES or name.endswith("icon") or (rule and "1" not in call.arguments):
            shown = ""
        elif name.startswith(PRONUNCIATIONS) and not name.startswith(UNREAD):
            shown = None if place.is_aside else call.pick("1") or None
        elif (shown := self._defined(call, place)) is None and not (rule or name.startswith(UNREAD)):
            shown = guess(call, place)
        if shown:
            return shown
        if not self._depth:
            self._dropped[" ".join(call.name.lower().replace("_", " ").split())] += 1
        return LOSS if shown is None and place.is_mid_sentence else HOLE

    def _defined(self, call: Call, place: Place) -> str | None:
        """What the wiki's definition shows, if that can be known. A box or a marginal mark shows ""."""
        definition = self._definitions.get(name_of(call.name))
        if definition is None or not self._budget:
            return None
        self._budget, self._depth = self._budget - 1, self._depth + 1
        try:
            with suppress(Unsupported):
                if definition.startswith("#"):
                    text = self._shown(call._replace(name=definition[1:]), place)
                else:
                    wikitext = filled(definition, call.arguments)
                    # The letters make it the middle of a line, which keeps its spaces and its templates.
                    text = self.expand(self._scan(f"a{wikitext}a").strip()[1:-1], place)
                shown = text.replace(HOLE, "")
                if LOSS in text:
                    return None
                too_long = len(shown) > sum(map(len, call.arguments.values())) + MOST_ADDED
                return "" if too_long or "\n" in shown or MARGINAL.fullmatch(shown) else shown
            return None
        finally:
            self._depth -= 1
