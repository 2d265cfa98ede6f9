import sys

import numpy as np
import pytest
import torch

from wordbreed.infra.errors import SettingsError
from wordbreed.lm.engines import open_engine
from wordbreed.lm.gpu import selection
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import first_weights

WEIGHTS = first_weights(10, ModelSettings(3, 2, 2), 1.0, np.random.default_rng(0))


def test_the_torch_engine_takes_over(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("wordbreed.lm.gpu.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "triton", None)
    engine = selection.checked_engine(WEIGHTS, TrainSettings(), "cpu")
    assert engine.name == "torch"
    assert "triton" in engine.fallback


def test_a_gpu_that_torch_cannot_use_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SettingsError, match="CUDA build"):
        open_engine(WEIGHTS, TrainSettings(device="cuda"))
