"""Names that the compiled scanner must know (tags, templates, namespaces), as tables of hashes."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ...infra.jit import Bytes, compiled, helper, signed

Table = NDArray[np.int64]

LONGEST_NAME = 80
SLOTS = 2048


@compiled
def slot_of(table: Table, text: Bytes, start: int, end: int) -> tuple[int, int]:
    """Where a name is or belongs in a table, and its hash. ASCII case, spaces and `_` do not count."""
    value = 1
    for at in range(start, min(end, start + LONGEST_NAME)):
        byte = signed(text[at])
        if byte > 32 and byte != 95:
            value = (value * 16_777_619 + (byte | 32 if 65 <= byte <= 90 else byte)) & ((1 << 62) - 1)
    slot = (value ^ (value >> 27)) % SLOTS
    while table[slot, 0] != value and table[slot, 1]:
        slot = (slot + 1) % SLOTS
    return slot, value


@helper
def look_up(table: Table, text: Bytes, start: int, end: int) -> int:
    """A name's value, or 0."""
    value: int = table[slot_of(table, text, start, end)[0], 1]
    return value


def table_of(values: Mapping[str, int]) -> Table:
    """Values are above 0. The first of many names are kept: no wiki has that many."""
    table = np.zeros((SLOTS, 2), np.int64)
    for name, value in list(values.items())[: SLOTS // 2]:
        spelled = np.frombuffer(bytearray(name.encode()), np.uint8)
        slot, hashed = slot_of(table, spelled, 0, len(spelled))
        table[slot] = hashed, value
    return table
