"""The array types of this folder, and lists of words as bytes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float32]
Rows = NDArray[np.int64]
Bytes = NDArray[np.uint8]


def pack(words: Iterable[str]) -> Bytes:
    """Words as UTF-8, each ended by a line feed."""
    return np.frombuffer("\n".join([*words, ""]).encode(), np.uint8)


def unpack(packed: Bytes) -> list[str]:
    return packed.tobytes().decode().split("\n")[:-1]


def inverse_norms(table: Table) -> Table:
    """One over each row's length; 0 for a row of zeros, whose cosine with anything is then 0."""
    norms = np.sqrt(np.einsum("ij,ij->i", table, table))
    inverse: Table = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    return inverse


def unit(table: Table) -> Table:
    return table * inverse_norms(table)[:, None]
