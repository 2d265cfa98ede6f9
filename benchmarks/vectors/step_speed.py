"""Windows a second of the CPU step at the paper's shape, beside PyTorch and beside its own floor.

Ours is the whole training loop on real text from random weights, reading and sampling included; the
peers are handed their batches. The floor is the step's matrix products alone, on the fastest library here.
"""

import os
import time
from collections.abc import Callable

for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import torch

from benchmarks.common import print_table
from benchmarks.peers.torch_steps import compiled_step, eager_step
from benchmarks.prepared import corpus_of, prepared
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import State, first_weights
from wordbreed.lm.sampling.order import ReadingOrder
from wordbreed.lm.sampling.sampler import Distribution, WindowSampler
from wordbreed.lm.trainer import Stretch, Trainer

PAPER = ModelSettings(window=11, dimensions=50, hidden=100)
BATCH, GROUPS, NEGATIVES, REPEATS = 1024, 32, 16, 3
corpus = corpus_of(prepared())
rows = corpus.sizes[-1]


def best_rate(work: Callable[[], int]) -> float:
    """Of a few timings, after one to warm up. `work` returns the windows it trained."""
    work()
    rates = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        rates.append(work() / (time.perf_counter() - started))
    return max(rates)


def ours(shape: ModelSettings, threads: int = 1, steps: int = 1500) -> float:
    settings = TrainSettings(
        batch=BATCH, group=BATCH // GROUPS, negatives=NEGATIVES, threads=threads, curriculum=0
    )
    state = State(first_weights(rows, shape, settings.first_scale, np.random.default_rng(0)))
    return best_rate(
        lambda: BATCH * sum(map(len, Trainer(corpus, state, settings, Stretch(0, 1, steps, 0)).run()))
    )


def peer(step: Callable, steps: int = 100) -> float:
    settings = TrainSettings()
    distribution = Distribution.of(corpus.counts(rows), settings.subsample, settings.noise_power)
    block = WindowSampler(ReadingOrder(corpus, 0).block(0, 512), distribution, [0])
    words = block.windows(0, steps, BATCH, PAPER.window), block.negatives(0, steps, GROUPS, NEGATIVES)
    batches = list(zip(*(torch.from_numpy(each).long() for each in words), strict=True))
    return best_rate(lambda: BATCH * len([step(*batch) for batch in batches]))


def floor(shape: ModelSettings, convert: Callable, steps: int = 100) -> float:
    layers = [(BATCH, (shape.window - 1) * shape.dimensions), (BATCH + GROUPS * NEGATIVES, shape.dimensions)]
    operands = [
        [
            convert(torch.randn(size))
            for size in ((count, inputs), (inputs, shape.hidden), (count, shape.hidden))
        ]
        for count, inputs in layers
    ]

    def work() -> int:
        for inputs, weights, slopes in operands * steps:
            _ = inputs @ weights, slopes @ weights.T, inputs.T @ slopes
        return BATCH * steps

    return best_rate(work)


def best_floor(shape: ModelSettings) -> float:
    return max(
        floor(shape, convert) for convert in (torch.Tensor.bfloat16, torch.Tensor.float, torch.Tensor.numpy)
    )


one = ours(PAPER)
rates = {
    "eager PyTorch, one negative": peer(eager_step(rows, PAPER)),
    "`torch.compile`, bfloat16, 16 negatives": max(
        peer(compiled_step(rows, PAPER, compile_update=choice)) for choice in (False, True)
    ),
    "floor: the products alone": best_floor(PAPER),
    "Wordbreed, 16 negatives": one,
    "Wordbreed, two threads": ours(PAPER, threads=2),
}
print_table(
    ["Step", "Windows/s", "Ours on one thread ÷ this"],
    [[k, f"{v:,.0f}", f"{one / v:.2f}"] for k, v in rates.items()],
)
print()
table = []
for shape in (
    ModelSettings(),
    ModelSettings(9, 37, 83),
    ModelSettings(7, 100, 128),
    ModelSettings(7, 300, 300),
):
    rate = ours(shape, steps=400)
    table.append(
        [shape.window, shape.dimensions, shape.hidden, f"{rate:,.0f}", f"{rate / best_floor(shape):.0%}"]
    )
print_table(["Window", "Dimensions", "Hidden", "Windows/s", "Of the floor"], table)
