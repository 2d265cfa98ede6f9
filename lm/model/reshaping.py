"""Carrying weights over to another shape or another dictionary.

What is added starts where it changes no score. What is dropped is the part that matters least.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .settings import ModelSettings, TrainSettings
from .state import Floats, Weights, first_weights

NEW_SCALE = 0.01  # of the numbers that a trained table gains


def resize(old: Weights, shape: ModelSettings, random: np.random.Generator) -> Weights:
    if old.shape == shape:
        return old
    table_rows = len(old.table) if shape.dimensions > old.shape.dimensions else 0
    new = first_weights(table_rows, shape, NEW_SCALE, random)
    strength = np.square(old.hidden[0]).sum(axis=(0, 2)) * old.table.var(axis=0)
    dimensions, units = (
        _strongest(strength, shape.dimensions),
        _strongest(np.abs(old.output[0]), shape.hidden),
    )
    width = min(old.shape.window, shape.window)
    old_words, new_words = (
        np.arange(width) + (window - width) // 2 for window in (old.shape.window, shape.window)
    )

    # Adam's steps are as small for the new weights as for the old ones.
    for array, earlier in ((new.hidden, old.hidden), (new.bias, old.bias), (new.output, old.output)):
        array[2] = earlier[2].mean()
    new.hidden[0, :, :, : len(units)] = new.output[0] = 0
    new.hidden[:, new_words, : len(dimensions), : len(units)] = old.hidden[
        np.ix_(np.arange(3), old_words, dimensions, units)
    ]
    new.bias[:, : len(units)], new.output[:, : len(units)] = old.bias[:, units], old.output[:, units]
    table = old.table[:, dimensions]
    if table_rows:
        table = np.hstack([table, new.table[:, len(dimensions) :]])
    return replace(new, table=np.ascontiguousarray(table), squares=old.squares)


def _strongest(strengths: Floats, count: int) -> NDArray[np.int64]:
    return np.sort(np.argsort(-strengths, kind="stable")[:count])


def respell(
    old: Weights, old_words: Sequence[str], words: Sequence[str], random: np.random.Generator
) -> Weights:
    """Weights for another dictionary, in which each old word keeps its vector, but not its AdaGrad sum."""
    new = first_weights(len(words), old.shape, NEW_SCALE, random)
    rows = {word: row for row, word in enumerate(old_words)}
    sources = np.array([rows.get(word, -1) for word in words])
    known = sources >= 0
    new.table[known] = old.table[sources[known]]
    return replace(old, table=new.table, squares=new.squares)


def with_rows(old: Weights, rows: int, settings: TrainSettings, random: np.random.Generator) -> Weights:
    """Add first vectors for the words of a larger dictionary."""
    if rows <= len(old.table):
        return old
    new = first_weights(rows - len(old.table), old.shape, settings.first_scale, random, settings.damping)
    return replace(old, table=np.vstack([old.table, new.table]), squares=np.append(old.squares, new.squares))
