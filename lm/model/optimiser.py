"""What every engine's optimiser agrees on: its constants, and the rates of each step."""

import numpy as np
from numpy.typing import NDArray

from .settings import ModelSettings, TrainSettings

MEAN_DECAY, SQUARE_DECAY, ADAM_EPSILON = 0.9, 0.999, 1e-8
WARM_UP = 0.01


def schedule_at(fractions: NDArray[np.float64], settings: TrainSettings) -> NDArray[np.float64]:
    """The share of the learning rates in use once these parts of the whole run are spent."""
    if settings.schedule == "constant":
        return np.ones_like(fractions)
    return np.minimum(0.05 + fractions / WARM_UP, 1 - fractions)


def step_rates(
    schedule: NDArray[np.float64], steps: NDArray[np.int64], shape: ModelSettings, settings: TrainSettings
) -> NDArray[np.float32]:
    """For each step: the learning rates of the vectors, the hidden layer and the output layer, and the decay.

    `steps` counts a model's steps from 1.
    """
    dense = schedule * settings.dense_rate
    if settings.optimiser == "adaptive":
        hidden = output = dense * np.sqrt(1 - SQUARE_DECAY**steps) / (1 - MEAN_DECAY**steps)
    else:
        hidden, output = dense / (shape.window * shape.dimensions), dense / shape.hidden
    decay = np.full_like(schedule, settings.vector_decay)
    return np.stack([schedule * settings.vector_rate, hidden, output, decay], axis=1).astype(np.float32)
