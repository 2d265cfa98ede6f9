import numpy as np
import pytest
from reference_network import ReferenceEngine

from wordbreed.lm.gpu import check, step
from wordbreed.lm.gpu.engine import GpuEngine
from wordbreed.lm.model.settings import ModelSettings, TrainSettings

RATES = np.float32([[0.5, 0.004, 0.01, 0.02]])


def problem(shape, batch, group, negatives, steps=1):
    """A third of the words are the same few, and some negatives are a window's true word."""
    random = np.random.default_rng(0)
    weights = check.trial_weights(shape, random)

    def words(*size):
        common, any_word = (random.integers(0, most, size, np.int32) for most in (3, check.WORDS))
        return np.where(random.random(size) < 1 / 3, common, any_word)

    return weights, words(steps, batch, shape.window), words(steps, batch // group, negatives)


@pytest.mark.parametrize(
    ("shape", "batch", "group", "negatives", "optimiser"),
    [
        (ModelSettings(11, 50, 100), 64, 32, 16, "adaptive"),
        (ModelSettings(11, 50, 100), 9, 1, 1, "sgd"),
        (ModelSettings(3, 7, 33), 300, 100, 2, "adaptive"),  # several programs share a group, and a layer
        (ModelSettings(3, 70, 130), 18, 6, 3, "sgd"),  # columns and units come in several tiles
        (ModelSettings(5, 16, 16), 8, 8, 130, "adaptive"),
    ],
)
def test_a_step_agrees_with_autograd(device, shape, batch, group, negatives, optimiser):
    weights, *words = problem(shape, batch, group, negatives)
    settings = TrainSettings(optimiser=optimiser)
    fast, slow = GpuEngine(weights, settings, device), ReferenceEngine(weights, settings)
    expected = slow.train(*words, RATES)
    np.testing.assert_allclose(fast.train(*words, RATES), expected, rtol=1e-5)
    assert max(check.move_errors(weights, fast, slow).values()) < 0.006
    # Row by row too: in one norm, the common words would hide a rare one.
    ours, theirs = (engine.weights().table - weights.table for engine in (fast, slow))
    assert (np.linalg.norm(ours - theirs, axis=1) <= 0.03 * np.linalg.norm(theirs, axis=1) + 1e-3).all()
    assert not (fast.net.row_gradients.any() or fast.net.dense_gradients.any() or fast.net.touched.any())


def test_losses_agree_and_change_no_weight(device):
    weights, *words = problem(ModelSettings(5, 9, 21), 24, 12, 5, steps=2)
    fast = GpuEngine(weights, TrainSettings(), device)
    expected = ReferenceEngine(weights, TrainSettings()).losses(*words)
    np.testing.assert_allclose(fast.losses(*words), expected, atol=1e-5)
    for name, array in vars(fast.weights()).items():
        np.testing.assert_array_equal(array, getattr(weights, name))


def test_each_step_takes_its_own_words_and_rates(device, monkeypatch):
    monkeypatch.setattr(step, "MOST_STEPS", 2)
    weights, *words = problem(ModelSettings(3, 8, 16), 32, 32, 2, steps=4)
    rates = RATES * np.float32([[0], [0], [0], [1]])
    fast, slow = GpuEngine(weights, TrainSettings(), device), ReferenceEngine(weights, TrainSettings())
    np.testing.assert_allclose(fast.train(*words, rates), slow.train(*words, rates), rtol=1e-5)
    assert max(check.move_errors(weights, fast, slow).values()) < 0.006


def test_a_word_with_no_gradient_does_not_decay(device):
    weights, windows, _ = problem(ModelSettings(3, 8, 16), 1, 1, 1)
    fast = GpuEngine(weights, TrainSettings(), device)
    assert fast.train(windows, windows[:, :, 1:2].copy(), RATES) == 0
    np.testing.assert_array_equal(fast.weights().table, weights.table)


def test_divergence_shows_in_the_loss(device):
    weights, *words = problem(ModelSettings(3, 8, 16), 8, 8, 2)
    weights.table[0] = np.nan
    assert np.isnan(GpuEngine(weights, TrainSettings(), device).train(*words, RATES)).all()
