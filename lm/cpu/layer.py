"""One half of the hidden layer: from words to sums, and from the sums' gradients back to the words."""

from ...infra.jit import helper
from .buffers import PACKED, SCATTER_ROWS, Floats, Layer, Pass, RowGradients
from .products import PER_CELL, add_transposed_product, multiply, pack_across, pack_along
from .simd import LANES, add_to, load, prefetch, splat, store

PREFETCH_AHEAD = 24  # words


@helper
def forward(table: Floats, layer: Layer, work: Pass, lane: int, rows: int) -> None:
    words, inputs = work.words[lane], work.inputs[lane]
    width = words.shape[1]
    ahead = PREFETCH_AHEAD // width + 1
    for row in range(rows):
        later = min(row + ahead, rows - 1)
        for place in range(width):
            for column in range(0, layer.stride, LANES):
                prefetch(table, words[later, place], column)
            # A word's padding spills over the next word's place, which is written after it.
            for column in range(0, layer.stride, PACKED):
                cell = (place * layer.stride + column) // PER_CELL
                pack_along(table, words[row, place], column, inputs, row, cell)
    sums = work.sums[lane]
    multiply(inputs, 0, rows, layer.forward, layer.inputs // PER_CELL, sums, sums.shape[1])


@helper
def backward(
    layer: Layer, output: Floats, hidden: int, work: Pass, lane: int, rows: int, gradients: RowGradients
) -> None:
    """Add the gradients of the first `rows` active rows to the lane's sums for the batch."""
    active, slopes, along = work.active[lane], work.slopes[lane], work.slopes_along[lane]
    inputs, inputs_across, slopes_across = (
        work.inputs[lane],
        work.inputs_across[lane],
        work.slopes_across[lane],
    )
    for index in range(rows):
        row = active[index]
        for column in range(0, hidden, LANES):
            store(slopes, row, column, load(slopes, row, column) * load(output, 0, column))
        for column in range(0, hidden, PACKED):
            pack_along(slopes, row, column, along, index, column // PER_CELL)
    # An odd row out is paired with one of zeros.
    active[rows] = 0
    for cell in range(0, along.shape[1], LANES):
        store(along, rows, cell, splat(0.0))
    pairs = (rows + PER_CELL - 1) // PER_CELL
    for pair in range(pairs):
        index = pair * PER_CELL
        for cell in range(0, along.shape[1], LANES):
            pack_across(along, index, index + 1, cell, slopes_across, pair)
        for cell in range(0, layer.inputs // PER_CELL, LANES):
            pack_across(inputs, active[index], active[index + 1], cell, inputs_across, pair)
    add_transposed_product(
        inputs_across, 0, layer.inputs, slopes_across, pairs, layer.gradients[lane], hidden
    )

    words, input_slopes = work.words[lane], work.input_slopes[lane]
    slots, owners, sums = gradients.slots[lane], gradients.words[lane], gradients.sums[lane]
    depth = (hidden + PER_CELL - 1) // PER_CELL
    used = owners[0]
    for first in range(0, rows, SCATTER_ROWS):
        count = min(SCATTER_ROWS, rows - first)
        # Slots are found first, and without a branch, so that their sums arrive while the product runs.
        for index in range(first, first + count):
            for place in range(words.shape[1]):
                word = words[active[index], place]
                slot = slots[word]
                new = slot == 0
                owners[used + 1] = word
                used += new
                slot += new * used
                slots[word] = words[active[index], place] = slot
                for column in range(0, layer.stride, LANES):
                    prefetch(sums, slot, column)
        multiply(along, first, count, layer.backward, depth, input_slopes, layer.inputs)
        for row in range(count):
            for place in range(words.shape[1]):
                slot = words[active[first + row], place]
                for column in range(0, layer.stride, LANES):
                    add_to(sums, slot, column, load(input_slopes, row, place * layer.stride + column))
    owners[0] = used
