"""Timing a few steps on made-up text: for `--dry-run`, and for choosing between CPUs and GPUs."""

import time

import numpy as np

from .engines import open_engine
from .model.engine import Engine
from .model.optimiser import step_rates
from .model.settings import ModelSettings, TrainSettings
from .model.state import first_weights

WINDOWS_AT_A_TIME = {"cpu": 2**14, "cuda": 2**18}
SECONDS = 0.5


def time_steps(shape: ModelSettings, train: TrainSettings, rows: int, gpu: int = 0) -> tuple[Engine, float]:
    """A new engine for a dictionary of `rows`, and the windows that it trains on in a second."""
    random = np.random.default_rng(0)
    engine = open_engine(first_weights(rows, shape, train.first_scale, random), train, gpu)
    steps = int(np.clip(WINDOWS_AT_A_TIME[train.device] // train.batch, 1, 256))
    sizes = (train.batch, shape.window), (train.batch // train.group, train.negatives)
    words = [(rows ** random.random((steps, *size)) - 1).astype(np.int32) for size in sizes]  # Zipf's law
    rates = step_rates(np.full(steps, 0.5), np.arange(1, steps + 1), shape, train)
    engine.train(words[0], words[1], rates)  # compiles
    started, done = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < SECONDS:
        done += len(engine.train(words[0], words[1], rates)) * train.batch
    return engine, done / seconds
