"""Words as bags of rows, as fastText, spaCy and Hugging Face's tools compose them, and fitting the rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..infra.jit import compiled
from .arrays import Rows, Table

Ids = NDArray[np.int32]


class Bags(NamedTuple):
    """Word w is the mean of the rows `rows[starts[w]:starts[w + 1]]`."""

    starts: Rows
    rows: Ids

    @property
    def sizes(self) -> Table:
        return np.diff(self.starts).astype(np.float32)

    def sums(self, table: Table) -> Table:
        sums = np.zeros((len(self.starts) - 1, table.shape[1]), np.float32)
        _add_up(self.starts, self.rows, table, sums)
        return sums

    def fit(self, size: int, table: Table, targets: Rows, noise: float, skip: int = 0) -> Table:
        """`size` rows, such that each word's mean is near `table[targets[word]]`, and a new word's is apt.

        This is one pass of recursive least squares, with one variance for each row. The more `noise`, the
        less a row follows any one word. Each bag's first `skip` rows count as zeros.
        """
        fitted = np.zeros((size, table.shape[1]), np.float32)
        scratch = np.ones(size, np.float32), np.zeros(size, np.int32), fitted[0].copy()
        _least_squares(self.starts, self.rows, table, targets, noise, skip, fitted, *scratch)
        return fitted


@compiled
def _add_up(starts: Rows, rows: Ids, table: Table, sums: Table) -> None:
    for word in range(len(sums)):
        for use in range(starts[word], starts[word + 1]):
            row = rows[use]
            for column in range(table.shape[1]):
                sums[word, column] += table[row, column]


@compiled
def _least_squares(
    starts: Rows,
    rows: Ids,
    table: Table,
    targets: Rows,
    noise: float,
    skip: int,
    fitted: Table,
    variances: Table,
    repeats: Ids,
    error: Table,
) -> None:
    for word in range(len(targets)):
        first, last, target = starts[word], starts[word + 1], targets[word]
        size, variance = np.float32(last - first), noise
        for column in range(len(error)):
            error[column] = size * table[target, column]
        for use in range(first + skip, last):
            row = rows[use]
            variance += variances[row] * (2 * repeats[row] + 1)
            repeats[row] += 1
            for column in range(len(error)):
                error[column] -= fitted[row, column]
        for use in range(first + skip, last):
            row = rows[use]
            gain, repeats[row] = np.float32(variances[row] / variance), 0
            variances[row] *= 1 - gain
            for column in range(len(error)):
                fitted[row, column] += gain * error[column]
