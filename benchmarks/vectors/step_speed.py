"""Windows a second of the training loop on one core, beside PyTorch.

    python -m benchmarks.vectors.step_speed

Ours is the whole loop on `enwiki` from random weights, reading and sampling included; eager PyTorch is
handed its batches. A second process repeats our rows as a CPU without AVX-512 or bfloat16 would run them.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import torch

from benchmarks.common import FLOAT32, print_table, processor
from benchmarks.peers.torch_steps import eager_step
from benchmarks.prepared import corpus_of, prepared
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import State, first_weights
from wordbreed.lm.sampling.order import ReadingOrder
from wordbreed.lm.sampling.sampler import Distribution, WindowSampler
from wordbreed.lm.trainer import Stretch, Trainer

SHAPES = {"Default shape": ModelSettings(), "The paper's shape": ModelSettings(11, 50, 100)}
# The default budget on `enwiki`, with its batch. Only the first fifteenth of it is trained.
DEFAULT = TrainSettings(windows=169_000_000, batch=140_800, curriculum=0, device="cpu", threads=1)
PART = 1 / 15
corpus = corpus_of(prepared())
rows = corpus.sizes[-1]


def ours(shape: ModelSettings, settings: TrainSettings, steps: int) -> float:
    def seconds(count: int) -> float:
        state = State(first_weights(rows, shape, settings.first_scale, np.random.default_rng(0)))
        trainer = Trainer(corpus, state, settings, Stretch(0, PART, count, 0))
        started = time.process_time()
        list(trainer.run())
        return time.process_time() - started

    seconds(1)  # compiles
    return steps * settings.batch / seconds(steps)


def eager(shape: ModelSettings, batch: int = 1024, steps: int = 300) -> float:
    distribution = Distribution.of(corpus.counts(rows), DEFAULT.subsample, DEFAULT.noise_power)
    block, step = (
        WindowSampler(ReadingOrder(corpus, 0).block(0, 512), distribution, [0]),
        eager_step(rows, shape),
    )
    words = block.windows(0, steps, batch, shape.window), block.negatives(0, steps, batch, 1)
    for _ in range(2):  # the first warms up
        started = time.process_time()
        for each in zip(*(torch.from_numpy(each).long() for each in words), strict=True):
            step(*each)
    return steps * batch / (time.process_time() - started)


def kernels(ngrams: bool = True) -> list[float]:
    steps = round(DEFAULT.windows * PART / DEFAULT.batch)
    return [ours(shape, replace(DEFAULT, ngrams=ngrams), steps) for shape in SHAPES.values()]


def torch_engine(negatives: int) -> list[float]:
    settings = replace(DEFAULT, engine="torch", batch=4096, negatives=negatives, ngrams=False)
    return [ours(shape, settings, 100) for shape in SHAPES.values()]


if __name__ == "__main__":
    if "--kernels" in sys.argv:
        sys.exit(print(kernels()))
    float32 = subprocess.check_output(
        [sys.executable, "-m", __spec__.name, "--kernels"], env=os.environ | FLOAT32
    )
    speeds = {
        "Eager PyTorch, one negative": [eager(shape) for shape in SHAPES.values()],
        "The torch engine, one negative": torch_engine(1),
        "The torch engine, 16 negatives": torch_engine(16),
        "The kernels, with AVX2 and float32 only": json.loads(float32),
        "The kernels": kernels(),
        "The kernels, without n-grams": kernels(ngrams=False),
    }
    peer = next(iter(speeds.values()))
    print(processor())
    print_table(
        ["Windows a second, and times eager PyTorch's", *SHAPES],
        [
            [title, *(f"{own:,.0f} ({own / its:.1f})" for own, its in zip(each, peer, strict=True))]
            for title, each in speeds.items()
        ],
    )
