"""The composer's compiled loop. Only fitting imports it, so look-up never waits for numba."""

from ..infra.jit import compiled
from .arrays import Rows, Table


@compiled
def ridge_sweep(
    starts: Rows, users: Rows, weights: Table, residuals: Table, step: Table, ridge: float
) -> None:
    """One pass of coordinate descent. Feature f occurs in the words `users[starts[f]:starts[f + 1]]`."""
    for feature in range(len(weights)):
        first, last = starts[feature], starts[feature + 1]
        for column in range(len(step)):
            step[column] = -ridge * weights[feature, column]
        for use in range(first, last):
            word = users[use]
            for column in range(len(step)):
                step[column] += residuals[word, column]
        for column in range(len(step)):
            step[column] /= last - first + ridge
            weights[feature, column] += step[column]
        for use in range(first, last):
            word = users[use]
            for column in range(len(step)):
                residuals[word, column] -= step[column]
