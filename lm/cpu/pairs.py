"""Scoring a group's windows against their shared negatives, and the ranking loss's gradient.

A pair's hidden units are HardTanh(context sums + candidate sums), so pairs need no matrix product.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ...infra.jit import helper, inlined
from .buffers import Floats, Ints
from .simd import (
    FLOATS,
    INT64,
    LANES,
    add_to,
    emits,
    fma,
    hard_tanh,
    load,
    magnitude,
    splat,
    store,
    total,
    trailing_zeros,
    transpose,
    where_less,
)


@emits(types.int64)
def positive_lanes(builder: Any, value: Any) -> Any:
    """A bit for each lane that is above 0."""
    return builder.zext(
        builder.bitcast(builder.fcmp_ordered(">", value, FLOATS(None)), ir.IntType(LANES)), INT64
    )


@helper
def score_negatives(
    context: Floats,
    candidates: Floats,
    count: int,
    output: Floats,
    hidden: int,
    by_unit: Floats,
    scores: Floats,
) -> None:
    """Score each window of `context` with each of the first `count` candidates."""
    for first in range(0, count, LANES):
        for unit in range(0, hidden, LANES):
            transpose(candidates, first, unit, by_unit, unit, first)
        # Four windows at a time: their sums do not wait for each other.
        for row in range(0, len(context), 4):
            a = b = c = d = splat(0.0)
            for unit in range(np.uint64(hidden)):
                sums, weight = load(by_unit, unit, first), splat(output[0, unit])
                a = fma(hard_tanh(sums + splat(context[row, unit])), weight, a)
                b = fma(hard_tanh(sums + splat(context[row + 1, unit])), weight, b)
                c = fma(hard_tanh(sums + splat(context[row + 2, unit])), weight, c)
                d = fma(hard_tanh(sums + splat(context[row + 3, unit])), weight, d)
            store(scores, row, first, a)
            store(scores, row + 1, first, b)
            store(scores, row + 2, first, c)
            store(scores, row + 3, first, d)


@inlined
def find_violators(
    margin: float, word: int, scores: Floats, row: int, words: Floats, violators: Ints
) -> tuple[int, float]:
    """How many negatives score within the margin of the true `word`, and their summed loss."""
    count, losses = 0, splat(0.0)
    for first in range(0, words.shape[1], LANES):
        loss = load(scores, row, first) + splat(margin)
        loss = where_less(splat(0.0), loss, loss)
        loss = where_less(splat(0.0), magnitude(load(words, 0, first) - splat(word + 0.0)), loss)
        loss = where_less(splat(0.0), load(words, 1, first), loss)
        losses = losses + loss
        lanes = positive_lanes(loss)
        while lanes:
            violators[count] = first + trailing_zeros(lanes)
            count += 1
            lanes &= lanes - 1
    return count, total(losses)


@inlined
def score(context: Floats, centres: Floats, row: int, output: Floats) -> float:
    sums = splat(0.0)
    for unit in range(0, context.shape[1], LANES):
        sums = fma(
            hard_tanh(load(context, row, unit) + load(centres, row, unit)), load(output, 0, unit), sums
        )
    return total(sums)  # type: ignore[no-any-return]


@inlined
def differentiate(
    context: Floats,
    candidates: Floats,
    row: int,
    first_negative: int,
    violators: Ints,
    count: int,
    context_gradients: Floats,
    candidate_gradients: Floats,
) -> None:
    """Find the gradient of one window's loss, the mean over its `count` violators, before the output weights.

    Row 0 of each result is set to the context's and the centre's. The gradients of the output weights and
    the bias are added to the context's further rows, and the negatives' to the candidates'.
    """
    one, zero, weight, whole = splat(1.0), splat(0.0), splat(np.float32(1 / count)), splat(np.float32(count))
    for unit in range(0, context.shape[1], LANES):
        shared = load(context, row, unit)
        sums = shared + load(candidates, row, unit)
        store(candidate_gradients, 0, unit, where_less(magnitude(sums), one, zero - one))
        # Whole numbers until the end, so that what cancels leaves exactly nothing.
        passed, activity = where_less(magnitude(sums), one, zero - whole), hard_tanh(sums) * (zero - whole)
        for index in range(np.uint64(count)):
            negative = violators[index]
            sums = shared + load(candidates, first_negative + negative, unit)
            add_to(candidate_gradients, 1 + negative, unit, where_less(magnitude(sums), one, weight))
            passed = passed + where_less(magnitude(sums), one, one)
            activity = activity + hard_tanh(sums)
        store(context_gradients, 0, unit, passed * weight)
        add_to(context_gradients, 1, unit, activity * weight)
        add_to(context_gradients, 2, unit, passed * weight)
