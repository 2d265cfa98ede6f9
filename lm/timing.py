"""Timing a few steps on made-up text: for `--dry-run`, and for choosing between CPUs and GPUs."""

import time

import numpy as np

from ..infra.running.groups import Member
from .engines import open_engine
from .model.engine import Engine
from .model.optimiser import step_rates
from .model.settings import ModelSettings, TrainSettings
from .model.state import first_weights

WINDOWS_AT_A_TIME = {"cpu": 2**14, "cuda": 2**18}
SECONDS, CALLS_IN_A_GROUP = 0.5, 2
FEWEST_STEPS_IN_A_GROUP = 4  # of a call, since one step's gradients travel during the next


def time_steps(
    shape: ModelSettings, train: TrainSettings, rows: int, gpu: int = 0, member: Member | None = None
) -> tuple[Engine, float]:
    """A new engine for a dictionary of `rows`, and the windows that it trains on in a second.

    The members of a group must take the same number of steps, so they take a fixed one.
    """
    random = np.random.default_rng(member.rank if member else 0)
    engine = open_engine(
        first_weights(rows, shape, train.first_scale, random), train, gpu, shared=member is not None
    )
    steps = int(
        np.clip(WINDOWS_AT_A_TIME[train.device] // train.batch, FEWEST_STEPS_IN_A_GROUP if member else 1, 256)
    )
    groups = train.batch // train.group // (member.size if member else 1)
    sizes = (groups * train.group, shape.window), (groups, train.negatives)
    words = [(rows ** random.random((steps, *size)) - 1).astype(np.int32) for size in sizes]  # Zipf's law
    rates = step_rates(np.full(steps, 0.5), np.arange(1, steps + 1), shape, train)
    engine.train(words[0], words[1], rates)  # compiles
    started, calls = time.perf_counter(), 0
    while calls < CALLS_IN_A_GROUP if member else time.perf_counter() - started < SECONDS:
        engine.train(words[0], words[1], rates)
        calls += 1
    return engine, calls * steps * train.batch / (time.perf_counter() - started)
