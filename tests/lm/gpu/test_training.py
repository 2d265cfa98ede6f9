import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from reference_network import ReferenceEngine

from wordbreed.lm import loader
from wordbreed.lm.gpu import check
from wordbreed.lm.gpu.engine import GpuEngine
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import State, first_weights
from wordbreed.lm.trainer import Stretch, Trainer

SHAPE = ModelSettings(3, 8, 16)
on_a_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def with_reference(monkeypatch, *given):
    """A trainer that samples on the host, as a CPU does, and steps with autograd."""
    with monkeypatch.context() as patch:
        patch.setattr("wordbreed.lm.trainer.open_engine", lambda *given, **_: ReferenceEngine(*given[:2]))
        return Trainer(*given)


def test_a_run_moves_between_devices(device, toy_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "FEWEST_SPANS", 1)
    monkeypatch.setattr(loader, "WINDOWS_FOR_A_SPAN", 64)
    settings = TrainSettings(
        batch=32, negatives=2, subsample=3e-5, curriculum=0.3, vector_rate=0.1, device="cuda"
    )
    weights = first_weights(toy_corpus.sizes[-1], SHAPE, 2.0, np.random.default_rng(0))
    weights.squares[:] = 1
    given = settings, Stretch(0, 1, 8, seed=1)
    whole = with_reference(monkeypatch, toy_corpus, State(weights), *given)
    expected = np.concatenate(list(whole.run()))

    fast, losses = Trainer(toy_corpus, State(weights), *given), []
    assert isinstance(fast.engine, GpuEngine)
    steps = fast.run()
    while fast.position.block < 2:
        losses += list(next(steps))
    assert len(losses) < len(expected)
    fast.state.save(tmp_path / "part")

    rest = with_reference(monkeypatch, toy_corpus, State.load(tmp_path / "part"), *given)
    size = toy_corpus.sizes[-1]
    np.testing.assert_allclose(fast.validate(size), rest.validate(size), atol=0.005)
    np.testing.assert_allclose(np.concatenate([losses, *rest.run(len(losses))]), expected, atol=0.005)
    assert rest.position == whole.position
    assert check.move_errors(weights, rest.engine, whole.engine)["vectors"] < 0.15


def test_the_next_block_is_sent_before_it_is_asked_for(device, toy_corpus, monkeypatch):
    settings, sent, arrived = TrainSettings(batch=1, group=1), [], threading.Event()
    engine = GpuEngine(first_weights(5, SHAPE, 1.0, np.random.default_rng(0)), settings, device)

    def block(ids, distribution, key):
        sent.append(key[-1])
        if key[-1] == 8:
            arrived.set()
        return key[-1]

    monkeypatch.setattr(engine, "block", block)
    source, size = loader.Loader(toy_corpus, settings, 0, engine), toy_corpus.sizes[-1]
    assert source.get(7, size) == 7
    assert arrived.wait(30)
    assert source.get(8, size) == 8
    assert sent[:2] == [7, 8] and sent.count(8) == 1


@on_a_card
def test_a_card_learns_what_a_cpu_learns(toy_corpus):
    settings = TrainSettings(batch=4096, subsample=0.01, curriculum=0.3)
    state = State(
        first_weights(toy_corpus.sizes[-1], ModelSettings(5, 8, 16), 0.01, np.random.default_rng(0))
    )
    cpu, gpu = (
        Trainer(toy_corpus, state, replace(settings, device=name), Stretch(0, 1, 600, seed=1))
        for name in ("cpu", "cuda")
    )
    assert isinstance(gpu.engine, GpuEngine)
    losses = []
    for trainer in (cpu, gpu):
        list(trainer.run())
        losses.append(np.mean(trainer.validate(toy_corpus.sizes[-1])))
    assert gpu.position == cpu.position
    assert losses[1] == pytest.approx(losses[0], rel=0.1)


@on_a_card
def test_steps_never_wait_for_the_card():
    engine = GpuEngine(check.trial_weights(SHAPE, np.random.default_rng(0)), TrainSettings())
    words = [torch.randint(100, size, dtype=torch.int32, device="cuda") for size in ((5, 64, 3), (5, 2, 16))]
    engine.train(*words, np.zeros((5, 4), np.float32))
    step, rates = engine._steps[64, 2, 16], torch.zeros(5, 4, device="cuda")
    torch.cuda.set_sync_debug_mode("error")
    try:
        step.run(*words, rates)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert step.cursor.item() == 5
