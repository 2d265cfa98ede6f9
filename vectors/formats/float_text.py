"""Printing float32s with the fewest digits that read back the same. Only writing imports this."""

import numpy as np

from ...infra.jit import compiled
from ..arrays import Bytes, Table

LONGEST_NUMBER = 18
"""In bytes, with the space before it."""
POWERS = 10.0 ** np.arange(-60, 61)
ONE = 60  # where POWERS has 10 ** 0
SPACE, NEWLINE, MINUS, POINT, ZERO, LETTER_E = b" \n-.0e"
TEN = np.uint32(10)


@compiled
def write_lines(keys: Bytes, table: Table, bits: np.ndarray, out: Bytes) -> int:
    """Fill `out` with a line for each row: its packed key, if there are keys, and its numbers.

    A number gets 7, 8 or 9 digits, less its trailing zeros: the fewest that read back as the same float32.
    """
    at = key_at = 0
    for row in range(table.shape[0]):
        if len(keys):
            while keys[key_at] != NEWLINE:
                out[at] = keys[key_at]
                at += 1
                key_at += 1
            key_at += 1
            out[at] = SPACE
            at += 1
        for column in range(table.shape[1]):
            out[at] = MINUS
            at += bits[row, column] >> 31
            value = abs(table[row, column])
            exponent = ((bits[row, column] >> 23 & 255) - 127) * 1233 >> 12  # times log10(2)
            while value < POWERS[ONE + exponent] and exponent > -46:
                exponent -= 1
            exponent += value >= POWERS[ONE + exponent + 1]
            whole, places = 0.0, 0
            for places in range(6 - exponent, 9 - exponent):
                whole = np.floor(value * POWERS[ONE + places] + 0.5)
                back = whole * POWERS[ONE - places]
                # The margin covers readers that round twice, through float64, and those that round once.
                if np.float32(back * (1 - 1e-12)) == value and np.float32(back * (1 + 1e-12)) == value:
                    break
            digits = np.uint32(whole)
            while places > 0 and digits % TEN == 0:
                digits = np.uint32(digits // TEN)
                places -= 1
            length = max(places + exponent + 1, 1)
            length += digits >= POWERS[ONE + length]  # rounding may have carried
            plain = 0 <= places <= 13
            fraction = places if plain else 0
            width = max(length, fraction + 1) + (fraction > 0)
            for back_from_end in range(width):
                if back_from_end == fraction and fraction > 0:
                    out[at + width - 1 - back_from_end] = POINT
                else:
                    out[at + width - 1 - back_from_end] = ZERO + digits % TEN
                    digits = np.uint32(digits // TEN)
            at += width
            if not plain:
                out[at] = LETTER_E
                out[at + 1] = MINUS
                at += 1 + (places > 0)
                out[at] = ZERO + abs(places) // 10
                out[at + 1] = ZERO + abs(places) % 10
                at += 2
            out[at] = SPACE
            at += 1
        out[at - 1] = NEWLINE
    return at
