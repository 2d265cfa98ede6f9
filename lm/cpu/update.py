"""Adding up the threads' gradients, and the optimiser: AdaGrad on rows and Adam on dense weights, or SGD.

Each function takes one item of a phase. With `Totals.rows`, a row's gradient is kept there for other
processes to add to, and is applied later.
"""

import numpy as np

from ...infra.jit import helper, inlined
from ..model.optimiser import ADAM_EPSILON, MEAN_DECAY, SQUARE_DECAY
from .buffers import PACKED, WORD_BLOCK, CpuNetwork, Floats, Gradients, Scratch, Totals
from .layer import DENSE_SCALE, backpropagate, keep_gradient
from .products import PER_CELL, pack_across, pack_along
from .simd import (
    LANES,
    add_integers,
    add_to,
    fma,
    from_integers,
    load,
    magnitude,
    prefetch,
    splat,
    sqrt,
    store,
    total,
    trailing_zeros,
    transpose,
)
from .slices import rare_scale, zero

VECTOR_RATE, HIDDEN_RATE, OUTPUT_RATE, DECAY = range(4)


@inlined
def update_row(
    net: CpuNetwork, word: int, gradients: Floats, row: int, rates: Floats, adaptive: bool
) -> None:
    table, norm = net.table, splat(0.0)
    for column in range(0, table.shape[1], LANES):
        norm = fma(load(gradients, row, column), load(gradients, row, column), norm)
    square, step = total(norm), rates[VECTOR_RATE]
    if square == 0:
        return
    if adaptive:
        net.squares[word] += square
        step /= np.sqrt(net.squares[word])
    kept, against = splat(np.float32(1) / (np.float32(1) + step * rates[DECAY])), splat(-step)
    for column in range(0, table.shape[1], LANES):
        store(
            table, word, column, fma(load(gradients, row, column), against, load(table, word, column) * kept)
        )


@inlined
def _finish_row(
    net: CpuNetwork, totals: Totals, word: int, gradients: Floats, row: int, rates: Floats, adaptive: bool
) -> None:
    if not len(totals.rows):
        update_row(net, word, gradients, row, rates, adaptive)
        return
    totals.touched[word] = 1
    for column in range(0, gradients.shape[1], LANES):
        store(totals.rows, word, column, load(gradients, row, column))


@helper
def finish_common_words(
    net: CpuNetwork,
    sums: Gradients,
    totals: Totals,
    work: Scratch,
    thread: int,
    block: int,
    rates: Floats,
    adaptive: bool,
) -> None:
    """Send a block of common words' summed gradients back through the layer, and finish their rows."""
    first, last = block * WORD_BLOCK, min((block + 1) * WORD_BLOCK, sums.common_words)
    window, pair_sum, rows = len(net.forward), work.context_gradients[thread], work.block_gradients[thread]
    for position in range(window):
        work.counts[thread, position] = 0
    for word in range(first, last):
        for position in range(window):
            if _collect_pair(sums, word * window + position, pair_sum):
                keep_gradient(pair_sum, 0, work, thread, position, word)
    zero(rows)
    sums.dense_used[thread, 0] = 1
    for position in range(window):
        backpropagate(net, sums, work, thread, position)
        for index in range(work.counts[thread, position]):
            row = work.words[thread, position, index] - first
            for column in range(0, rows.shape[1], LANES):
                add_to(rows, row, column, load(work.input_gradients[thread], index, column))
    for word in range(first, last):
        _finish_row(net, totals, word, rows, word - first, rates, adaptive)


@inlined
def _collect_pair(sums: Gradients, pair: int, out: Floats) -> bool:
    """Move the threads' sums for one word and position into row 0 of `out`, if there are any."""
    found, columns = False, sums.common.shape[2]
    for other in range(len(sums.common)):
        if sums.common_used[other, pair]:
            sums.common_used[other, pair], theirs = 0, sums.common[other]
            for unit in range(0, columns, LANES):
                store(
                    out,
                    0,
                    unit,
                    add_integers(load(out, 0, unit), load(theirs, pair, unit))
                    if found
                    else load(theirs, pair, unit),
                )
                store(theirs, pair, unit, splat(0.0))
            found = True
    for unit in range(0, columns * found, LANES):
        store(out, 0, unit, from_integers(load(out, 0, unit)) * splat(1 / sums.common_scale))
    return found


@helper
def finish_rare_words(
    net: CpuNetwork,
    sums: Gradients,
    totals: Totals,
    work: Scratch,
    thread: int,
    first: int,
    last: int,
    rates: Floats,
    adaptive: bool,
) -> None:
    """Finish the rows of the rare words among those that `rare_used[:, first:last]` covers."""
    gathered, scale, width = work.block_gradients[thread], splat(1 / rare_scale(net)), net.table.shape[1]
    for cell in range(first, min(last, sums.rare_used.shape[1])):
        touched = np.uint64(0)
        for other in range(len(sums.rare)):
            bits = sums.rare_used[other, cell]
            if not bits:
                continue
            sums.rare_used[other, cell], theirs, slots = 0, sums.rare[other], sums.slots[other, cell * 64 :]
            seen, touched = touched, touched | bits
            while bits:
                row = trailing_zeros(bits)
                slot, slots[row], bits = slots[row], 0, bits & (bits - np.uint64(1))
                for column in range(0, width, LANES):
                    prefetch(net.table, cell * 64 + row, column)
                    value = load(theirs, slot, column)
                    store(
                        gathered,
                        row,
                        column,
                        add_integers(load(gathered, row, column), value)
                        if seen >> np.uint64(row) & 1
                        else value,
                    )
        while touched:
            row, touched = trailing_zeros(touched), touched & (touched - np.uint64(1))
            for column in range(0, width, LANES):
                store(gathered, row, column, from_integers(load(gathered, row, column)) * scale)
            _finish_row(net, totals, cell * 64 + row, gathered, row, rates, adaptive)


@helper
def collect_dense(sums: Gradients, totals: Totals, first: int, last: int) -> None:
    """Move the threads' sums for some rows of the dense weights into `totals`."""
    for row in range(first, last):
        into = sums.dense[0, row]
        for other in range(1, len(sums.dense)):
            theirs = sums.dense[other, row]
            for column in range(len(into) * sums.dense_used[other, 0]):
                into[column] += theirs[column]
                theirs[column] = 0
        out = totals.dense[row]
        for column in range(len(into)):
            out[column], into[column] = into[column] * (1 / DENSE_SCALE), 0


@inlined
def _adam(weights: Floats, row: int, column: int, gradient: Floats, rate: float, adaptive: bool) -> None:
    values, means, squares = weights[0], weights[1], weights[2]
    if adaptive:
        mean = fma(load(means, row, column) - gradient, splat(MEAN_DECAY), gradient)
        square = fma(
            load(squares, row, column) - gradient * gradient, splat(SQUARE_DECAY), gradient * gradient
        )
        store(means, row, column, mean)
        store(squares, row, column, square)
        gradient = mean / (sqrt(square) + splat(ADAM_EPSILON))
    store(values, row, column, fma(gradient, splat(-rate), load(values, row, column)))


@helper
def update_top(net: CpuNetwork, totals: Totals, rates: Floats, adaptive: bool) -> None:
    """Update the output weights and the hidden bias."""
    first = net.hidden.shape[1]
    for unit in range(0, net.units, LANES):
        output = load(net.top[0], 0, unit)
        store(net.old_output, 0, unit, output)
        _adam(net.top, 0, unit, load(totals.dense, first, unit), rates[OUTPUT_RATE], adaptive)
        _adam(net.top, 1, unit, load(totals.dense, first + 1, unit) * output, rates[HIDDEN_RATE], adaptive)


@helper
def rows_in_block(net: CpuNetwork, block: int) -> tuple[int, int]:
    """The rows of a block of `hidden` that are not padding."""
    first = block * PACKED
    return first, first + min(net.dimensions - first % net.table.shape[1], PACKED)


@helper
def update_block(net: CpuNetwork, totals: Totals, block: int, rates: Floats, adaptive: bool) -> None:
    first, last = rows_in_block(net, block)
    for row in range(first, last):
        for unit in range(0, net.units, LANES):
            gradient = load(totals.dense, row, unit) * load(net.old_output, 0, unit)
            _adam(net.hidden, row, unit, gradient, rates[HIDDEN_RATE], adaptive)


@helper
def pack_block(net: CpuNetwork, work: Scratch, thread: int, block: int) -> None:
    """Refresh the products' copies of a block of the hidden weights, and its bound."""
    width, columns = net.table.shape[1], net.top.shape[2]
    position, first = divmod(block * PACKED, width)
    values, along = net.hidden[0, block * PACKED :], work.sum_gradients[thread, 0]
    scaled, bound = work.context_gradients[thread], np.float32(0)
    for row in range(PACKED):
        reach = splat(0.0)
        for unit in range(0, columns, LANES):
            store(scaled, 0, unit, load(values, row, unit) * load(net.top[0], 0, unit))
            reach = reach + magnitude(load(scaled, 0, unit))
        bound = max(bound, total(reach))
        for unit in range(0, columns, PACKED):
            pack_along(values, row, unit, along, row, unit // PER_CELL)
            pack_along(scaled, 0, unit, along, PACKED + row, unit // PER_CELL)
    net.bounds[block] = bound
    for cell in range(0, along.shape[1], LANES):
        for row in range(0, PACKED, PER_CELL):
            pack_across(along, row, row + 1, cell, net.forward[position], (first + row) // PER_CELL)
        for row in range(0, PACKED, LANES):
            transpose(along, PACKED + row, cell, net.backward[position], cell, first + row)
