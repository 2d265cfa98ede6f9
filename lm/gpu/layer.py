"""The hidden layer's products in bfloat16, fused with the look-up before them and the scatter after them.

A layer has `count` rows of `places` words: the windows' contexts, or the single words that are candidates
for a centre. Vectors go from the table straight into a product, and their gradients straight into each
word's sum. Sums are kept in float32. `cursor` points to the step whose words to read.
"""

# Triton reads annotations as its own types, so kernels have none.
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl

ROWS = tl.constexpr(64)
TILES_BACKWARD = tl.constexpr(4)  # whose weight gradients a program adds up before it shares them
# Atomic additions to one address take turns, so the commonest words have several sums each.
HOT_WORDS, COPIES = tl.constexpr(64), tl.constexpr(16)


@triton.jit
def _weight_tile(place, columns, units, dimensions, hidden):
    offsets = (place * dimensions + columns[:, None]).to(tl.int64) * hidden + units[None, :]
    return offsets, (columns[:, None] < dimensions) & (units[None, :] < hidden)


@triton.jit
def _vectors(table, word, columns, dimensions):
    cells = table + word[:, None] * dimensions + columns[None, :]
    return tl.load(cells, columns[None, :] < dimensions, 0.0).to(tl.bfloat16)


@triton.jit(do_not_specialize=["slots", "count", "places"], do_not_specialize_on_alignment=["words"])
def forward(
    table, weights, words, sums, cursor, slots, count, places, dimensions, hidden,
    COLUMNS: tl.constexpr, UNITS: tl.constexpr,
):  # fmt: skip
    """A program takes some rows and some units."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    units = tl.program_id(1) * UNITS + tl.arange(0, UNITS)
    words += tl.load(cursor) * slots
    chunks = tl.cdiv(dimensions, COLUMNS)
    total = tl.zeros((ROWS, UNITS), tl.float32)
    for part in range(places * chunks):
        place, columns = part // chunks, part % chunks * COLUMNS + tl.arange(0, COLUMNS)
        word = tl.load(words + rows * places + place, rows < count, 0).to(tl.int64)
        offsets, inside = _weight_tile(place, columns, units, dimensions, hidden)
        weight = tl.load(weights + offsets, inside, 0.0)
        total = tl.dot(_vectors(table, word, columns, dimensions), weight, total)
    cells = rows[:, None] * hidden + units[None, :]
    tl.store(sums + cells, total, (rows[:, None] < count) & (units[None, :] < hidden))


@triton.jit(do_not_specialize=["slots", "count", "places"], do_not_specialize_on_alignment=["words"])
def backward(
    table, weights, words, sum_gradients, weight_gradients, row_gradients, touched, cursor, slots,
    count, places, dimensions, hidden, COLUMNS: tl.constexpr, UNITS: tl.constexpr,
):  # fmt: skip
    """A program takes some rows, some units, and some columns of one place."""
    chunks = tl.cdiv(dimensions, COLUMNS)
    place = tl.program_id(2) // chunks
    columns = tl.program_id(2) % chunks * COLUMNS + tl.arange(0, COLUMNS)
    units = tl.program_id(1) * UNITS + tl.arange(0, UNITS)
    words += tl.load(cursor) * slots
    offsets, inside = _weight_tile(place, columns, units, dimensions, hidden)
    weight = tl.load(weights + offsets, inside, 0.0)
    total = tl.zeros((COLUMNS, UNITS), tl.float32)
    for tile in range(TILES_BACKWARD):
        rows = (tl.program_id(0).to(tl.int64) * TILES_BACKWARD + tile) * ROWS + tl.arange(0, ROWS)
        word = tl.load(words + rows * places + place, rows < count, 0).to(tl.int64)
        cells = rows[:, None] * hidden + units[None, :]
        gradient = tl.load(sum_gradients + cells, (rows[:, None] < count) & (units[None, :] < hidden), 0.0)
        total = tl.dot(tl.trans(_vectors(table, word, columns, dimensions)), gradient, total)

        # The last copy of the hot words' sums is followed by the sums of all other words.
        sum_row = word + HOT_WORDS * tl.where(word < HOT_WORDS, rows % COPIES, COPIES - 1)
        tl.atomic_add(
            row_gradients + sum_row[:, None] * dimensions + columns[None, :],
            tl.dot(gradient, tl.trans(weight)),
            (rows[:, None] < count) & (columns[None, :] < dimensions),
            sem="relaxed",
        )
        tl.store(touched + word, 1, word >= HOT_WORDS)
    tl.atomic_add(weight_gradients + offsets, total, inside, sem="relaxed")
