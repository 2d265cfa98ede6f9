"""These tests run on a card where there is one, and otherwise in Triton's interpreter."""

import pytest
import torch

from wordbreed.lm import blocks, validation
from wordbreed.lm.gpu import card

try:
    from wordbreed.lm.gpu import check, engine, interpreter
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
    card._obstacle.cache_clear()
    if torch.cuda.is_available():
        return "cuda"
    interpreter.interpret_kernels()
    monkeypatch.setattr(card, "open_card", lambda *given: engine.GpuEngine(*given, "cpu"))
    # The interpreter scores about a thousand pairs a second.
    monkeypatch.setattr(check, "WINDOWS", 32)
    monkeypatch.setattr(check, "WORDS", 100)
    for name, size in {"PARTS": 2, "BATCH": 32, "NEGATIVES": 2}.items():
        monkeypatch.setattr(validation, name, size)
    monkeypatch.setattr(blocks, "FEWEST_SPANS", 1)
    return "cpu"
