"""Matrix products on operands that are already in cache and already packed.

An operand is a matrix of 32-bit cells. A cell holds two bfloat16 values that are neighbours along the
summed axis, or one float32 on CPUs that gain nothing from bfloat16. Sums are always float32.
"""

from typing import Any

from llvmlite import ir
from numba import types

from ...infra.jit import cgutils, helper, target_cpu
from .simd import (
    FLOATS,
    INT64,
    INTS,
    LANES,
    Matrix,
    call,
    emit_fma,
    emit_splat,
    emits,
    interleave,
)

CPU_NAME, CPU_FEATURES = target_cpu()
# Only on AMD's cores is this instruction known to be faster than float32.
BFLOAT16 = "+avx512bf16" in CPU_FEATURES and CPU_NAME.startswith("znver")
PER_CELL = 2 if BFLOAT16 else 1
# The largest tile of sums that stays in registers.
TILE_ROWS, TILE_VECTORS = (8, 3) if "+avx512f" in CPU_FEATURES else (6, 1)

HALVES = ir.VectorType(ir.IntType(16), 2 * LANES)


@emits(types.void)
def pack_along(
    builder: Any, source: Matrix, row: Any, column: Any, target: Matrix, to_row: Any, cell: Any
) -> None:
    """Pack `16 * PER_CELL` neighbours in a row into 16 cells."""
    value = source.load(row, column)
    if BFLOAT16:
        upper = source.load(row, column, 0, LANES)
        rounded = call(builder, "llvm.x86.avx512bf16.cvtne2ps2bf16.512", HALVES, upper, value)
        value = builder.bitcast(rounded, FLOATS)
    target.store(value, to_row, cell)


@emits(types.void)
def pack_across(
    builder: Any, source: Matrix, row: Any, next_row: Any, cell: Any, target: Matrix, to_row: Any
) -> None:
    """Turn 16 cells of rows that are packed along into cells that pair `row` with `next_row`."""
    if not BFLOAT16:
        target.store(source.load(row, cell), to_row, cell)
        return
    first, second = (builder.bitcast(source.load(each, cell), HALVES) for each in (row, next_row))
    for half in (0, 1):
        paired = builder.bitcast(interleave(builder, first, second, half), FLOATS)
        target.store(paired, to_row, builder.add(cell, cell), 0, half * LANES)


def _emit_dot(builder: Any, first: Any, second: Any, sums: Any) -> Any:
    if not BFLOAT16:
        return emit_fma(builder, first, second, sums)
    operands = (builder.bitcast(operand, INTS) for operand in (first, second))
    return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", FLOATS, sums, *operands)


def _tile(vectors: int, *, transposed: bool) -> Any:
    places = [(down, across * LANES) for down in range(TILE_ROWS) for across in range(vectors)]

    @emits(types.void)
    def tile(builder: Any, a: Matrix, b: Matrix, depth: Any, out: Matrix, row: Any, column: Any) -> None:
        sums = {place: cgutils.alloca_once_value(builder, FLOATS(None)) for place in places}
        with cgutils.for_range(builder, depth, intp=INT64) as loop:
            right = {across: b.load(loop.index, column, 0, across) for _, across in places[:vectors]}
            for down in range(TILE_ROWS):
                cell = a.at(loop.index, row, 0, down) if transposed else a.at(row, loop.index, down)
                left = emit_splat(builder, builder.load(cell))
                for across, value in right.items():
                    place = sums[down, across]
                    builder.store(_emit_dot(builder, left, value, builder.load(place)), place)
        for place, value in sums.items():
            out.store(builder.load(value), row, column, *place)

    return tile


def _product(*, transposed: bool) -> Any:
    narrow, middle, wide = (_tile(min(n, TILE_VECTORS), transposed=transposed) for n in (1, 2, 3))

    @helper
    def product(a: Any, rows: int, b: Any, depth: int, out: Any, columns: int) -> None:
        column = 0
        while column < columns:
            left = (columns - column + LANES - 1) // LANES
            # Two and two beat three and one: a narrow tile has too few sums to hide the latency.
            vectors = min(2 if left == 4 else left, TILE_VECTORS)
            for row in range(0, rows, TILE_ROWS):
                if vectors == 3:
                    wide(a, b, depth, out, row, column)
                elif vectors == 2:
                    middle(a, b, depth, out, row, column)
                else:
                    narrow(a, b, depth, out, row, column)
            column += vectors * LANES

    return product


# Both round `rows` and `columns` up to whole tiles, so the matrices need that much room.
multiply = _product(transposed=False)
"""out[:rows, :columns] = a[:rows, :depth] @ b[:depth, :columns]"""
multiply_transposed = _product(transposed=True)
"""out[:rows, :columns] = a[:depth, :rows].T @ b[:depth, :columns]"""
