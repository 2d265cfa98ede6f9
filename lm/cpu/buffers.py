"""The memory that the kernels work in: padded to whole vectors, aligned, and allocated once.

The hidden layer is a sum of one projection for each position of the window. Those of the common words are
computed once a step, and their gradients are summed before they go back through the layer.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .products import PER_CELL
from .simd import LANES

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Flags = NDArray[np.uint8]

PACKED = LANES * PER_CELL
SLICE = 512  # windows that a thread takes at a time
WORD_BLOCK = 96  # common words that a thread takes at a time: whole tiles of the products
WINDOWS_FOR_A_COMMON_WORD, MOST_COMMON_BYTES = 32, 12 << 20
SLACK = 16  # rows, since the products round up to whole tiles


class CpuNetwork(NamedTuple):
    table: Floats
    squares: Floats
    hidden: Floats  # [value, Adam's mean, Adam's square], position * table's width + dimension, unit
    top: Floats  # [value, mean, square], [output weights, hidden bias], unit
    forward: Floats  # the products' copy of each position's weights. Cells: dimension, unit
    backward: Floats  # the same times the output weights, transposed. Cells: unit, dimension
    bounds: Floats  # for each block of `hidden`, the largest gradient that a window can give a dimension
    old_output: Floats  # the output weights that the step's gradients belong to
    dimensions: int
    units: int


class Gradients(NamedTuple):
    """What each thread has summed in this step. The sums are exact, so their order does not matter."""

    common: Floats  # thread, word * window + position, unit: int32s
    common_used: Flags
    rare: Floats  # thread, slot, dimension: int32s
    slots: Ints  # thread, word: 0 for none
    slots_used: Ints
    rare_used: NDArray[np.uint64]  # thread: a bit for each word
    dense: NDArray[np.float64]  # thread, row of `hidden` or then of `top`, unit: whole numbers
    dense_used: Flags
    common_words: int
    common_scale: float


class Totals(NamedTuple):
    """The whole step's gradients. The rows' are kept only while other processes add theirs."""

    dense: Floats
    rows: Floats
    touched: Flags


class Scratch(NamedTuple):
    """Every array but `projections` has the thread as its first axis."""

    projections: Floats  # the common words' by word and position, then each thread's of a slice's rare words
    places: Ints  # for each word of a slice, its row of `projections`
    words: Ints  # by position, the rare words to project, or to send gradients to
    counts: Ints  # by position
    inputs: Floats  # cells
    inputs_across: Floats
    sum_gradients: Floats  # by position, the gradients at the projections of `words`. Cells
    sum_gradients_across: Floats
    input_gradients: Floats
    block_gradients: Floats
    dense_gradients: Floats
    losses: Floats
    context: Floats  # the rest hold one group
    candidates: Floats  # its centres, then its negatives
    context_gradients: Floats
    candidate_gradients: Floats
    by_unit: Floats  # the negatives' projections, one to a SIMD lane
    scores: Floats
    negatives: Floats  # their rows, then 1 for those that exist
    violators: Ints  # for each window: how many negatives violate its margin, and then which


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def floats(*shape: int) -> Floats:
    """Zeros that start on a cache line, with slack after them for loads that overshoot the last row."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 4 * LANES, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


def new_network(rows: int, window: int, dimensions: int, units: int) -> CpuNetwork:
    width, columns = round_up(dimensions, PACKED), round_up(units, PACKED)
    return CpuNetwork(
        table=floats(rows, width),
        squares=floats(rows),
        hidden=floats(3, window * width, columns),
        top=floats(3, 2, columns),
        forward=floats(window, width // PER_CELL, columns),
        backward=floats(window, columns // PER_CELL, width),
        bounds=floats(window * width // PACKED),
        old_output=floats(1, columns),
        dimensions=dimensions,
        units=units,
    )


def groups_in_slice(group: int) -> int:
    return max(SLICE // group, 1)


def new_gradients(net: CpuNetwork, batch: int, negatives: int, threads: int) -> Gradients:
    """`negatives` counts the whole batch's. Pages that are never written cost no memory."""
    (rows, width), window, columns = net.table.shape, len(net.forward), round_up(net.units, LANES)
    most = min(batch // WINDOWS_FOR_A_COMMON_WORD, MOST_COMMON_BYTES // (4 * window * columns))
    common = min(most // WORD_BLOCK * WORD_BLOCK, rows)
    return Gradients(
        common=floats(threads, common * window, columns),
        common_used=np.zeros((threads, round_up(common * window, 64)), np.uint8),
        rare=floats(threads, min(batch * window + negatives, rows) + 1, width),
        slots=np.zeros((threads, round_up(rows, 64)), np.int32),
        slots_used=np.zeros((threads, LANES), np.int32),
        rare_used=np.zeros((threads, round_up(rows, 512) // 64), np.uint64),
        dense=np.zeros((threads, window * width + 2, net.top.shape[2])),
        dense_used=np.zeros((threads, 64), np.uint8),
        common_words=common,
        common_scale=2.0 ** min(30 - batch.bit_length(), 20),  # no window's gradient is above 1
    )


def new_totals(net: CpuNetwork, *, shared: bool) -> Totals:
    rows = len(net.table) if shared else 0
    dense = floats(net.hidden.shape[1] + 2, net.top.shape[2])
    return Totals(dense, floats(rows, net.table.shape[1]), np.zeros(rows, np.uint8))


def new_scratch(net: CpuNetwork, common_words: int, group: int, each: int, threads: int) -> Scratch:
    width, window, packed = net.table.shape[1], len(net.forward), net.top.shape[2]
    columns, groups, lanes = round_up(net.units, LANES), groups_in_slice(group), round_up(each, LANES)
    most = round_up(max(groups * (group + each), WORD_BLOCK) + SLACK, LANES)  # words at one position
    return Scratch(
        projections=floats(round_up(common_words, WORD_BLOCK) * window + threads * window * most, columns),
        places=np.zeros((threads, window, most), np.int32),
        words=np.zeros((threads, window, most), np.int32),
        counts=np.zeros((threads, round_up(window, LANES)), np.int32),
        inputs=floats(threads, most, width // PER_CELL),
        inputs_across=floats(threads, most // PER_CELL, width),
        sum_gradients=floats(threads, window, most, packed // PER_CELL),
        sum_gradients_across=floats(threads, most // PER_CELL, packed),
        input_gradients=floats(threads, most, width),
        block_gradients=floats(threads, WORD_BLOCK, width),
        dense_gradients=floats(threads, width + SLACK, packed),
        losses=floats(threads, most),
        context=floats(threads, group + 4, columns),
        candidates=floats(threads, group + lanes, columns),
        context_gradients=floats(threads, 3, packed),
        candidate_gradients=floats(threads, 1 + each, packed),
        by_unit=floats(threads, columns, lanes),
        scores=floats(threads, round_up(group, 4), lanes),
        negatives=floats(threads, 2, lanes),
        violators=np.zeros((threads, group, 1 + each), np.int32),
    )
