from dataclasses import replace

import numpy as np
import pytest
from reference_network import ReferenceEngine

from wordbreed.lm.model.reshaping import resize, respell
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import first_weights

SHAPE = ModelSettings(5, 6, 7)


def weights(rows=30):
    return first_weights(rows, SHAPE, 1.0, np.random.default_rng(0))


def losses(network):
    random = np.random.default_rng(1)
    windows, margin = random.integers(0, 30, (1, 16, 9)), (9 - network.shape.window) // 2
    engine = ReferenceEngine(network, TrainSettings())
    return engine.losses(windows[:, :, margin : 9 - margin], random.integers(0, 30, (1, 2, 4)))


@pytest.mark.parametrize(
    "larger", [{"window": 9}, {"hidden": 11}, {"dimensions": 9}, {"window": 7, "hidden": 8, "dimensions": 7}]
)
def test_growing_changes_no_score_and_shrinking_drops_what_matters_least(larger):
    old, random = weights(), np.random.default_rng(2)
    grown = resize(old, replace(SHAPE, **larger), random)
    assert grown.shape == replace(SHAPE, **larger)
    np.testing.assert_allclose(losses(grown), losses(old), atol=1e-5)
    back = resize(grown, SHAPE, random)
    for name, array in vars(old).items():
        np.testing.assert_array_equal(getattr(back, name), array)


def test_rows_pass_by_spelling():
    old = weights(3)
    new = respell(old, ["a", "b", "c"], ["c", "new", "a"], np.random.default_rng(0))
    np.testing.assert_array_equal(new.table[[0, 2]], old.table[[2, 0]])
    assert 0 < np.abs(new.table[1]).max() < 0.1
