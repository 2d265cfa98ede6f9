import sqlite3
from contextlib import closing

import pytest
import torch

import wordbreed
from wordbreed.breeding.placement import Placer, place
from wordbreed.infra.errors import SettingsError, Unavailable, WordbreedError
from wordbreed.infra.running import runner as runner_module
from wordbreed.infra.running.runner import Node, Runner
from wordbreed.lm.gpu import selection
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.torch_engine import TorchEngine
from wordbreed.pipeline.run_folder.status import summary


class Cluster(Runner):
    def __init__(self, *nodes, trial=None, can_grow=False):
        super().__init__(None)
        self.nodes, self.trial, self.can_grow = lambda: list(nodes), trial, can_grow

    def call(self, unit):
        if isinstance(self.trial, Exception):
            raise self.trial
        return {"cpu_speed": 1e6, "fallback": None, "fit": 8, **self.trial}


def test_placement_follows_the_nodes():
    cluster = Cluster(Node(0, 0), Node(8, 1))
    shared = place(TrainSettings(), 3, cluster)
    assert (shared.device, shared.side_by_side) == ("cuda", 3)
    assert 0.33 < shared.gpus <= 1 / 3
    assert place(TrainSettings(device="cpu", threads=4), 3, cluster).side_by_side == 2


def test_insisting_on_a_gpu_waits_only_where_one_may_come():
    with pytest.raises(SettingsError, match="no GPU"):
        place(TrainSettings(device="cuda"), 3, Cluster(Node(8, 0)))
    assert place(TrainSettings(device="cuda"), 3, Cluster(Node(8, 0), can_grow=True)).gpus == 1


@pytest.mark.parametrize(
    ("trial", "device", "gpus", "message"),
    [
        ({"gpu_speed": 9e7}, "cuda", 0.25, ""),
        ({"gpu_speed": 9e7, "fit": 2}, "cuda", 0.5, ""),
        ({"gpu_speed": 3e6}, "cpu", 0, "GPUs do 3,000,000 windows a second, and the CPUs 4,000,000"),
        ({"gpu_speed": 7e5, "fallback": "No C compiler"}, "cpu", 0, "No C compiler"),
        (Unavailable("none joined"), "cpu", 0, "No GPU node joined"),
    ],
)
def test_auto_takes_the_faster_device_and_says_so_once(capsys, trial, device, gpus, message):
    placer = Placer(Cluster(Node(8, 1), trial=trial), ModelSettings(), TrainSettings(), 100, 4)
    assert [(each.device, each.gpus) for each in (placer.place(), placer.place())] == [(device, gpus)] * 2
    said = capsys.readouterr().err
    assert message in said and said.count("\n") == bool(message)


@pytest.fixture
def old_gpu(monkeypatch):
    """A GPU that our kernels cannot use, played by the CPU."""

    def open_gpu(weights, settings, gpu):
        engine = TorchEngine(weights, settings)
        engine.fallback = "The Triton kernels need an NVIDIA GPU from Ampere on, not Tesla T4"
        return engine

    monkeypatch.setattr(selection, "open_gpu", open_gpu)
    monkeypatch.setattr(runner_module, "this_machine", lambda: Node(1, 1))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: (16 << 30, 16 << 30))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda gpu: 1 << 20)


@pytest.mark.parametrize(("device", "used"), [("cuda", "cuda (torch)"), ("auto", "cpu (numba)")])
def test_a_fall_back_is_shown_everywhere(old_gpu, toy_text, toy_settings, tmp_path, capsys, device, used):
    settings = {"train.device": device, "tracking.enabled": True, "breeding.variants": 1}
    status = wordbreed.run(toy_text, tmp_path, toy_settings | settings)
    assert capsys.readouterr().err.count("Tesla T4") == 1
    assert f"Trained on: {used}" in summary(status) and "Tesla T4" in summary(status)
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as database:
        [(tag,)] = database.execute("select value from tags where key = 'fallback'")
    assert "Tesla T4" in tag


def test_a_full_gpu_is_a_short_error(old_gpu, toy_text, toy_settings, tmp_path, monkeypatch):
    def train(*given):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(TorchEngine, "train", train)
    with pytest.raises(WordbreedError, match="GPU ran out of memory"):
        wordbreed.run(toy_text, tmp_path, toy_settings | {"train.device": "cuda"})
