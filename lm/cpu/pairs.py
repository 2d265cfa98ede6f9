"""Scoring a group's windows against their shared negatives, and the ranking loss's gradient.

A pair's hidden units are HardTanh(context sums + candidate sums), so pairs need no matrix product.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from ...infra.jit import helper
from .buffers import Floats, Ints, floats, round_up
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
    transpose,
    where_less,
)


class Pairs(NamedTuple):
    """Scratch space for a group. Every array has the lane as its first axis."""

    by_unit: Floats  # hidden, negatives: the negatives' sums, one to a vector lane
    scores: Floats  # windows, negatives
    words: Floats  # the negatives' rows, then 1 for those that exist
    violators: Ints


def new_pairs(hidden: int, group: int, negatives: int, lanes: int) -> Pairs:
    columns = round_up(negatives, LANES)
    return Pairs(
        by_unit=floats(lanes, round_up(hidden, LANES), columns),
        scores=floats(lanes, round_up(group, 4), columns),
        words=floats(lanes, 2, columns),
        violators=np.zeros((lanes, columns + LANES), np.int32),
    )


@emits(types.int64)
def positive_lanes(builder: Any, value: Any) -> Any:
    """A bit for each lane that is above 0."""
    return builder.zext(
        builder.bitcast(builder.fcmp_ordered(">", value, FLOATS(None)), ir.IntType(LANES)), INT64
    )


@helper
def score_negatives(
    context: Floats, candidates: Floats, count: int, output: Floats, hidden: int, pairs: Pairs, lane: int
) -> None:
    """Score each window of `context` with each of the first `count` candidates."""
    by_unit, scores = pairs.by_unit[lane], pairs.scores[lane]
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


@helper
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
            violators[count] = first + trailing_zeros(lanes)  # type: ignore[call-arg]
            count += 1
            lanes &= lanes - 1
    return count, total(losses)


@helper
def score(context: Floats, centres: Floats, row: int, output: Floats) -> float:
    sums = splat(0.0)
    for unit in range(0, context.shape[1], LANES):
        sums = fma(
            hard_tanh(load(context, row, unit) + load(centres, row, unit)), load(output, 0, unit), sums
        )
    return total(sums)  # type: ignore[no-any-return]


@helper
def differentiate(
    context: Floats,
    candidates: Floats,
    row: int,
    first_negative: int,
    violators: Ints,
    count: int,
    context_slopes: Floats,
    candidate_slopes: Floats,
    top_gradients: Floats,
) -> None:
    """The gradient of one window's loss: the mean over its `count` violators."""
    weight = np.float32(1 / count)
    one, each, together = splat(1.0), splat(weight), splat(-weight * count)
    for unit in range(0, context.shape[1], LANES):
        shared = load(context, row, unit)
        sums = shared + load(candidates, row, unit)
        slope = where_less(magnitude(sums), one, together)
        store(candidate_slopes, row, unit, slope)
        output_slope = hard_tanh(sums) * together
        for index in range(np.uint64(count)):
            negative = first_negative + violators[index]
            sums = shared + load(candidates, negative, unit)
            passed = where_less(magnitude(sums), one, each)
            add_to(candidate_slopes, negative, unit, passed)
            slope = slope + passed
            output_slope = fma(hard_tanh(sums), each, output_slope)
        store(context_slopes, row, unit, slope)
        add_to(top_gradients, 0, unit, output_slope)
        add_to(top_gradients, 1, unit, slope)
