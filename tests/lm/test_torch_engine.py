from dataclasses import replace

import numpy as np
import pytest
from reference_network import ReferenceEngine

from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import State, first_weights
from wordbreed.lm.torch_engine import TorchEngine
from wordbreed.lm.trainer import Stretch, Trainer


@pytest.mark.parametrize("optimiser", ["adaptive", "sgd"])
@pytest.mark.parametrize(("group", "negatives"), [(1, 1), (8, 5)])
def test_steps_agree_with_the_naive_network(optimiser, group, negatives):
    random, settings = np.random.default_rng(0), TrainSettings(optimiser=optimiser)
    # Large enough to saturate units. In a linear network, rounding decides if a gradient cancels to zero.
    weights = first_weights(300, ModelSettings(5, 6, 40), 3.0, random, damping=1.0)
    weights.output[0] *= 5  # so that some windows have no violator
    for array in (weights.hidden, weights.bias, weights.output):
        array[2] = 1  # or Adam's first steps would magnify rounding
    words = [
        random.integers(0, 300, (5, *size), dtype=np.int32) for size in ((64, 5), (64 // group, negatives))
    ]
    rates = np.tile(np.float32([0.05, 0.002, 0.001, 0.1]), (5, 1))
    ours, naive = TorchEngine(weights, settings), ReferenceEngine(weights, settings)
    np.testing.assert_allclose(ours.train(*words, rates), naive.train(*words, rates), atol=1e-4)
    np.testing.assert_allclose(ours.losses(*words), naive.losses(*words), atol=1e-4)
    for name, array in vars(ours.weights()).items():
        np.testing.assert_allclose(array, getattr(naive.weights(), name), atol=1e-4, err_msg=name)


def test_a_short_run_agrees_with_the_numba_engine(toy_corpus):
    settings, size = TrainSettings(batch=512, subsample=0.01, device="cpu"), toy_corpus.sizes[-1]
    state = State(first_weights(size, ModelSettings(5, 8, 16), 2.0, np.random.default_rng(0)))
    trainers = [
        Trainer(toy_corpus, state, replace(settings, engine=name), Stretch(0, 1, 300, seed=1))
        for name in ("kernels", "torch")
    ]
    assert [each.engine.name for each in trainers] == ["numba", "torch"]
    fast, plain = (np.concatenate(list(each.run())) for each in trainers)
    assert plain[-50:].mean() < plain[0] / 3
    np.testing.assert_allclose(fast[:20], plain[:20], rtol=0.02)  # its products may be in bfloat16
    assert fast.mean() == pytest.approx(plain.mean(), rel=0.02)
    assert np.mean(trainers[0].validate(size)) == pytest.approx(np.mean(trainers[1].validate(size)), rel=0.05)
