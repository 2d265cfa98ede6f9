"""word2vec's binary format: a text header, then each key, a space and little-endian float32s."""

import re
from collections.abc import Sequence
from typing import IO

import numpy as np

from ...infra.errors import InputError
from ..arrays import Table
from ..checks import MOST_DIMENSIONS, check_table
from .text_format import HEADER

BLOCK_BYTES = 1 << 22
LONGEST_KEY = 10_000
TEXT_ROW = re.compile(rb"\s*\S+(?:[ \t]+[-+.\w]+)+\s*")
CONTROL = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")


def is_binary(head: bytes) -> bool:
    """Whether a file that starts with `head` has floats, not digits, after a word2vec header."""
    first, _, rest = head.partition(b"\n")
    header = HEADER.fullmatch(first)
    if not header or not 0 < int(header[2]) <= MOST_DIMENSIONS:
        return False
    row = rest.lstrip().partition(b"\n")[0]
    if TEXT_ROW.fullmatch(row) and len(row.split()) > min(int(header[2]), 4):
        return False
    return bool(CONTROL.search(rest.partition(b" ")[2][:400].decode(errors="replace")[:100]))


def write_binary(file: IO[bytes], words: Sequence[str], table: Table) -> None:
    file.write(b"%d %d\n" % table.shape)
    step = BLOCK_BYTES // table[0].nbytes + 1
    for start in range(0, len(table), step):
        rows = zip(words[start : start + step], table[start : start + step].astype("<f4"), strict=True)
        file.write(b"".join(b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in rows))


def read_binary(file: IO[bytes], source: str) -> tuple[list[str], Table]:
    declared, dimensions = map(int, file.readline().split())
    # The original tool ends each entry with a line feed, and gensim does not.
    entry = re.compile(rb"\n?([^ ]{0,%d}) (.{%d})" % (LONGEST_KEY, 4 * dimensions), re.DOTALL)
    words: list[str] = []
    values, left = bytearray(), b""
    while len(left) <= LONGEST_KEY + 4 * dimensions + 2 and (block := file.read(BLOCK_BYTES)):
        block, at = left + block, 0
        while found := entry.match(block, at):
            try:
                words.append(found[1].decode())
            except UnicodeDecodeError:
                raise InputError(
                    f"{source}, row {len(words) + 1}: the key is not UTF-8. The file is damaged, or the "
                    f"{dimensions} dimensions in its header are wrong. Copy or export it again."
                ) from None
            values += found[2]
            at = found.end()
        left = block[at:]
    if len(words) != declared or left.strip():
        part = f" and a broken row {len(words) + 1}" if left.strip() else ""
        raise InputError(
            f"{source}: the header says {declared:,} rows, but the file has {len(words):,}{part}. "
            "If it was cut off, copy it again; otherwise correct the header."
        )
    table = np.frombuffer(values, "<f4").reshape(-1, dimensions)
    check_table(source, words, table)
    return words, table
