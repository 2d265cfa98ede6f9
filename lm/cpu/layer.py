"""One position of the hidden layer: from words to their projections, and gradients back to the words."""

import numpy as np
from numpy.typing import NDArray

from ...infra.jit import helper, inlined
from .buffers import PACKED, CpuNetwork, Floats, Gradients, Ints, Scratch
from .products import PER_CELL, multiply, multiply_transposed, pack_across, pack_along
from .simd import LANES, prefetch, splat, store

PREFETCH_AHEAD = 12  # words
DENSE_SCALE = 2.0**20  # float64 sums of whole numbers are exact up to 2**53


@helper
def _gather(table: Floats, words: Ints, count: int, inputs: Floats) -> None:
    for index in range(count):
        later = words[min(index + PREFETCH_AHEAD, count - 1)]
        for column in range(0, table.shape[1], LANES):
            prefetch(table, later, column)
        for column in range(0, table.shape[1], PACKED):
            pack_along(table, words[index], column, inputs, index, column // PER_CELL)


@helper
def project(net: CpuNetwork, position: int, words: Ints, count: int, inputs: Floats, out: Floats) -> None:
    """Multiply the vectors of the first `count` words by one position's weights."""
    _gather(net.table, words, count, inputs)
    depth = (net.dimensions + PER_CELL - 1) // PER_CELL
    multiply(inputs, count, net.forward[position], depth, out, out.shape[1])


@inlined
def keep_gradient(source: Floats, row: int, work: Scratch, thread: int, position: int, word: int) -> None:
    """Queue the gradient at one projection for `backpropagate`."""
    index, target = work.counts[thread, position], work.sum_gradients[thread, position]
    work.words[thread, position, index], work.counts[thread, position] = word, index + 1
    for column in range(0, source.shape[1], PACKED):
        pack_along(source, row, column, target, index, column // PER_CELL)


@helper
def backpropagate(net: CpuNetwork, sums: Gradients, work: Scratch, thread: int, position: int) -> None:
    """Add the queue's gradients to the weights' sums, and leave its words' in `input_gradients`."""
    count, along, inputs = (
        work.counts[thread, position],
        work.sum_gradients[thread, position],
        work.inputs[thread],
    )
    _gather(net.table, work.words[thread, position], count, inputs)
    left, right, depth = inputs, along, (count + PER_CELL - 1) // PER_CELL
    if PER_CELL > 1:  # the product over the words needs them in pairs, and an odd one out gets zeros
        left, right = work.inputs_across[thread], work.sum_gradients_across[thread]
        _pair_rows(inputs, count, left)
        _pair_rows(along, count, right)
    dense, width = work.dense_gradients[thread], net.table.shape[1]
    multiply_transposed(left, net.dimensions, right, depth, dense, net.units)
    add_exactly(dense[: net.dimensions], sums.dense[thread, position * width :])
    depth = (net.units + PER_CELL - 1) // PER_CELL
    multiply(along, count, net.backward[position], depth, work.input_gradients[thread], width)


@helper
def _pair_rows(along: Floats, count: int, across: Floats) -> None:
    for cell in range(0, along.shape[1], LANES):
        store(along, count, cell, splat(0.0))
    for row in range(0, count, 2):
        for cell in range(0, along.shape[1], LANES):
            pack_across(along, row, row + 1, cell, across, row // 2)


@helper
def add_exactly(values: Floats, sums: NDArray[np.float64]) -> None:
    for row in range(len(values)):
        source, target = values[row], sums[row]
        for column in range(len(source)):
            target[column] += np.rint(source[column] * np.float32(DENSE_SCALE))
