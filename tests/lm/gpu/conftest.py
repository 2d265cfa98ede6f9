"""These tests run on a GPU where there is one, and otherwise in Triton's interpreter."""

import pytest
import torch

from wordbreed.lm import loader, validation
from wordbreed.lm.gpu import selection

try:
    from triton_interpreter import interpret_kernels

    from wordbreed.lm.gpu import check, engine
except ImportError as error:
    if error.name != "triton":
        raise
    collect_ignore = [
        "test_kernels.py",
        "test_draws.py",
        "test_training.py",
        "test_check.py",
        "test_compiling.py",
    ]


@pytest.fixture
def device(monkeypatch):
    """Where the kernels run. `train.device = "cuda"` leads there too."""
    selection._obstacle.cache_clear()
    if torch.cuda.is_available():
        return "cuda"
    interpret_kernels()
    monkeypatch.setattr(
        selection, "open_gpu", lambda weights, settings, *_: engine.GpuEngine(weights, settings, "cpu")
    )
    # The interpreter scores about a thousand pairs a second.
    monkeypatch.setattr(check, "WINDOWS", 32)
    monkeypatch.setattr(check, "WORDS", 100)
    for name, size in {"PARTS": 2, "BATCH": 32, "NEGATIVES": 2}.items():
        monkeypatch.setattr(validation, name, size)
    monkeypatch.setattr(loader, "FEWEST_SPANS", 1)
    return "cpu"
