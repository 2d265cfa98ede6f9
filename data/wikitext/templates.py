"""The visible text of the common inline templates. Every other template is dropped, and counted."""

import re
from collections.abc import Callable

Arguments = dict[int | str, str]
Rule = Callable[[Arguments], str]

NAMED = re.compile(r"\s*([\w -]{1,40})=")
NUMBER = re.compile(r"[-−+]?[\d.,/+]*\d[\d.,/+e-]*")
RANGES = {"-": "–", "–": "–", "x": " by ", "×": " × ", "+/-": " ± ", "±": " ± ", ",": ", "}
RANGES |= {word + hyphen: f" {word} " for word in ("to", "and", "or", "by") for hyphen in ("", "(-)")}
UNITS = {"C": "°C", "F": "°F", "km2": "km²", "m2": "m²", "m3": "m³", "sqmi": "sq mi", "sqft": "sq ft"}
MONTHS = "January February March April May June July August September October November December"


def _positional(arguments: Arguments) -> list[str]:
    return [value for name, value in arguments.items() if isinstance(name, int) and value]


def _pick(*names: int | str, form: str = "{}") -> Rule:
    """The first of these arguments that is given."""
    return lambda arguments: next((form.format(arguments[name]) for name in names if arguments.get(name)), "")


def _joined(separator: str, form: str = "{}") -> Rule:
    return lambda arguments: form.format(separator.join(_positional(arguments)))


def _last(arguments: Arguments) -> str:
    return arguments.get("text") or "".join(_positional(arguments)[-1:])


def _convert(arguments: Arguments) -> str:
    """`3|to|5|m|ft` is `3 to 5 m`, and `6|ft|2|in|m` is `6 ft 2 in`. The converted value is left out."""
    values = _positional(arguments)[:12]
    text, rest = "".join(values[:1]), values[1:]
    while len(rest) > 1 and rest[0] in RANGES:
        text, rest = text + RANGES[rest[0]] + rest[1], rest[2:]
    units = 3 if len(rest) > 2 and NUMBER.fullmatch(rest[1][:40]) and not NUMBER.match(rest[2][:40]) else 1
    return " ".join([text, *(UNITS.get(unit, unit) for unit in rest[:units])])


def _date(arguments: Arguments) -> str:
    year, month, day = [*_positional(arguments), "", "", ""][:3]
    if re.fullmatch("0?[1-9]|1[0-2]", month):
        month = MONTHS.split()[int(month) - 1]
    return " ".join(filter(None, [day.lstrip("0"), month, year]))


def _as_of(arguments: Arguments) -> str:
    words = "" if "bare" in arguments else "as of " if "lc" in arguments else "As of "
    return arguments.get("alt") or words + _date(arguments)


def _fraction(arguments: Arguments) -> str:
    parts = _positional(arguments)
    *whole, above, below = parts if len(parts) > 1 else ["1", *(parts or ["2"])]
    return " ".join([*whole, f"{above}/{below}"])


def _value(arguments: Arguments) -> str:
    power = f"×10^{arguments['e']}" if arguments.get("e") else ""
    return f"{arguments.get(1, '')}{power} {_pick('u', 'ul')(arguments)}".strip()


def _authors(arguments: Arguments) -> str:
    *authors, year = _positional(arguments) or [""]
    names = f"{authors[0]} et al." if len(authors) > 2 else " and ".join(authors)
    return f"{names} ({year})"


_first = _pick(1, "text")
FAMILIES: dict[str, Rule] = {
    "convert|cvt|conv": _convert,
    "formatnum|nowrap|nobr|nobreak|avoid wrap|small|smaller|big|larger|sup|sub|em|strong": _first,
    "var|mvar|math|code|tt|mono|kbd|sc|smallcaps|nobold|noitalic|abbr|abbrlink|tooltip|unicode": _first,
    "vanchor|visible anchor|citation needed span|iast|lang-|script/arabic|keypress|w|railgauge": _first,
    "lang|langx|wikt-lang|rtl-lang|script": _pick(2, "text"),
    "transl|translit|transliteration|tlit|color|colour|font color": _last,
    "ill|illm|interlanguage link|interlanguage link multi": _pick("lt", 1),
    "nihongo|nihongo3|nihongo foot": _pick(1, 3, 2),
    "quote|blockquote|cquote|quotation|bquote|poem quote": _pick("text", "quote", 1, form="\n{}\n"),
    "chem|chem2|sic|not a typo|linktext": _joined(""),
    "née": _joined("", "née {}"),
    "sortname|bibleverse|ship": lambda arguments: " ".join(_positional(arguments)[:2]),
    "angbr|angle bracket|vr": _pick(1, form="⟨{}⟩"),
    "gloss": _pick(1, form="'{}'"),
    "lit|literal translation": _pick(1, form="literally '{}'"),
    "circa|c.": _joined(" – ", "c. {}"),
    "us$|usd": _joined("", "US${}"),
    "gbp": _pick(1, form="£{}"),
    "jpy": _pick(1, form="¥{}"),
    "birth date|death date|birth date and age|death date and age|start date|end date|date": _date,
    "as of": _as_of,
    "frac|sfrac|fraction": _fraction,
    "val": _value,
    "e": _pick(1, form="×10^{}"),
    "harvtxt": _authors,
}
RULES = {name: rule for names, rule in FAMILIES.items() for name in names.split("|")}
RULES |= {
    name: _pick(1, form=f"{name.upper()} {{}}") for name in ("hms", "uss", "ss", "rms", "mv", "hmas", "sms")
}
SIGNS = {"ndash": "–", "en dash": "–", "mdash": "—", "em dash": "—", "snd": " – ", "spaced ndash": " – "}
SIGNS |= {"spnd": " – ", "nbsp": " ", "spaces": " ", "thinsp": " ", "·": " · ", "pi": "π", "=": "=", "'": "'"}
SIGNS |= {"'s": "'s", "' \"": "'\"", "\" '": "\"'", "nbhyph": "-"}
RULES |= {name: _joined("", sign) for name, sign in SIGNS.items()}
BY_LETTERS = {name.replace(" ", ""): rule for name, rule in RULES.items()}
CONTROL = re.compile("([\x01\x02])")
# What a template that never closed leaves: lines of `| name = value`, and lone marks.
UNCLOSED = re.compile("\n\x03[^\n]*")


def expand(text: str) -> str:
    """Replace each `\\x01name\\x03argument...\\x02` that the scanner left, innermost first."""
    pieces: list[str] = []
    opened: list[int] = []
    for piece in CONTROL.split(text):
        if piece == "\x01":
            opened.append(len(pieces))
        elif piece != "\x02":
            pieces.append(piece)
        elif opened:
            start = opened.pop()
            pieces[start:] = [_render("".join(pieces[start:]))]
    text = "".join(pieces)
    return UNCLOSED.sub("", text).replace("\x03", " ") if "\x03" in text else text


def _render(call: str) -> str:
    head, *given = call.split("\x03")
    name, colon, first = head.partition(":")  # {{formatnum:4200}}
    name = "".join(name.lower().replace("_", "").split())
    arguments: Arguments = {}
    position = 0
    for argument in [first, *given] if colon else given:
        if named := NAMED.match(argument):
            key = named[1].strip()
            arguments[int(key) if key.isdecimal() else key] = argument[named.end() :].strip()
        else:
            position += 1
            arguments[position] = argument.strip()
    rule = BY_LETTERS.get(name) or BY_LETTERS.get(name.partition("-")[0] + "-")
    return rule(arguments) if rule else ""
