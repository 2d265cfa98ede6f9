"""What every engine's optimiser agrees on: its constants, and the rates of each step."""

import numpy as np
from numpy.typing import NDArray

from .settings import ModelSettings, TrainSettings

MEAN_DECAY, SQUARE_DECAY, ADAM_EPSILON = 0.9, 0.999, 1e-8
WARM_UP = 0.01


def step_rates(
    fractions: NDArray[np.float64], steps: NDArray[np.int64], shape: ModelSettings, settings: TrainSettings
) -> NDArray[np.float32]:
    """For each step: the rates of the vectors, the hidden layer and the output layer, and the decay.

    `fractions` is the part of the whole run spent before each step; `steps` counts a lineage's from 1.
    """
    schedule = np.ones_like(fractions)
    if settings.schedule == "linear":
        schedule = np.minimum(0.05 + fractions / WARM_UP, 1 - fractions)
    dense = schedule * settings.dense_rate
    if settings.optimiser == "adaptive":
        hidden = output = dense * np.sqrt(1 - SQUARE_DECAY**steps) / (1 - MEAN_DECAY**steps)
    else:
        hidden, output = dense / (shape.window * shape.dimensions), dense / shape.hidden
    decay = np.full_like(fractions, settings.vector_decay)
    return np.stack([schedule * settings.vector_rate, hidden, output, decay], axis=1).astype(np.float32)
