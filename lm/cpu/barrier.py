"""Where the lanes meet. A step is too short to sleep in, so they spin, and give way if that drags on."""

from typing import Any

from numba import types

from ...infra.jit import helper
from .buffers import Ints
from .simd import INT32, INT64, Matrix, call, emits

SPINS_BEFORE_YIELDING = 20_000


@emits(types.void)
def _arrive(builder: Any, counter: Matrix) -> None:
    builder.atomic_rmw("add", counter.at(INT64(0), INT64(0)), INT32(1), "seq_cst")


@emits(types.int32)
def _arrived(builder: Any, counter: Matrix) -> Any:
    return builder.load_atomic(counter.at(INT64(0), INT64(0)), "acquire", 4, typ=INT32)


@emits(types.int32)
def _yield_core(builder: Any, counter: Matrix) -> Any:
    return call(builder, "sched_yield", INT32)


@helper
def meet(counter: Ints, arrivals: int) -> None:
    """Count this lane in, and wait until `counter` reaches `arrivals`."""
    _arrive(counter)
    spins = 0
    while _arrived(counter) < arrivals:
        spins += 1
        if spins > SPINS_BEFORE_YIELDING:
            _yield_core(counter)
