"""How a token becomes a key."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TextSettings:
    """How a token becomes a key. These are stored with the vectors."""

    language: Literal["any", "arabic"] = "any"
    """`any` drops Arabic vowel marks, tatweel and direction marks; `arabic` also merges the alef forms."""
    keep_case: bool = False
    """Keep `Apple` and `apple` apart."""
    keep_digits: bool = False
    """Keep numbers as they are written, not as `0`."""
