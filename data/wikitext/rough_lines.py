"""Which lines of a scanned page still need work. Most do not, and Python is spared those."""

import numpy as np
from numpy.typing import NDArray

from ...infra.jit import Bytes, compiled, helper, signed

LF, SPACE, OPEN, CLOSE, DASH, OPEN_BRACE = b"\n ()-{"
NOTABLE, BESIDE_BRACKET, WIDE_SPACE = (np.zeros(256, np.bool_) for _ in range(3))
NOTABLE[[*range(32), *b"&()_{}", 0xEF]] = True  # the last starts a full-width bracket
BESIDE_BRACKET[[*b" ,;:()", *range(128, 256)]] = True
WIDE_SPACE[[0xC2, 0xE1, 0xE2, 0xE3]] = True  # how the spaces beyond ASCII start


@helper
def _has_rough_ends(text: Bytes, start: int, end: int) -> bool:
    last = end - 1
    while last > start and text[last] & 0xC0 == 0x80:
        last -= 1
    spaced = text[start] <= SPACE or text[last] == SPACE
    return bool(spaced or WIDE_SPACE[text[start]] or WIDE_SPACE[text[last]])


@compiled
def find_rough_lines(text: Bytes, edges: NDArray[np.int64]) -> int:
    """Fill `edges` with the start and the end of each run of such lines, and count them.

    The text ends with a line feed. A template may span lines, and so may the markup of a converter.
    """
    count = start = templates = signed(0)
    converting = False
    while start < len(text):
        at, last, rough = start, np.uint8(0), bool(templates) or converting
        while True:
            byte = text[np.uint64(at)]
            rough |= (byte == SPACE) & (last == SPACE)
            if NOTABLE[byte]:
                if byte == LF:
                    break
                if byte in (OPEN, CLOSE):
                    rough |= BESIDE_BRACKET[text[at + 1] if byte == OPEN else last]
                else:
                    rough = True
                    templates = max(templates + (byte == 1) - (byte == 2), 0)
                    converting |= byte == OPEN_BRACE and last == DASH
            at, last = at + 1, byte
        if rough or _has_rough_ends(text, start, at):
            if not count or edges[count - 1] != start:
                edges[count] = start
                count += 2
            edges[count - 1] = at + 1
        start = at + 1
    return count
