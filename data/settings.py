"""Settings for reading sources and choosing the dictionary."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from ..infra.errors import require

LEAST_PIECES, MOST_WORDS = 50, 100_000_000


@dataclass(frozen=True)
class ExtractSettings:
    """How sources become documents. A source is named by an input, a part of its path, or a glob."""

    engine: Literal["fast", "wikiextractor"] = "fast"
    """What cleans wikitext. `wikiextractor` expands templates in full, and is far slower."""
    encoding: str = "utf-8"
    """The encoding of plain text, JSON Lines and WikiExtractor output. XML declares its own."""
    text_field: str = "text"
    """The JSON field or Parquet column that holds a document's text; `a.b` is a nested one."""
    wrapped: bool | tuple[str, ...] = False
    """Plain text has paragraphs between blank lines, not a document a line: true, or a list of sources."""
    tokenised: bool | tuple[str, ...] = False
    """Text is already a sentence a line, with spaces between tokens: true, or a list of sources."""
    deduplicate: bool = True
    """Drop every document whose text an earlier one has."""
    weights: dict[str, float] = field(default_factory=dict)
    """How much each token of a source counts in the dictionary and in training; 1 for the others."""

    def __post_init__(self) -> None:
        require(_is_encoding(self.encoding), "extract.encoding", self.encoding, "name one such as latin-1")
        require(bool(self.text_field), "extract.text_field", self.text_field, "name a field")
        for source, weight in self.weights.items():
            require(0 < weight < math.inf, f"extract.weights.{source}", weight, "use a positive number")


@dataclass(frozen=True)
class DictionarySettings:
    """Which words get a row, and which text is held out."""

    sizes: tuple[int, ...] = (5_000, 10_000, 30_000, 50_000, 100_000, 300_000)
    """Words in each stage of the curriculum, besides PADDING and UNKNOWN. A small corpus has fewer stages."""
    unit: Literal["words", "pieces"] = "words"
    """`pieces` trains sentencepiece (BPE), for rich morphology."""
    min_count: int = 1
    """How often a word must occur in the training text to get a row."""
    word_list: str | None = None
    """A UTF-8 file with a word at the start of each line, which fixes the dictionary and its order."""
    additions: dict[str, int] = field(default_factory=dict)
    """For each source named, a further stage with this many of its most frequent new words."""
    held_out: float = 0.02
    """The share of the text held out for validation."""
    held_out_bytes: int = 2_000_000
    """The most text to hold out, however large the corpus."""

    def __post_init__(self) -> None:
        ascending = bool(self.sizes) and all(a < b for a, b in pairwise((0, *self.sizes)))
        require(ascending, "dictionary.sizes", self.sizes, "list positive sizes in ascending order")
        require(self.sizes[-1] <= MOST_WORDS, "dictionary.sizes", self.sizes, f"use at most {MOST_WORDS:,}")
        require(1 <= self.min_count <= 10**12, "dictionary.min_count", self.min_count, "use 1 to 10^12")
        require(0 < self.held_out <= 0.25, "dictionary.held_out", self.held_out, "use above 0, up to 0.25")
        enough = self.held_out_bytes >= 1000
        require(enough, "dictionary.held_out_bytes", self.held_out_bytes, "use 1000 or more")
        for source, words in self.additions.items():
            require(
                1 <= words <= MOST_WORDS, f"dictionary.additions.{source}", words, f"use 1 to {MOST_WORDS:,}"
            )
        if self.unit == "pieces":
            remedy = "word lists and additions need whole words"
            require(not self.word_list and not self.additions, "dictionary.unit", self.unit, remedy)
            enough = self.sizes[-1] >= LEAST_PIECES
            require(enough, "dictionary.sizes", self.sizes, f"allow {LEAST_PIECES} pieces or more")


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True
