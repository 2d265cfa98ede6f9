"""Vectors as text: word2vec's (with a header), GloVe's (without) and SENNA's (without keys either).

Reading hands blocks of lines to Arrow, which splits and parses them; only a block that fails is walked in
Python, to name the line. Writing is one compiled loop.
"""

import re
from collections.abc import Iterator, Sequence
from typing import IO, Any, NoReturn

import numpy as np

from ...infra.errors import InputError
from ..arrays import Rows, Table, pack
from ..checks import MOST_DIMENSIONS, decode_key, without_odd_keys

HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
BOM = b"\xef\xbb\xbf"
BLOCK_BYTES = 1 << 20
LONGEST_LINE = 32 * MOST_DIMENSIONS
VALUES_AT_ONCE = 1 << 18


def write_text(file: IO[bytes], words: Sequence[str] | None, table: Table, *, header: bool) -> None:
    from .float_text import LONGEST_NUMBER, write_lines

    if header:
        file.write(b"%d %d\n" % table.shape)
    step = VALUES_AT_ONCE // table.shape[1] + 1
    for start in range(0, len(table), step):
        keys = pack(words[start : start + step] if words else [])
        rows = table[start : start + step].copy()  # always writable, so that numba compiles one version
        out = np.empty(len(keys) + rows.size * LONGEST_NUMBER, np.uint8)
        file.write(out[: write_lines(keys, rows, rows.view(np.uint32), out)].data)


def read_text(file: IO[bytes], source: str, keys: list[str] | None = None) -> tuple[list[str], Table]:
    """Words and table. Give `keys` for a file of numbers alone."""
    keyed = keys is None
    words = keys or []
    declared, dimensions, reference = None, 0, ""
    values = bytearray()  # grows in place, so the table is never held twice
    line_numbers = [np.empty(0, np.int64)]
    for first_line, block in _blocks(file, source):
        if not dimensions:
            blank = block[: len(block) - len(block.lstrip())].count(b"\n")
            line, _, rest = block.lstrip().partition(b"\n")
            if not line:
                continue
            if keyed and (header := HEADER.fullmatch(line)):
                declared, dimensions = int(header[1]), int(header[2])
                reference = f"the header on line {first_line + blank} says"
                first_line, block = first_line + blank + 1, rest
            else:
                dimensions, reference = _count_numbers(block, keyed, first_line + blank)
            if not 0 < dimensions <= MOST_DIMENSIONS:
                raise InputError(
                    f"{source}: {reference} {dimensions:,} numbers a word, and 1 to {MOST_DIMENSIONS:,} are "
                    "allowed. A vector file has a word and its numbers on each line, separated by spaces."
                )
        try:
            its_words, its_values, its_lines = _parse(block, dimensions, keyed)
        except ValueError:
            block, odd = _mask_odd_keys(block, dimensions) if keyed else (block, {})
            try:
                its_words, its_values, its_lines = _parse(block, dimensions, keyed)
            except ValueError:
                _explain(source, block, first_line, dimensions, keyed, reference)
            its_words = list(map(odd.get, its_lines.tolist(), its_words))
        words += its_words
        values += its_values.data
        line_numbers.append(its_lines + first_line)
    table = np.frombuffer(values, np.float32).reshape(-1, dimensions or 1)
    lines = np.concatenate(line_numbers)
    if declared not in (None, len(table)) or len(table) != len(words):
        claim = f"{reference} {declared:,} rows" if keyed else f"its word list has {len(words):,} words"
        raise InputError(
            f"{source}: {claim}, but the file has {len(table):,}, ending at line {lines.max(initial=1)}. "
            "If it was cut off, copy it again; otherwise correct the count."
        )
    return without_odd_keys(source, words, table, lambda row: f"line {lines[row]}")


def _count_numbers(block: bytes, keyed: bool, first_line: int) -> tuple[int, str]:
    """How many a line has, and what shows it. The first line is outvoted if its key may be an odd one."""
    first, *others = (len(line.split()) - keyed for line in block.lstrip().split(b"\n", 3)[:3])
    if len(others) == 2 and first != others[0] == others[1] > 0:
        return others[0], f"line {first_line + 1} has"
    return first, f"line {first_line} has"


def _mask_odd_keys(block: bytes, dimensions: int) -> tuple[bytes, dict[int, str]]:
    """Put a plain key for each that is empty, spaced or not UTF-8, and return those by their lines."""
    lines, odd = block.split(b"\n"), {}
    for number, line in enumerate(lines):
        fields = line.split()
        if len(fields) > dimensions or (len(fields) == dimensions and line.startswith(b" ")):
            key, numbers = decode_key(b" ".join(fields[:-dimensions])), fields[-dimensions:]
            # `route 66` is a key, but decimals beyond the count make a ragged line.
            is_ragged = any(b"." in part and _is_number(part) for part in fields[1:-dimensions])
            if (not key or " " in key) and not is_ragged and _is_number(numbers[-1]):
                odd[number], lines[number] = key, b" ".join([b"key", *numbers])
    return b"\n".join(lines), odd


def _blocks(file: IO[bytes], source: str) -> Iterator[tuple[int, bytes]]:
    """Whole lines, and the number of the first."""
    number = 1
    while block := file.read(BLOCK_BYTES):
        tail = file.readline(LONGEST_LINE)
        if len(tail) == LONGEST_LINE:
            line = number + block.count(b"\n")
            raise InputError(
                f"{source}, line {line}: over {LONGEST_LINE:,} bytes long. Is this a vector file?"
            )
        block = (block.removeprefix(BOM) if number == 1 else block) + tail
        yield number, block
        number += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _parse(block: bytes, dimensions: int, keyed: bool) -> tuple[list[str], Table, Rows]:
    """Keys, values, and which lines they are from."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def arrow(kind: Any, length: int, *buffers: Any) -> Any:
        # `pa.array` would import pandas, which takes longer than reading a small table.
        return pa.Array.from_buffers(kind, length, [None, *map(pa.py_buffer, buffers)])

    breaks = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    offsets = np.concatenate([[0], breaks + 1, [len(block)]]).astype(np.int32)
    lines = pc.ascii_trim_whitespace(arrow(pa.binary(), len(offsets) - 1, offsets, block).cast(pa.string()))
    filled = np.flatnonzero(np.from_dlpack(pc.binary_length(lines)))
    fields = pc.ascii_split_whitespace(lines.take(arrow(pa.int64(), len(filled), filled)))
    if (np.diff(np.from_dlpack(fields.offsets)) != dimensions + keyed).any():
        raise ValueError
    numbers, words = fields.flatten(), []
    if keyed:
        is_number = np.ones((len(filled), dimensions + 1), bool)
        is_number[:, 0] = False
        mask = arrow(pa.bool_(), is_number.size, np.packbits(is_number, bitorder="little"))
        words, numbers = numbers.filter(pc.invert(mask)).to_pylist(), numbers.filter(mask)
    return words, np.asarray(np.from_dlpack(numbers.cast(pa.float32())), np.float32), filled


def _explain(
    source: str, block: bytes, first_line: int, dimensions: int, keyed: bool, reference: str
) -> NoReturn:
    for number, line in enumerate(block.split(b"\n"), first_line):
        where, fields = f"{source}, line {number}", line.split()[keyed:]
        if not line.strip():
            continue
        try:
            line.decode()
        except UnicodeDecodeError:
            raise InputError(f"{where}: not UTF-8 text. Save the file as UTF-8.") from None
        if len(fields) != dimensions:
            raise InputError(
                f"{where}: {len(fields):,} values, but {reference} {dimensions:,}. Correct the line or the "
                "header, or copy the file again if it was cut off."
            )
        try:
            _parse(line, dimensions, keyed)
        except ValueError:
            bad = next(field for field in fields if not _is_number(field))
            raise InputError(
                f"{where}: {bad.decode()[:40]!r} is not a number. Each line must be a word and its numbers, "
                "with a point for decimals; delete any title or comment."
            ) from None
    raise AssertionError("the block failed, but none of its lines did")


def _is_number(field: bytes) -> bool:
    try:
        _parse(field, 1, keyed=False)
    except ValueError:
        return False
    return True
