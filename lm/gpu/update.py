"""The optimiser: AdaGrad on the rows that a batch touched and Adam on the dense weights, or plain SGD.

Each kernel clears the gradients that it has used. Triton may give one number to several threads, so a
barrier stands between reading an array and writing it. `rates` has the rows of `optimiser.step_rates`.
"""

# Triton reads annotations as its own types, so kernels have none.
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl

from ..model import optimiser
from .layer import COPIES, HOT_WORDS

MEAN_RATE, SQUARE_RATE = tl.constexpr(1 - optimiser.MEAN_DECAY), tl.constexpr(1 - optimiser.SQUARE_DECAY)
ADAM_EPSILON = tl.constexpr(optimiser.ADAM_EPSILON)
CELLS = tl.constexpr(512)


@triton.jit(do_not_specialize=["words"])
def update_rows(
    table, squares, gradients, touched, rates, cursor, words, dimensions,
    ADAPTIVE: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """A program takes some rows of the table; `ROWS` divides `HOT_WORDS`."""
    first = tl.program_id(0).to(tl.int64) * ROWS
    word, columns = first + tl.arange(0, ROWS), tl.arange(0, COLUMNS)[None, :]
    used = (word < words) & ((word < HOT_WORDS) | (tl.load(touched + word, word < words, 0) != 0))
    cells, inside = word[:, None] * dimensions + columns, used[:, None] & (columns < dimensions)
    sums = gradients + (COPIES - 1) * HOT_WORDS * dimensions + cells
    gradient = tl.load(sums, inside, 0.0)
    if first < HOT_WORDS:
        for copy in tl.range(COPIES - 1, loop_unroll_factor=5):
            gradient += tl.load(gradients + copy * HOT_WORDS * dimensions + cells, inside, 0.0)
    values = tl.load(table + cells, inside, 0.0)
    norm = tl.sum(gradient * gradient, 1)
    square = tl.load(squares + word, used, 1.0) + norm
    rates += 4 * tl.load(cursor)
    step = tl.load(rates) * (tl.rsqrt(square) if ADAPTIVE else tl.full((ROWS,), 1.0, tl.float32))
    decay = tl.where(norm != 0, tl.load(rates + 3), 0.0)
    values = values * (1 / (1 + step * decay))[:, None] - step[:, None] * gradient

    tl.debug_barrier()
    tl.store(table + cells, values, inside)
    if ADAPTIVE:
        tl.store(squares + word, square, used)
    tl.store(touched + word, 0, used)
    tl.store(sums, 0.0, inside)
    if first < HOT_WORDS:
        for copy in range(COPIES - 1):
            tl.store(gradients + copy * HOT_WORDS * dimensions + cells, 0.0, inside)


@triton.jit
def update_dense(
    values, means, squares, rounded, gradients, rates, cursor, count, hidden, ADAPTIVE: tl.constexpr
):
    """The last `hidden` of the `count` weights are the output layer's. `rounded` is the products' copy."""
    cells = tl.program_id(0).to(tl.int64) * CELLS + tl.arange(0, CELLS)
    inside = cells < count
    rates += 4 * tl.load(cursor)
    rate = tl.where(cells < count - hidden, tl.load(rates + 1), tl.load(rates + 2))
    value, direction = tl.load(values + cells, inside, 0.0), tl.load(gradients + cells, inside, 0.0)
    mean, square = tl.load(means + cells, inside, 0.0), tl.load(squares + cells, inside, 0.0)

    tl.debug_barrier()
    if ADAPTIVE:
        mean += (direction - mean) * MEAN_RATE
        square += (direction * direction - square) * SQUARE_RATE
        tl.store(means + cells, mean, inside)
        tl.store(squares + cells, square, inside)
        direction = mean / (tl.sqrt(square) + ADAM_EPSILON)
    value -= rate * direction
    tl.store(values + cells, value, inside)
    tl.store(rounded + cells, value.to(tl.bfloat16), inside)
    tl.store(gradients + cells, 0.0, inside)
