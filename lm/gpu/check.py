"""Do the Triton kernels agree with the torch engine, on this GPU and at this shape?

It works on a small made-up network whose weights have so few bits that its scores are exact. No unit or
hinge then flips by rounding, so the two agree to about 0.2%, and a fault has no noise to hide in.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ...data.corpus.prepared import PADDING
from .. import validation
from ..model.engine import Engine
from ..model.settings import ModelSettings, TrainSettings
from ..model.state import Floats, Weights, first_weights
from ..sampling.sampler import Distribution, WindowSampler
from ..torch_engine import TorchEngine
from .engine import GpuEngine
from .step import MOST_WINDOWS

TOLERANCE = 0.02
WORDS, WINDOWS = 300, 320
MOST_NUMBERS = 2**24  # in the torch engine's activations


def faults(shape: ModelSettings, settings: TrainSettings, device: str) -> list[str]:
    return [name for name, error in errors(shape, settings, device).items() if not error <= TOLERANCE]


def errors(shape: ModelSettings, settings: TrainSettings, device: str) -> dict[str, float]:
    """How far each result is from the torch engine's, as a part of its size."""
    random = np.random.default_rng(0)
    start = trial_weights(shape, random)
    fast, slow = GpuEngine(start, settings, device), TorchEngine(start, settings)

    counts = 1 / np.arange(1.0, WORDS + 1)
    ids = np.pad(random.choice(WORDS, 4000, p=counts / counts.sum()), 1, constant_values=PADDING)
    text = ids.astype(np.int32), Distribution.of(counts, 1e-3, 0.75), [0]
    blocks = WindowSampler(*text), fast.block(*text)

    def draw(steps: int, group: int, each: int) -> list[tuple[Any, Any]]:
        room = MOST_NUMBERS // (each * max(shape.window * shape.dimensions, shape.hidden))
        count = max(min(WINDOWS, room), MOST_WINDOWS)
        groups, group = max(count // group, 1), min(group, count)
        return [
            (block.windows(1, steps, groups * group, shape.window), block.negatives(1, steps, groups, each))
            for block in blocks
        ]

    # The first step moves no weight, so that the second, which a graph replays, also starts from exact ones.
    rate = 0.1 / (shape.window * shape.dimensions) ** 0.5
    rates = np.array([[0, 0, 0, 0], [0.5, rate, 0.01, 0.02]], np.float32)
    here, there = draw(2, settings.group, settings.negatives)
    found = {"draws": max(float((a != b.cpu().numpy()).any()) for a, b in zip(here, there, strict=True))}
    found["training loss"] = _error(fast.train(*there, rates), slow.train(*here, rates))
    found |= move_errors(start, fast, slow)

    here, there = draw(1, validation.GROUP, validation.NEGATIVES)
    expected = TorchEngine(_rounded(fast.weights()), settings).losses(*here)
    return found | {"validation loss": _error(fast.losses(*there), expected)}


def trial_weights(shape: ModelSettings, random: np.random.Generator) -> Weights:
    """Some units saturate, some pairs are ranked rightly, and the optimiser has a past."""
    weights = first_weights(WORDS, shape, 2.0, random)
    weights.squares[:] = random.uniform(0.01, 0.1, WORDS)
    weights.output[0] *= 2 * shape.window**0.5
    for array in (weights.hidden, weights.bias, weights.output):
        array[1], array[2] = random.normal(0, 0.1, array[1].shape), random.uniform(0.1, 0.2, array[2].shape)
    vector_step, weight_step, _ = map(_coarsen, (weights.table, weights.hidden[0], weights.output[0]))
    sum_step = vector_step * weight_step
    weights.bias[0] = (np.round(weights.bias[0] / sum_step) + 0.5) * sum_step  # no sum is on HardTanh's edge
    return weights


def _coarsen(array: Floats) -> float:
    """Round to about four bits, in place. Returns the step between values."""
    step = float(2 ** np.floor(np.log2(np.abs(array).max())) / 8)
    array[:] = np.round(array / step) * step
    return step


def _rounded(weights: Weights) -> Weights:
    """With the numbers that enter products as bfloat16 holds them."""
    table, hidden = (
        torch.tensor(each).bfloat16().float().numpy() for each in (weights.table, weights.hidden)
    )
    return replace(weights, table=table, hidden=hidden)


def move_errors(start: Weights, fast: Engine, slow: Engine) -> dict[str, float]:
    before, ours, theirs = (_parts(weights) for weights in (start, fast.weights(), slow.weights()))
    return {name: _error(ours[name] - before[name], theirs[name] - before[name]) for name in before}


def _parts(weights: Weights) -> dict[str, Floats]:
    parts = {"vectors": weights.table, "vectors' squares": weights.squares}
    for name in ("hidden", "bias", "output"):
        names = (f"{name} weights", f"{name} means", f"{name} squares")
        parts |= zip(names, getattr(weights, name), strict=True)
    return parts


def _error(found: Floats, expected: Floats) -> float:
    return float(np.linalg.norm(found - expected)) / max(float(np.linalg.norm(expected)), 1e-4)
