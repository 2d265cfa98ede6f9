"""What every table must satisfy, whatever file it comes from or goes to."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ..infra.errors import InputError
from .arrays import Table

MOST_DIMENSIONS = 100_000
SEPARATOR = re.compile(r"[ \t-\r]")
ROWS_AT_ONCE = 8192


def check_table(
    source: str,
    words: Sequence[str],
    table: Table,
    place: Callable[[int], str] = lambda row: f"row {row + 1}",
) -> None:
    """Refuse an empty table, a repeated or unwritable key, and a value that is not finite."""
    if not table.size:
        raise InputError(f"{source} holds no vectors. Check that it is the right file, and complete.")
    distinct = set(words)
    if len(distinct) < len(words) or "" in distinct or SEPARATOR.search("".join(words)):
        seen: dict[str, int] = {}
        for row, word in enumerate(words):
            if not word or SEPARATOR.search(word):
                raise InputError(
                    f"{source}, {place(row)}: the key {word!r} is empty or holds a space. Rename it."
                )
            if (first := seen.setdefault(word, row)) != row:
                raise InputError(
                    f"{source}, {place(row)}: the key {word!r} is also at {place(first)}. Delete one."
                )
    for start in range(0, len(table), ROWS_AT_ONCE):
        finite = np.isfinite(table[start : start + ROWS_AT_ONCE])
        if not finite.all():
            row = start + int(finite.all(axis=1).argmin())
            raise InputError(
                f"{source}, {place(row)}: the vector of {words[row]!r} holds a NaN or an infinity. "
                "Delete that row, or train again with a lower learning rate."
            )
