"""The memory that the kernels work in: padded to whole vectors, aligned, and allocated once.

The hidden layer is split in two `Layer`s, one over the context words and one over the centre word, so
that a further negative costs no second pass over the context. Each thread has a `Lane` of scratch space.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .products import PER_CELL
from .simd import LANES

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]

CHUNK = 128  # windows that go through the network together: their activations stay in the L2 cache
SCATTER_ROWS = 16  # input gradients made at a time: they stay in the L1 cache
PACKED = LANES * PER_CELL


class Layer(NamedTuple):
    weights: Floats  # [value, Adam's mean, Adam's square], inputs, hidden
    gradients: Floats  # lane, inputs, hidden
    along: Floats  # the weights' cells, packed along the hidden units
    forward: Floats  # cells: inputs, hidden
    backward: Floats  # cells: hidden, inputs
    inputs: int  # rows in use; the two after them are the bias and the output weights, in the centre layer
    stride: int  # rows from one word of the window to the next


class Pass(NamedTuple):
    """One layer's activations and gradients for a chunk. Every array has the lane as its first axis."""

    words: Ints
    inputs: Floats  # cells
    sums: Floats
    slopes: Floats  # the loss's gradient at `sums`, before the output weights
    active: Ints  # the rows whose gradient is not zero
    slopes_along: Floats
    slopes_across: Floats
    inputs_across: Floats
    input_slopes: Floats


class RowGradients(NamedTuple):
    """A batch's summed gradient for each distinct word. Every array has the lane as its first axis."""

    slots: Ints  # by word; 0 for none
    words: Ints  # by slot; slot 0 holds the number in use
    sums: Floats


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def floats(*shape: int) -> Floats:
    """Zeros that start on a cache line, with slack after them for loads that overshoot the last row."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 4 * LANES, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


def new_layer(words: int, dimensions: int, hidden: int, lanes: int) -> Layer:
    stride = round_up(dimensions, PER_CELL)
    rows, columns = round_up(words * stride, PACKED), round_up(hidden, LANES)
    cells = round_up(hidden, PACKED) // PER_CELL
    return Layer(
        weights=floats(3, rows, columns),
        gradients=floats(lanes, rows, columns),
        along=floats(rows, cells),
        forward=floats(rows // PER_CELL, cells * PER_CELL),
        backward=floats(cells, rows),
        inputs=words * stride,
        stride=stride,
    )


def new_pass(layer: Layer, rows: int, lanes: int) -> Pass:
    rows = round_up(rows, LANES) + LANES
    inputs, hidden = layer.weights.shape[1] + PACKED, layer.forward.shape[1]
    return Pass(
        words=np.zeros((lanes, rows, layer.inputs // layer.stride), np.int32),
        inputs=floats(lanes, rows, inputs // PER_CELL),
        sums=floats(lanes, rows, layer.weights.shape[2]),
        slopes=floats(lanes, rows, hidden),
        active=np.zeros((lanes, rows), np.int32),
        slopes_along=floats(lanes, rows, hidden // PER_CELL),
        slopes_across=floats(lanes, rows // PER_CELL, hidden),
        inputs_across=floats(lanes, rows // PER_CELL, inputs + LANES),
        input_slopes=floats(lanes, SCATTER_ROWS, inputs),
    )


def new_row_gradients(table: Floats, most_words: int, lanes: int) -> RowGradients:
    slots = round_up(min(most_words, len(table)) + 2, LANES)
    return RowGradients(
        slots=np.zeros((lanes, round_up(len(table), LANES)), np.int32),
        words=np.zeros((lanes, slots), np.int32),
        sums=floats(lanes, slots, table.shape[1]),
    )
