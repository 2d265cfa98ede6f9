"""Spans, and the ways of writing them as a tag for each word: IOB1, IOB2, IOBES and brackets."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from .sentence import Frame, Span

# BILOU and BMES are IOBES under other letters.
SPAN_TAG = re.compile(r"O|([BIESLUM])[-_](.+)|([BIES])", re.IGNORECASE)
PLACES = {"L": "E", "U": "S", "M": "I"}
BRACKETS = re.compile(r"((?:\([^*()]+)*)\*((?:[^*()]*\))*)")


class BracketError(ValueError):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


@lru_cache(maxsize=4096)
def _place_and_label(tag: str) -> tuple[str, str]:
    match = SPAN_TAG.fullmatch(tag)
    if match is None:
        return "I", tag  # a bare label, as in `PERSON PERSON O`
    place = (match[1] or match[3] or "O").upper()
    return PLACES.get(place, place), match[2] or ""


def is_span_tagging(tags: Iterable[str]) -> bool:
    """Tell whether every tag is `O` or marks a place in a span."""
    return all(map(SPAN_TAG.fullmatch, set(tags)))


def spans_of(tags: Sequence[str]) -> list[Span]:
    """Read any scheme as conlleval does: a tag that cannot continue the open span starts another."""
    spans = []
    start, current = -1, ""
    for position, (place, label) in enumerate(map(_place_and_label, tags)):
        if start >= 0 and (place in "OBS" or label != current):
            spans.append(Span(start, position, current))
            start = -1
        if start < 0 and place != "O":
            start, current = position, label
        if place in "ES":
            spans.append(Span(start, position + 1, current))
            start = -1
    if start >= 0:
        spans.append(Span(start, len(tags), current))
    return spans


def _tags(spans: Iterable[Span], length: int, outside: str, forms: tuple[str, ...]) -> list[str]:
    tags = [outside] * length
    for start, stop, label in spans:
        single, first, inner, last = _filled(forms, label)
        tags[start:stop] = [single] if stop - start == 1 else [first, *[inner] * (stop - start - 2), last]
    return tags


@lru_cache(maxsize=4096)
def _filled(forms: tuple[str, ...], label: str) -> list[str]:
    return [form.format(label) if label else form.format("").rstrip("-") for form in forms]


def iobes(spans: Iterable[Span], length: int) -> list[str]:
    return _tags(spans, length, "O", ("S-{}", "B-{}", "I-{}", "E-{}"))


def predicate_tags(frames: Iterable[Frame] | None, length: int) -> list[str]:
    """Mark the predicates with `S-V`, as their finder learns and gives them."""
    return iobes([Span(position, position + 1, "V") for position, _ in frames or ()], length)


def iob2(spans: Iterable[Span], length: int) -> list[str]:
    return _tags(spans, length, "O", ("B-{}", "B-{}", "I-{}", "I-{}"))


def brackets(spans: Iterable[Span], length: int) -> list[str]:
    return _tags(spans, length, "*", ("({}*)", "({}*", "*", "*)"))


@lru_cache(maxsize=4096)
def _opened_and_closed(cell: str) -> tuple[list[str], int] | None:
    match = BRACKETS.fullmatch(cell)
    return (match[1].split("(")[1:], match[2].count(")")) if match else None


def bracketed_spans(cells: Sequence[str]) -> list[Span]:
    """Read CoNLL-2005's `(A0*`, `*` and `*)` as spans, in the order that they close. They may nest."""
    spans, unclosed = [], list[tuple[int, str]]()
    for position, cell in enumerate(cells):
        if cell == "*":
            continue
        if (parts := _opened_and_closed(cell)) is None:
            raise BracketError(position, f"{cell[:40]!r} is not of the form (A0*, * or *)")
        unclosed += [(position, label) for label in parts[0]]
        if parts[1] > len(unclosed):
            raise BracketError(position, f"{cell[:40]!r} closes a bracket that is not open")
        for _ in range(parts[1]):
            start, label = unclosed.pop()
            spans.append(Span(start, position + 1, label))
    if unclosed:
        raise BracketError(unclosed[-1][0], f"the bracket ({unclosed[-1][1][:40]} is never closed")
    return spans
