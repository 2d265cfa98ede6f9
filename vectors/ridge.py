"""Ridge regression of vectors on words' parts. Only fitting imports it, so look-up never waits for numba."""

import numpy as np

from ..infra.jit import compiled
from .arrays import Rows, Table


def ridge(
    starts: Rows, users: Rows, residuals: Table, importance: Table, penalties: Table, order: Rows
) -> Table:
    """A row for each part, by coordinate descent through the parts in `order`. It uses up `residuals`.

    Part p occurs in the words `users[starts[p]:starts[p + 1]]`, which are sorted and may repeat.
    """
    weights = np.zeros((len(penalties), residuals.shape[1]), np.float32)
    _descend(starts, users, residuals, importance, penalties, order, weights, weights[0].copy())
    return weights


@compiled
def _descend(
    starts: Rows,
    users: Rows,
    residuals: Table,
    importance: Table,
    penalties: Table,
    order: Rows,
    weights: Table,
    step: Table,
) -> None:
    for part in order:
        first, last = starts[part], starts[part + 1]
        curvature, repeats = penalties[part], 0
        for column in range(len(step)):
            step[column] = -curvature * weights[part, column]
        for use in range(first, last):
            word, weight = users[use], importance[users[use]]
            repeats = repeats + 1 if use > first and users[use - 1] == word else 0
            curvature += weight * np.float32(2 * repeats + 1)  # which add up to the square of the count
            for column in range(len(step)):
                step[column] += weight * residuals[word, column]
        for column in range(len(step)):
            step[column] /= curvature
            weights[part, column] += step[column]
        for use in range(first, last):
            word = users[use]
            for column in range(len(step)):
                residuals[word, column] -= step[column]
