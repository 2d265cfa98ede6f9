"""A template's call, and the visible text of those that `templates.toml` knows by name."""

import re
import tomllib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

NAMED = re.compile(r"\s*([\w -]{1,40})=")
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
NUMBER = re.compile(r"[-−+]?[\d.,/+]*\d[\d.,/+e-]*")
RANGES = {"-": "–", "–": "–", "x": " by ", "×": " × ", "+/-": " ± ", "±": " ± ", ",": ", "}
RANGES |= {word + hyphen: f" {word} " for word in ("to", "and", "or", "by") for hyphen in ("", "(-)")}
UNITS = {"C": "°C", "F": "°F", "km2": "km²", "m2": "m²", "m3": "m³", "sqmi": "sq mi", "sqft": "sq ft"}
POWERS = {"2": "²", "3": "³", "-1": "⁻¹", "-2": "⁻²"}
MONTHS = "January February March April May June July August September October November December"
DATE_FORMATS = ("dmy", "mdy", "ymd", "iso", "none")
DATE_SIGNS = {"ja": "年月日", "zh": "年月日", "ko": "년월일"}


@lru_cache(4096)
def letters_of(name: str) -> str:
    """A template's name, as it is looked up."""
    return "".join(name.lower().replace("_", "").split())


class Call(NamedTuple):
    name: str
    """As it is written."""
    arguments: dict[str, str]
    """Those without a name are numbered from 1."""
    language: str
    """The wiki's, or ""."""

    @classmethod
    def of(cls, parts: list[str], language: str) -> Self:
        name, colon, first = parts[0].partition(":")  # {{formatnum:4200}}
        arguments, position = {}, 0
        for argument in [first, *parts[1:]] if colon else parts[1:]:
            if "=" in argument and (named := NAMED.match(argument)):
                arguments[named[1].strip()] = argument[named.end() :].strip()
            else:
                position += 1
                arguments[str(position)] = argument.strip()
        return cls(name.strip(), arguments, language)

    @property
    def unnamed(self) -> list[str]:
        return [value for name, value in self.arguments.items() if value and name.isdecimal()]

    def pick(self, *names: str) -> str:
        """The first of these arguments that is given. `$` is the last without a name."""
        for name in names:
            if value := "".join(self.unnamed[-1:]) if name == "$" else self.arguments.get(name):
                return value
        return ""


Rule = Callable[[Call], str]


def _shown(form: str) -> Rule:
    pieces = PLACEHOLDER.split(form)

    def rule(call: Call) -> str:
        filled = list(pieces)
        for at in range(1, len(pieces), 2):
            if pieces[at] in ("*", "+"):
                filled[at] = (" " * (pieces[at] == "*")).join(call.unnamed)
                continue
            filled[at] = call.pick(*pieces[at].split("|"))
            if not (filled[at] or pieces[at].endswith("|")):
                return ""
        return "".join(filled).rstrip(" ") if pieces[1:] else form

    return rule


def _convert(call: Call) -> str:
    """`3|to|5|m|ft` is `3 to 5 m`, and `6|ft|2|in|m` is `6 ft 2 in`. The converted value is left out."""
    values = call.unnamed[:12]
    text, rest = "".join(values[:1]), values[1:]
    while len(rest) > 1 and rest[0] in RANGES:
        text, rest = text + RANGES[rest[0]] + rest[1], rest[2:]
    units = 3 if len(rest) > 2 and NUMBER.fullmatch(rest[1][:40]) and not NUMBER.match(rest[2][:40]) else 1
    return " ".join([text, *(UNITS.get(unit, unit) for unit in rest[:units])])


def _date(call: Call) -> str:
    """A year, a month and a day are put in the language's order. Any other date stays as it is written."""
    parts = [value for name in "123" if (value := call.pick(name)) and value.lower() not in DATE_FORMATS]
    if not (parts and re.fullmatch(r"\d{3,4}", parts[0])):
        return " ".join(parts[:1] if " " in "".join(parts[:1]) else parts)
    parts = [part.lstrip("0") for part in parts]
    if call.language in DATE_SIGNS:
        return "".join(map("".join, zip(parts, DATE_SIGNS[call.language], strict=False)))
    if parts[1:] and re.fullmatch("[1-9]|1[0-2]", parts[1]):
        if call.language not in ("", "en"):
            return ".".join(reversed(parts))
        parts[1] = MONTHS.split()[int(parts[1]) - 1]
    return " ".join(reversed(parts))


def _as_of(call: Call) -> str:
    words = "" if "bare" in call.arguments else "as of " if "lc" in call.arguments else "As of "
    return call.pick("alt") or words + _date(call)


def _fraction(call: Call) -> str:
    parts = call.unnamed
    *whole, above, below = parts if len(parts) > 1 else ["1", *(parts or ["2"])]
    return " ".join([*whole, f"{above}/{below}"])


def _value(call: Call) -> str:
    power = f"×10^{call.pick('e')}" if call.pick("e") else ""
    return f"{call.pick('1')}{power} {call.pick('u', 'ul')}".strip()


def _quantity(call: Call) -> str:
    """`892|km|2` is `892 km²`."""
    number, *units = call.unnamed or [""]
    return number + "".join(POWERS.get(unit, f" {unit}") for unit in units)


def _power(call: Call) -> str:
    """Alone, it is the raised letter of a French ordinal."""
    return f"×10^{call.pick('1')}" if call.pick("1") else "e"


def _authors(call: Call) -> str:
    *authors, year = call.unnamed or [""]
    names = f"{authors[0]} et al." if len(authors) > 2 else " and ".join(authors)
    return f"{names} ({year})"


def _names(listed: str) -> list[str]:
    return list(map(letters_of, listed.split("|")))


CODED = {
    rule.__name__[1:]: rule
    for rule in (_convert, _date, _as_of, _fraction, _value, _quantity, _power, _authors)
}
_known = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
NOTES, UNREAD = frozenset(_names(_known["notes"])), tuple(_names(_known["unread"]))
PRONUNCIATIONS = tuple(_names(_known["pronunciations"]))
RULES = {name: _shown(form) for form, names in _known["shown"].items() for name in _names(names)}
RULES |= {name: CODED[rule] for rule, names in _known["coded"].items() for name in _names(names)}


def rule_for(name: str) -> Rule | None:
    """`name` is from `letters_of`."""
    return RULES.get(name) or (RULES.get(name.partition("-")[0] + "-") if "-" in name else None)
