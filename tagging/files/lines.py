"""A stream's lines, in batches of what has arrived: large from a file, and one at a time from a typist."""

from collections.abc import Iterator
from typing import Any

from ...infra.errors import InputError

STANDARD_INPUT = "Standard input"
BATCH_BYTES = 128_000
LONGEST_LINE_BYTES = 1 << 24
Line = tuple[int, str]
"""Its number, from 1, and its text."""


def read_lines(stream: Any, source: str = STANDARD_INPUT) -> Iterator[list[Line]]:
    """Yield the lines that have arrived on a buffered binary stream of UTF-8. They keep their ends."""
    number, rest, ended = 0, b"", False
    while not ended:
        chunk = stream.read1(BATCH_BYTES)
        lines, ended = (rest + chunk).splitlines(keepends=True), not chunk
        rest = lines.pop() if lines and not (ended or lines[-1].endswith(b"\n")) else b""
        batch = []
        for line in lines:
            number += 1
            try:
                batch.append((number, line.decode("utf-8-sig" if number == 1 else "utf-8")))
            except UnicodeDecodeError as error:
                yield batch
                raise InputError(
                    f"{source}, line {number}: this is not UTF-8. Convert it to UTF-8."
                ) from error
        yield batch
        if len(rest) > LONGEST_LINE_BYTES:
            raise InputError(
                f"{source}, line {number + 1}: this line is over 16 MB. Break it into shorter ones."
            )
