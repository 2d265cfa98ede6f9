import math
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
import torch

import wordbreed
from wordbreed.breeding.placement import Placer, place
from wordbreed.infra.errors import SettingsError, Unavailable, WordbreedError
from wordbreed.infra.running import runner as runner_module
from wordbreed.infra.running.machine import Node
from wordbreed.infra.running.runner import Runner
from wordbreed.lm.gpu import selection
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.torch_engine import TorchEngine
from wordbreed.pipeline.run_folder.status import summary


class Cluster(Runner):
    """In its trials a core does a million windows a second, and doubling a group gains `gain`."""

    most_at_once = 1000

    def __init__(self, *nodes, trial=None, can_grow=False, gain=1.0):
        super().__init__(None)
        self.nodes, self.trial, self.can_grow, self.gain = lambda: list(nodes), trial, can_grow, gain

    def call(self, unit):
        if unit.gpus and isinstance(self.trial, Exception):
            raise self.trial
        result = {"fallback": None, "fit": 8, **self.trial} if unit.gpus else {"speed": 1e6 * unit.cpus}
        return result | {"speed": result["speed"] * self.gain ** math.log2(unit.members)}


LARGE = TrainSettings(batch=2**17)


@pytest.mark.parametrize(
    ("nodes", "train", "variants", "described"),
    [
        ([Node(64, 0)], LARGE, 4, "4 at a time, each on 16 cores; nothing idle"),
        ([Node(2, 0)], LARGE, 4, "2 at a time, each on 1 core; nothing idle"),
        ([Node(3, 0)], LARGE, 4, "1 at a time, each on 3 cores; nothing idle"),
        ([Node(0, 0), *[Node(64, 0)] * 10], LARGE, 4, "4 at a time, each on 64 cores; 384 cores idle"),
        ([Node(64, 0)], TrainSettings(batch=4096), 4, "each on 4 cores; 48 cores idle"),
        (
            [Node(8, 1)],
            replace(LARGE, device="cpu", threads=4),
            3,
            "2 at a time, each on 4 cores; 1 GPU idle",
        ),
        ([Node(8, 1)], LARGE, 3, "3 at a time, each on 0.33 GPUs; nothing idle"),
    ],
)
def test_variants_divide_the_hardware(nodes, train, variants, described):
    assert place(train, variants, Cluster(*nodes)).describe().endswith(described)


@pytest.mark.parametrize(
    ("nodes", "gain", "windows", "members"),
    [
        ([Node(8, 0)] * 12, 1.8, 1e10, 3),
        ([Node(8, 0)] * 12, 0.7, 1e10, 1),
        ([Node(8, 0)] * 12, 1.8, 1e7, 1),
        ([Node(64, 8)], 1.8, 1e10, 2),
    ],
)
def test_a_variant_spans_nodes_or_gpus_only_where_that_is_faster(nodes, gain, windows, members):
    placer = Placer(Cluster(*nodes, trial={"speed": 9e7}, gain=gain), ModelSettings(), 100, LARGE)
    assert placer.place(4, LARGE.batch, windows).members == members


def test_insisting_on_a_gpu_waits_only_where_one_may_come():
    with pytest.raises(SettingsError, match="no GPU"):
        place(TrainSettings(device="cuda"), 3, Cluster(Node(8, 0)))
    assert place(TrainSettings(device="cuda"), 3, Cluster(Node(8, 0), can_grow=True)).gpus == 1


@pytest.mark.parametrize(
    ("trial", "device", "gpus", "message"),
    [
        ({"speed": 9e7}, "cuda", 0.25, ""),
        ({"speed": 9e7, "fit": 2}, "cuda", 0.5, ""),
        ({"speed": 3e6}, "cpu", 0, "CPUs are faster"),
        ({"speed": 7e5, "fallback": "No C compiler"}, "cpu", 0, "No C compiler"),
        (Unavailable("none joined"), "cpu", 0, "No GPU node joined"),
    ],
)
def test_auto_takes_the_faster_device_and_says_so_once(capsys, trial, device, gpus, message):
    placer = Placer(Cluster(Node(8, 1), trial=trial), ModelSettings(), 100, LARGE)
    twice = [placer.place(4, LARGE.batch, 1) for _ in range(2)]
    assert {(each.device, each.gpus) for each in twice} == {(device, gpus)}
    said = capsys.readouterr().err
    assert message in said and said.count("\n") == bool(message)


@pytest.fixture
def old_gpu(monkeypatch):
    """A GPU that our kernels cannot use, played by the CPU."""

    def open_gpu(weights, settings, gpu, exchange):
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
