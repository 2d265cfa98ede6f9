from dataclasses import replace

import numpy as np
import pytest
import torch

from wordbreed.lm.gpu import check, selection
from wordbreed.lm.gpu.engine import GpuEngine
from wordbreed.lm.gpu.sampler import GpuSampler
from wordbreed.lm.gpu.step import Step
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.torch_engine import TorchEngine

SETTINGS = TrainSettings(negatives=3)
WEIGHTS = check.trial_weights(ModelSettings(3, 8, 16), np.random.default_rng(0))


def test_a_sound_engine_is_checked_once(device, monkeypatch):
    assert isinstance(selection.checked_engine(WEIGHTS, SETTINGS, device), GpuEngine)
    monkeypatch.delattr(check, "faults")
    assert isinstance(
        selection.checked_engine(WEIGHTS, replace(SETTINGS, vector_rate=0.1), device), GpuEngine
    )


def lose_a_copy_of_the_hot_rows(step, update):
    step.net.row_gradients[:64] = 0
    update(step)


def keep_the_old_rounded_weights(step, update):
    old = step.net.rounded.clone()
    update(step)
    step.net.rounded.copy_(old)


def forget_the_decay(step, update):
    step.rates[:, 3] = 0
    update(step)


@pytest.mark.parametrize(
    ("fault", "symptom"),
    [
        (lose_a_copy_of_the_hot_rows, "vectors"),
        (keep_the_old_rounded_weights, "validation loss"),
        (forget_the_decay, "vectors"),
    ],
)
def test_a_wrong_step_never_trains(device, monkeypatch, fault, symptom):
    update = Step._update
    monkeypatch.setattr(Step, "_update", lambda step: fault(step, update))
    engine = selection.checked_engine(WEIGHTS, SETTINGS, device)
    assert isinstance(engine, TorchEngine)
    assert symptom in engine.fallback


def test_wrong_draws_are_noticed(device, monkeypatch):
    monkeypatch.setattr(GpuSampler, "stride", 1)
    assert "draws" in check.faults(WEIGHTS.shape, SETTINGS, device)


def test_an_old_gpu_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 5))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla T4")
    assert "Tesla T4" in selection._obstacle.__wrapped__(WEIGHTS.shape, SETTINGS, "cuda")
