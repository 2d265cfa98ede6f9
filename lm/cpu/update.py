"""The optimiser: AdaGrad on the rows that a batch touched and Adam on the dense weights, or plain SGD.

Lanes share out the rows, and always add each other's gradients in the same order.
"""

import numpy as np

from ...infra.jit import helper
from ..model.optimiser import ADAM_EPSILON, MEAN_DECAY, SQUARE_DECAY
from .buffers import PACKED, Floats, Layer, RowGradients
from .products import PER_CELL, pack_across, pack_along
from .simd import LANES, fma, load, prefetch, splat, sqrt, store, total, transpose

PREFETCH_AHEAD = 8  # rows


@helper
def update_rows(
    table: Floats,
    squares: Floats,
    in_use: Floats,
    gradients: RowGradients,
    lane: int,
    adaptive: bool,
    rate: float,
    decay: float,
) -> None:
    """`in_use` is 1 in the columns that are dimensions, and 0 in the padding."""
    words, sums = gradients.words[lane], gradients.sums[lane]
    lanes, used, width = len(gradients.words), words[0], table.shape[1]
    for slot in range(1, used + 1):
        later = words[min(slot + PREFETCH_AHEAD, used)]
        prefetch(squares, 0, later)
        for column in range(0, width, LANES):
            prefetch(table, later, column)
        word = words[slot]
        if lanes > 1 and not _collect(gradients, lane, word, slot):
            continue
        norm = splat(0.0)
        for column in range(0, width, LANES):
            gradient = load(sums, slot, column) * load(in_use, 0, column)
            norm = fma(gradient, gradient, norm)
        square, step = total(norm), rate
        if square == 0:
            continue
        if adaptive:
            squares[word] += square
            step /= np.sqrt(squares[word])
        kept, against = splat(np.float32(1) / (np.float32(1) + step * decay)), splat(-step)
        for column in range(0, width, LANES):
            gradient = load(sums, slot, column) * load(in_use, 0, column)
            store(table, word, column, fma(gradient, against, load(table, word, column) * kept))


@helper
def _collect(gradients: RowGradients, lane: int, word: int, slot: int) -> bool:
    """If it falls to this lane to update `word`, add the other lanes' gradients to its own."""
    lanes = len(gradients.words)
    # Neighbours go together: they share a cache line of squares.
    other, mine = np.int64(np.uint32(word // LANES) % np.uint32(lanes)), False
    for _ in range(lanes):
        theirs = gradients.slots[other, word]
        if other == lane:
            mine = True
        elif theirs:
            if not mine:
                return False
            own, added = gradients.sums[lane], gradients.sums[other]
            for column in range(0, own.shape[1], LANES):
                store(own, slot, column, load(own, slot, column) + load(added, theirs, column))
        other = (other + 1) * (other + 1 < lanes)
    return True


@helper
def update_dense(
    weights: Floats, gradients: Floats, first: int, last: int, adaptive: bool, rate: float
) -> None:
    values, means, squares = weights[0], weights[1], weights[2]
    for row in range(first, last):
        for column in range(0, values.shape[1], LANES):
            direction = load(gradients[0], row, column)
            for lane in range(1, len(gradients)):
                direction = direction + load(gradients[lane], row, column)
            if adaptive:
                mean = fma(load(means, row, column) - direction, splat(MEAN_DECAY), direction)
                square = direction * direction
                square = fma(load(squares, row, column) - square, splat(SQUARE_DECAY), square)
                store(means, row, column, mean)
                store(squares, row, column, square)
                direction = mean / (sqrt(square) + splat(ADAM_EPSILON))
            store(values, row, column, fma(direction, splat(-rate), load(values, row, column)))


@helper
def pack_layer(layer: Layer, first: int, last: int) -> None:
    """Refresh the products' copies of some whole blocks of the weights' rows."""
    values, along = layer.weights[0], layer.along
    for block in range(first, last, LANES):
        for row in range(block, block + LANES):
            for cell in range(0, along.shape[1], LANES):
                pack_along(values, row, cell * PER_CELL, along, row, cell)
        for cell in range(0, along.shape[1], LANES):
            for row in range(block, block + LANES, PER_CELL):
                pack_across(along, row, row + 1, cell, layer.forward, row // PER_CELL)
            transpose(along, block, cell, layer.backward, cell, block)


@helper
def update_layer(layer: Layer, lane: int, adaptive: bool, rate: float) -> None:
    blocks, lanes = layer.weights.shape[1] // PACKED, len(layer.gradients)
    for block in range(blocks * lane // lanes, blocks * (lane + 1) // lanes):
        first = block * PACKED
        update_dense(layer.weights, layer.gradients, first, min(first + PACKED, layer.inputs), adaptive, rate)
        pack_layer(layer, first, first + PACKED)
