import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue

import numpy as np
import pytest
from reference_network import ReferenceEngine

from wordbreed.lm.cpu.engine import CpuEngine
from wordbreed.lm.cpu.exchange import UNDELAYED_ROWS
from wordbreed.lm.cpu.products import BFLOAT16
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import first_weights

ROWS, BATCH = 300, 3840  # enough for the first 96 words to count as common
TOLERANCE = 1e-2 if BFLOAT16 else 5e-4


def problem(shape, group, negatives, steps=1):
    random = np.random.default_rng(0)
    weights = first_weights(ROWS, shape, 1.0, random)
    weights.output[0] *= 5  # so that some windows have no violator
    weights.squares[:] = 1
    for array in (weights.table, weights.hidden):
        array.view(np.uint32)[:] &= 0xFFFF0000  # exact in bfloat16, or units near an edge would flip
    for array in (weights.hidden, weights.bias, weights.output):
        array[1], array[2] = random.normal(0, 0.1, array[1].shape), 1
    windows = random.integers(0, ROWS, (steps, BATCH, shape.window), dtype=np.int32)
    others = random.integers(0, ROWS, (steps, BATCH // group, negatives), dtype=np.int32)
    return weights, windows, others, np.tile(np.float32([0.05, 0.002, 0.001, 0.1]), (steps, 1))


@pytest.mark.parametrize("optimiser", ["adaptive", "sgd"])
@pytest.mark.parametrize(
    ("shape", "group", "negatives", "threads"),
    [
        (ModelSettings(11, 50, 100), 32, 16, 1),
        (ModelSettings(3, 7, 33), 1, 1, 2),
        (ModelSettings(5, 101, 17), 6, 19, 3),
        (ModelSettings(3, 300, 64), 192, 40, 1),
        (ModelSettings(7, 32, 48), 384, 5, 2),
    ],
)
def test_steps_agree_with_autograd(shape, group, negatives, threads, optimiser):
    weights, *batches = problem(shape, group, negatives)
    settings = TrainSettings(optimiser=optimiser, threads=threads)
    fast, reference = CpuEngine(weights, settings), ReferenceEngine(weights, settings)
    np.testing.assert_allclose(fast.train(*batches), reference.train(*batches), atol=1e-4)
    for name, before in vars(weights).items():
        ours, theirs = (getattr(engine.weights(), name) - before for engine in (fast, reference))
        for mine, wanted in (
            zip(ours, theirs, strict=True) if name in ("hidden", "bias", "output") else [(ours, theirs)]
        ):
            assert np.linalg.norm(mine - wanted) <= TOLERANCE * np.linalg.norm(wanted), name


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 CPU")
def test_a_cpu_without_bfloat16_or_avx512_agrees_closely(tmp_path):
    older = {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx2,+fma",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "pytest", "-q", f"{__file__}::test_steps_agree_with_autograd"]
    result = subprocess.run(command, env=os.environ | older, capture_output=True, text=True)
    assert "10 passed" in result.stdout, result.stdout


def test_an_output_layer_of_zeros_has_a_loss_of_exactly_one():
    weights, windows, negatives, _ = problem(ModelSettings(5, 10, 20), 32, 16)
    weights.output[0] = 0
    losses = CpuEngine(weights, TrainSettings()).losses(windows % 100, negatives % 100 + 100)
    assert (losses == 1).all()


def test_a_negative_that_is_the_true_word_is_skipped():
    weights, windows, negatives, rates = problem(ModelSettings(5, 10, 20), 32, 16)
    windows[:, :, 2] = negatives[:] = 7
    engine = CpuEngine(weights, TrainSettings())
    assert not engine.train(windows, negatives, rates).any()
    np.testing.assert_array_equal(engine.weights().table, weights.table)


@pytest.mark.parametrize("threads", [2, 3, 17])
def test_no_byte_depends_on_the_threads_or_on_how_the_steps_are_split(threads):
    weights, *batches = problem(ModelSettings(5, 20, 30), 32, 16, steps=30)
    whole, split = CpuEngine(weights, TrainSettings(threads=1)), CpuEngine(weights, TrainSettings())
    expected, losses = whole.train(*batches), []
    for part in (slice(0, 1), slice(1, 12), slice(12, 30)):
        split = CpuEngine(split.weights(), TrainSettings(threads=threads))
        split.losses(*(each[:1] for each in batches[:2]))
        losses += list(split.train(*(each[part] for each in batches)))
    assert losses == list(expected)
    for first, second in zip(*(vars(engine.weights()).values() for engine in (whole, split)), strict=True):
        assert first.tobytes() == second.tobytes()


class Threads:
    """Two members of a group, in one process."""

    def __init__(self):
        self.inboxes = [[SimpleQueue(), SimpleQueue()] for _ in range(2)]

    def gather(self, rank, packet):
        for inbox in self.inboxes:
            inbox[rank].put(packet)
        packets = [each.get(timeout=60) for each in self.inboxes[rank]]
        assert len(packets[0]) == len(packets[1])
        return lambda: packets


def test_nodes_that_share_steps_stay_identical_and_lose_no_delayed_gradient():
    random, settings, steps = np.random.default_rng(0), TrainSettings(optimiser="sgd", threads=1), 3
    weights = first_weights(3 * UNDELAYED_ROWS, ModelSettings(3, 10, 20), 1.0, random)
    sizes = (steps, 2048, 3), (steps, 64, 4)
    words = [random.integers(0, 3 * UNDELAYED_ROWS, size, dtype=np.int32) for size in sizes]
    rates = np.tile(np.float32([0.01, 1e-6, 1e-6, 0]), (steps, 1))
    (alone := CpuEngine(weights, settings)).train(*words, rates)
    group = Threads()

    def member(rank):
        engine = CpuEngine(weights, settings, partial(group.gather, rank))
        engine.train(*(np.split(each, 2, axis=1)[rank].copy() for each in words), rates)
        return engine.weights()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(member, range(2))
    for name, ours in vars(first).items():
        assert ours.tobytes() == getattr(second, name).tobytes(), name
    for rows in (slice(UNDELAYED_ROWS), slice(UNDELAYED_ROWS, None)):
        ours, wanted = ((each.table - weights.table)[rows] for each in (first, alone.weights()))
        assert np.linalg.norm(ours - wanted) < 0.05 * np.linalg.norm(wanted)
