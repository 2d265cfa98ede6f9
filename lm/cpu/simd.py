"""A vector of 16 floats as a numba type.

numba's auto-vectoriser cannot keep a tile in registers, so the kernels spell their vectors out. The code
is generic LLVM, which splits a vector over narrower registers on AVX2 and ARM. Arrays are C-contiguous
float32 matrices, and nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from ...infra.jit import OPTIONS, cgutils

LANES = 16

FLOAT, INT32, INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
FLOATS, INTS = ir.VectorType(FLOAT, LANES), ir.VectorType(INT32, LANES)


class VectorType(types.Type):
    pass


vector = VectorType("float32x16")
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def emits(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *arguments)` callable from kernels.

    An integer arrives as an int64, a float as a float32, and an array as a `Matrix`.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[0])
            pairs = zip(values, signature.args[0], strict=True)
            emitted = emit(builder, *(_plain(context, builder, value, kind) for value, kind in pairs))
            return context.get_dummy_value() if result is types.void else emitted

        def signature(typing_context: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), lower

        signature.__name__, signature.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(signature)

    return decorate


class Matrix:
    """An array argument, while code is being emitted."""

    def __init__(self, builder: Any, array: Any) -> None:
        self.builder, self.data = builder, array.data
        self.width = cgutils.unpack_tuple(builder, array.shape)[-1]

    def at(self, row: Any, column: Any, down: int = 0, across: int = 0) -> Any:
        build = self.builder
        start = build.gep(self.data, [build.add(build.mul(row, self.width), column)])
        return build.gep(start, [build.add(build.mul(INT64(down), self.width), INT64(across))])

    def load(self, *place: Any) -> Any:
        return self.builder.load(self.builder.bitcast(self.at(*place), FLOATS.as_pointer()), align=4)

    def store(self, value: Any, *place: Any) -> None:
        self.builder.store(value, self.builder.bitcast(self.at(*place), FLOATS.as_pointer()), align=4)


def _plain(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return Matrix(builder, context.make_array(kind)(context, builder, value))
    if isinstance(kind, types.Integer | types.Float):
        return context.cast(
            builder, value, kind, types.int64 if isinstance(kind, types.Integer) else types.float32
        )
    return value


def call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, fastmath=flags)


def shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INT32, len(lanes)), lanes))


def interleave(builder: Any, first: Any, second: Any, half: int) -> Any:
    """The lanes of the lower (0) or upper (1) halves of two vectors, taking turns."""
    count = first.type.count
    lanes = [half * count // 2 + lane // 2 + lane % 2 * count for lane in range(count)]
    return shuffle(builder, first, second, lanes)


def emit_splat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(FLOATS(None), value, INT32(0))
    return shuffle(builder, single, single, [0] * LANES)


def emit_fma(builder: Any, first: Any, second: Any, addend: Any) -> Any:
    return call(builder, "llvm.fmuladd.v16f32", FLOATS, first, second, addend)


splat = emits(vector)(emit_splat)
fma = emits(vector)(emit_fma)


@emits(vector)
def load(builder: Any, matrix: Matrix, row: Any, column: Any) -> Any:
    return matrix.load(row, column)


@emits(types.void)
def store(builder: Any, matrix: Matrix, row: Any, column: Any, value: Any) -> None:
    matrix.store(value, row, column)


@emits(types.void)
def add_to(builder: Any, matrix: Matrix, row: Any, column: Any, value: Any) -> None:
    matrix.store(builder.fadd(matrix.load(row, column), value), row, column)


@emits(vector)
def to_integers(builder: Any, value: Any) -> Any:
    """Round to int32s, which travel in a vector of floats and are added by `add_integers`."""
    return builder.bitcast(builder.fptosi(call(builder, "llvm.rint.v16f32", FLOATS, value), INTS), FLOATS)


@emits(vector)
def from_integers(builder: Any, value: Any) -> Any:
    return builder.sitofp(builder.bitcast(value, INTS), FLOATS)


@emits(vector)
def add_integers(builder: Any, first: Any, second: Any) -> Any:
    return builder.bitcast(builder.add(builder.bitcast(first, INTS), builder.bitcast(second, INTS)), FLOATS)


@emits(types.void)
def prefetch(builder: Any, matrix: Matrix, row: Any, column: Any) -> None:
    address = builder.bitcast(matrix.at(row, column), cgutils.voidptr_t)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(3), INT32(1))


@emits(types.int64)
def trailing_zeros(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, cgutils.true_bit)


@emits(vector)
def sqrt(builder: Any, value: Any) -> Any:
    return call(builder, "llvm.sqrt.v16f32", FLOATS, value)


@emits(vector)
def hard_tanh(builder: Any, value: Any) -> Any:
    for comparison, bound in (("<", FLOATS([1.0] * LANES)), (">", FLOATS([-1.0] * LANES))):
        value = builder.select(builder.fcmp_ordered(comparison, value, bound), value, bound)
    return value


@emits(vector)
def where_less(builder: Any, first: Any, second: Any, value: Any) -> Any:
    """`value` in the lanes where `first < second`, and 0 in the others."""
    return builder.select(builder.fcmp_ordered("<", first, second), value, FLOATS(None))


@emits(vector)
def magnitude(builder: Any, value: Any) -> Any:
    return call(builder, "llvm.fabs.v16f32", FLOATS, value)


@emits(types.float32)
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes, in a fixed order."""
    for half in (8, 4, 2, 1):
        halves = [shuffle(builder, value, value, list(range(start, start + half))) for start in (0, half)]
        value = builder.fadd(*halves)
    return builder.extract_element(value, INT32(0))


@emits(types.void)
def transpose(
    builder: Any, source: Matrix, row: Any, column: Any, target: Matrix, to_row: Any, to_column: Any
) -> None:
    """Copy a square of 16 by 16, transposed."""
    rows = [source.load(row, column, down) for down in range(LANES)]
    for _ in range(4):
        rows = [interleave(builder, rows[i // 2], rows[i // 2 + LANES // 2], i % 2) for i in range(LANES)]
    for down, value in enumerate(rows):
        target.store(value, to_row, to_column, down)


def _define(operation: Any, instruction: str) -> None:
    apply = emits(vector)(lambda builder, first, second: getattr(builder, instruction)(first, second))

    def implement(first, second):  # type: ignore[no-untyped-def]
        return (lambda first, second: apply(first, second)) if first == second == vector else None

    overload(operation, jit_options=OPTIONS)(implement)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
