"""A wiki's own definitions of its templates: what is kept of each, and what it becomes for one call.

Parameters and the simple parser functions are filled in. Other templates stay as calls, for the cleaner to
take in turn. A definition that needs Lua or arithmetic gives nothing, and the template is guessed.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from .templates import letters_of

LONGEST_DEFINITION, DEEPEST = 4000, 30
UNUSED = re.compile(
    r"<!--.*?(?:-->|\Z)|<noinclude>.*?(?:</noinclude>|\Z)|</?includeonly>|<noinclude ?/>", re.S
)
REDIRECT = re.compile(r"\s*#[^\W\d]+\s*:?\s*\[\[[^:\]]*:([^\]|#]+)")
BOX = re.compile(r"(?m)^\{\||<(?:table|div)\b")
CALLED = re.compile(r"(?<!\{)\{\{([^{}|:#]+)(?=[|}])")
MARKS = re.compile(r"(\{{2,}|\}{2,}|\[\[|\]\]|\|)")
CASES: dict[str, Callable[[str], str]] = {
    "lc": str.lower,
    "uc": str.upper,
    "ucfirst": lambda text: text[:1].upper() + text[1:],
}


class Unsupported(Exception):
    """The definition needs what only MediaWiki can do."""


def name_of(title: str) -> str:
    """A template's name as its wiki compares it: only the first letter's case is free."""
    name = " ".join(title.replace("_", " ").split())
    return name[:1].upper() + name[1:]


def definition_of(wikitext: str) -> str | None:
    """What a template's page gives the pages that call it. It is "" for a box, and None if too long."""
    if redirect := REDIRECT.match(wikitext[:500]):
        return f"#{name_of(redirect[1])}"
    if "<onlyinclude>" in wikitext:
        wikitext = "".join(
            part.partition("</onlyinclude>")[0] for part in wikitext.split("<onlyinclude>")[1:]
        )
    body = UNUSED.sub("", wikitext).strip()
    if BOX.search(body) or body.startswith("#"):
        return ""
    return body if len(body) <= LONGEST_DEFINITION else None


def names_in(definition: str) -> set[str]:
    """The templates that a definition calls, or redirects to."""
    return {definition[1:]} if definition.startswith("#") else set(map(name_of, CALLED.findall(definition)))


@dataclass
class Node:
    """Braces, and the parts between their bars. Each part is a list of strings and nodes."""

    braces: int
    parts: list[list["str | Node"]] = field(default_factory=lambda: [[]])
    links: int = 0
    """How many are open, whose bars divide nothing."""


@lru_cache(4096)
def _parsed(definition: str) -> list[str | Node]:
    stack = [Node(0)]
    for piece in filter(None, MARKS.split(definition)):
        top = stack[-1]
        if piece.startswith("{{"):
            stack.append(Node(len(piece)))
            if len(stack) > DEEPEST or len(piece) > DEEPEST:
                raise Unsupported
        elif piece.startswith("}}"):
            _close(stack, len(piece))
        elif piece == "|" and top.braces and not top.links:
            top.parts.append([])
        else:
            top.links = max(top.links + (piece == "[[") - (piece == "]]"), 0)
            top.parts[-1].append(piece)
    if stack[1:]:
        raise Unsupported
    return stack[0].parts[0]


def _close(stack: list[Node], braces: int) -> None:
    """Three braces are a parameter, and two a call. A run of them may close several."""
    while braces >= 2 and stack[1:]:
        opened = stack.pop()
        used = min(braces, opened.braces, 3)
        if opened.braces - used >= 2:
            stack.append(Node(opened.braces - used))
        stack[-1].parts[-1].append(Node(used, opened.parts))
        braces -= used
    stack[-1].parts[-1].append("}" * braces)


def filled(definition: str, arguments: Mapping[str, str]) -> str:
    """The wikitext of a call. Raises `Unsupported`."""

    def text(part: list[str | Node]) -> str:
        return "".join(each if isinstance(each, str) else value(each) for each in part)

    def value(node: Node) -> str:
        head, rest = text(node.parts[0]).strip(), node.parts[1:]
        if node.braces == 3:
            return arguments[head] if head in arguments else text(rest[0]) if rest else ""
        name, colon, first = re.sub("^(?:safe)?subst:", "", head, flags=re.I).partition(":")
        function, first = letters_of(name), first.strip()
        if function in ("#if", "#ifexist"):
            return branch(rest, 0 if first else 1)
        if function == "#ifeq":
            return branch(rest, 1 if first == branch(rest, 0) else 2)
        if function == "#switch":
            return chosen(first, rest)
        if function in CASES and colon:
            return CASES[function](first)
        if function.startswith("#") and (function, first) != ("#tag", "ref"):
            raise Unsupported
        if function.startswith("#") or name == "NAMESPACE":
            return ""
        return "{{" + "|".join([name + colon + first, *map(text, rest)]) + "}}"

    def branch(parts: list[list[str | Node]], at: int) -> str:
        return text(parts[at]).strip() if at < len(parts) else ""

    def chosen(key: str, cases: list[list[str | Node]]) -> str:
        default, matched = list[str | Node](), False
        for case in cases:
            label, equals, start = (
                case[0].partition("=") if case and isinstance(case[0], str) else ("", "", "")
            )
            result = [start, *case[1:]] if equals else case
            matched |= label.strip() == key and bool(equals or label)
            if equals and matched:
                return text(result).strip()
            if label.strip() == "#default" or (not equals and case is cases[-1]):
                default = result
        return text(default).strip()

    return text(_parsed(definition))
