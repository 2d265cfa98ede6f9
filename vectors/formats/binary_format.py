"""word2vec's binary format: a text header, then each key, a space and little-endian float32s."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import IO

import numpy as np

from ...infra.errors import InputError
from ..arrays import Table
from ..checks import BROKEN, MOST_DIMENSIONS, decode_key, without_odd_keys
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
    longest = LONGEST_KEY + 4 * dimensions + 2
    # The original tool ends each entry with a line feed, which shows where a key with a space ends. gensim
    # does not, and such a key then shows only by the bytes that it pushes into the next one.
    plain = rb"\n?([^ ]{0,%d}) (.{%d})" % (LONGEST_KEY, 4 * dimensions)
    spaced = rb"\n?([^ ]{0,%d}+(?: [!-\xff]{0,99}+){0,9}?) (.{%d})\n" % (LONGEST_KEY, 4 * dimensions)
    left = file.read(3 * longest)
    fed = bool(re.match(rb"%b\n|(?:%b){3}" % (plain, spaced), left, re.DOTALL))
    entry = re.compile(spaced if fed else plain, re.DOTALL)
    words: list[str] = []
    values = bytearray()
    for block in chain(iter(partial(file.read, BLOCK_BYTES), b""), [b"\n" * fed]):
        block, at = left + block, 0
        while found := entry.match(block, at):
            words.append(decode_key(found[1]))
            if words[-1] is BROKEN and not fed and len(words) > 1 and not _is_cut(found[1]):
                words[-2] = BROKEN
            values += found[2]
            at = found.end()
        if len(left := block[at:]) > longest:
            break
    if len(words) != declared or left.strip():
        part = f" and a broken row {len(words) + 1}" if left.strip() else ""
        raise InputError(
            f"{source}: the header says {declared:,} rows, but the file has {len(words):,}{part}. "
            "If it was cut off, copy it again; otherwise correct the header."
        )
    table = np.frombuffer(values, "<f4").reshape(-1, dimensions)
    return without_odd_keys(source, words, table)


def _is_cut(key: bytes) -> bool:
    """Whether a key is sound but for its last character, as word2vec leaves one that is too long."""
    return "\ufffd" not in key.decode(errors="replace")[:-1]
