"""What every table must satisfy, whatever file it comes from or goes to."""

import re
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from ..infra.errors import InputError
from ..infra.messages import say
from .arrays import Table

MOST_DIMENSIONS = 100_000
SEPARATOR = re.compile(r"[ \t-\r]")
ROWS_AT_ONCE = 8192
FEW_KEYS, SMALL_SHARE = 3, 0.05
BROKEN = "\ufffd "
"""Stands for a key that could not be read."""


def row_number(row: int) -> str:
    return f"row {row + 1}"


def check_table(
    source: str,
    words: Sequence[str],
    table: Table,
    place: Callable[[int], str] = row_number,
) -> None:
    """Refuse an empty table, a repeated or unwritable key, and a value that is not finite."""
    for row, fault in _odd_keys(words, place).items():
        raise InputError(f"{source}, {place(row)}: {fault}. Correct or delete it.")
    _check_values(source, words, table, place)


def decode_key(key: bytes) -> str:
    try:
        return key.decode()
    except UnicodeDecodeError:
        return BROKEN


def without_odd_keys(
    source: str, words: list[str], table: Table, place: Callable[[int], str] = row_number
) -> tuple[list[str], Table]:
    """Check someone else's table, and skip its repeated, spaced or broken keys, if they are few."""
    if not (odd := _odd_keys(words, place)):
        _check_values(source, words, table, place)
        return words, table
    first = f"{place(min(odd))}: {odd[min(odd)]}"
    if len(odd) > max(FEW_KEYS, SMALL_SHARE * len(words)) or 2 * len(odd) >= len(words):
        raise InputError(
            f"{source}, {first}. With {len(odd):,} such keys in {len(words):,}, the file is misread or "
            "damaged. Save it as UTF-8, with each key once and as many numbers after each."
        )
    kept = np.ones(len(words), bool)
    kept[list(odd)] = False
    rows, words, table = np.flatnonzero(kept), list(compress(words, kept)), table[kept]
    _check_values(source, words, table, lambda row: place(rows[row]))
    message = f"Skipped {len(odd):,} of the {len(kept):,} keys in {source}. The first is at {first}."
    say(message, event="skipped_keys", level="warning", count=len(odd))
    return words, table


def _odd_keys(words: Sequence[str], place: Callable[[int], str]) -> dict[int, str]:
    """What is wrong with each row whose key is no good."""
    distinct, odd = set(words), {}
    if len(distinct) < len(words) or "" in distinct or SEPARATOR.search("".join(words)):
        seen: dict[str, int] = {}
        for row, word in enumerate(words):
            if word == BROKEN:
                odd[row] = "the key is not UTF-8"
            elif not word or SEPARATOR.search(word):
                odd[row] = f"the key {word[:40]!r} is empty or holds a space"
            elif (first := seen.setdefault(word, row)) != row:
                odd[row] = f"the key {word!r} is also at {place(first)}"
    return odd


def _check_values(source: str, words: Sequence[str], table: Table, place: Callable[[int], str]) -> None:
    if not table.size:
        raise InputError(f"{source} holds no vectors. Check that it is the right file, and complete.")
    for start in range(0, len(table), ROWS_AT_ONCE):
        finite = np.isfinite(table[start : start + ROWS_AT_ONCE])
        if not finite.all():
            row = start + int(finite.all(axis=1).argmin())
            raise InputError(
                f"{source}, {place(row)}: the vector of {words[row]!r} holds a NaN or an infinity. "
                "Delete that row, or train again with a lower learning rate."
            )
