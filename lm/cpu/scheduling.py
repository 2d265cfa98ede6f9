"""How threads share a phase of a step: each claims the next item, and the phase ends when all are done.

Nobody waits for a thread that holds no item, so threads that outnumber the free cores cost little.
"""

from typing import Any

import numpy as np
from numba import types

from ...infra.jit import helper
from .buffers import Ints
from .simd import INT32, Matrix, call, emits

CLAIMED, DONE = 0, 16  # a cache line apart
SPINS_BEFORE_YIELDING, SPINS_BEFORE_SLEEPING = 2_000, 4_000
MICROSECONDS_ASLEEP = 50


def new_counters(phases: int) -> Ints:
    return np.zeros((phases, 2 * DONE), np.int32)


@emits(types.int32)
def count_up(builder: Any, counters: Matrix, phase: Any, which: Any) -> Any:
    """Add 1 to a counter atomically, and return what it was."""
    return builder.atomic_rmw("add", counters.at(phase, which), INT32(1), "seq_cst")


@emits(types.int32)
def _read(builder: Any, counters: Matrix, phase: Any, which: Any) -> Any:
    return builder.load_atomic(counters.at(phase, which), "acquire", 4, typ=INT32)


@emits(types.int32)
def _yield_core(builder: Any, unused: Any) -> Any:
    return call(builder, "sched_yield", INT32)


@emits(types.int32)
def _sleep(builder: Any, microseconds: Any) -> Any:
    return call(builder, "usleep", INT32, builder.trunc(microseconds, INT32))


@helper
def wait_for(counters: Ints, phase: int, items: int) -> None:
    """A wait is usually too short to sleep in. If it drags on, the thread that is late needs this core."""
    spins = 0
    while _read(counters, phase, DONE) < items:
        spins += 1
        if spins > SPINS_BEFORE_SLEEPING:
            _sleep(MICROSECONDS_ASLEEP)
        elif spins > SPINS_BEFORE_YIELDING:
            _yield_core(0)
