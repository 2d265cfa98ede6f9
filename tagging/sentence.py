"""What readers give, taggers fill in, and scorers and writers take."""

from dataclasses import dataclass, field
from typing import NamedTuple

ROLES = "srl"
PREDICATES = "predicate"
"""The task that finds them: `S-V` on each predicate, and `O` elsewhere."""


class Span(NamedTuple):
    """The words from `start` up to, but not including, `stop`."""

    start: int
    stop: int
    label: str


class Frame(NamedTuple):
    """A predicate and its arguments, among which is the predicate's own span, `V`."""

    position: int
    spans: list[Span]


@dataclass(slots=True)
class Sentence:
    words: list[str]
    tags: dict[str, list[str]] = field(default_factory=dict)
    """A tag for each word, by task: `pos`, `chunk`, `ner`, or `level0` and up of a parse. Spans are IOBES."""
    frames: list[Frame] | None = None
    """None where the predicates are not known."""
    offsets: list[tuple[int, int]] | None = None
    """Where each word starts and ends in the text that it came from."""
