"""Choosing where variants train, from the resources of the nodes and not of the driver.

Where there are GPUs, or an autoscaler can add some, one is tried first: its speed against its node's CPUs
decides `auto`, and its memory decides how many variants share it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ..infra.errors import SettingsError, Unavailable, require
from ..infra.records import Record
from ..infra.running.runner import Node, Notice, Runner, Task, Unit
from ..lm.engines import explaining_gpu_memory
from ..lm.model.settings import ModelSettings, TrainSettings
from ..lm.timing import time_steps

MOST_ON_ONE_GPU = 8
CUDA_CONTEXT_BYTES = 600 << 20  # that each process takes beside its tensors
ROOM_TO_GROW = 2  # for larger bred shapes, blocks of text and validation


@dataclass(frozen=True)
class Placement:
    device: Literal["cpu", "cuda"]
    cpus: int
    gpus: float
    variants: int
    side_by_side: int
    fallback: str | None = None
    """What kept the work off the GPUs that there are, other than their speed."""


def place(
    train: TrainSettings, variants: int, runner: Runner, most_on_gpu: int = MOST_ON_ONE_GPU
) -> Placement:
    """By the nodes' resources alone, so `auto` takes any GPU."""
    nodes = runner.most_nodes()
    if train.device == "cuda" and not _gpus(nodes):
        require(runner.can_grow, "train.device", train.device, "no GPU was found; use auto or cpu")
        nodes = [Node(variants, variants)]  # not every autoscaler says what it can add
    if _gpus(nodes) and train.device != "cpu":
        sharing = min(math.ceil(variants / _gpus(nodes)), most_on_gpu)
        slots = sum(min(node.cpus, int(node.gpus * sharing)) for node in nodes)
        # Ray counts in ten-thousandths, and three thirds must fit on one GPU.
        return Placement("cuda", 1, math.floor(1e4 / sharing) / 1e4, variants, min(slots, variants))
    most = max((node.cpus for node in nodes), default=0)
    fits = train.threads <= most or (runner.can_grow and not most)
    require(fits, "train.threads", train.threads, f"no node or worker pool has over {most} CPUs")
    slots = sum(node.cpus // train.threads for node in nodes)
    return Placement("cpu", train.threads, 0.0, variants, max(min(slots, variants), 1))


def _gpus(nodes: Sequence[Node]) -> float:
    return sum(node.gpus for node in nodes if node.cpus)


@dataclass
class Placer:
    """Places each round anew, since nodes come and go. The GPU is tried only once."""

    runner: Runner
    shape: ModelSettings
    train: TrainSettings
    rows: int
    variants: int

    def place(self) -> Placement:
        placement = place(self.train, self.variants, self.runner)
        if placement.device == "cpu":
            return placement
        trial = self._trial
        placement = place(self.train, self.variants, self.runner, trial["fit"])
        if self.train.device == "cuda":
            return placement
        on_cpus = place(replace(self.train, device="cpu"), self.variants, self.runner)
        gpu_speed = trial["gpu_speed"] * math.ceil(placement.side_by_side * placement.gpus)
        cpu_speed = trial["cpu_speed"] * on_cpus.side_by_side
        if gpu_speed > cpu_speed:
            return placement
        cause = (
            trial["fallback"]
            or f"The GPUs do {gpu_speed:,.0f} windows a second, and the CPUs {cpu_speed:,.0f}"
        )
        self.runner.warn(Notice("device", f"{cause}. Training on the CPUs."))
        return replace(on_cpus, fallback=trial["fallback"])

    @cached_property
    def _trial(self) -> Record:
        # The smallest share: other jobs may be using the rest.
        unit = Unit("gpu-trial", try_gpu, (self.shape, self.train, self.rows), gpus=1 / MOST_ON_ONE_GPU)
        try:
            return self.runner.call(unit)
        except (SettingsError, Unavailable) as error:
            if self.train.device == "cuda":
                raise
            absent = isinstance(error, Unavailable)
            cause = "No GPU node joined the cluster" if absent else "PyTorch cannot use the GPU"
            return {"gpu_speed": 0.0, "cpu_speed": 0.0, "fallback": cause, "fit": 1}


def try_gpu(task: Task, shape: ModelSettings, train: TrainSettings, rows: int) -> Record:
    """Time this node's GPU and its CPU, and count the variants that fit in the GPU's memory."""
    import torch

    with explaining_gpu_memory():
        engine, gpu_speed = time_steps(shape, replace(train, device="cuda"), rows, task.gpu)
    free, used = torch.cuda.mem_get_info(task.gpu)[0], torch.cuda.memory_reserved(task.gpu)
    fit = (free + used + CUDA_CONTEXT_BYTES) // (ROOM_TO_GROW * used + CUDA_CONTEXT_BYTES)
    cpu_speed = time_steps(shape, replace(train, device="cpu"), rows)[1] if train.device == "auto" else 0.0
    return {
        "gpu_speed": gpu_speed,
        "cpu_speed": cpu_speed,
        "fallback": engine.fallback,
        "fit": min(max(fit, 1), MOST_ON_ONE_GPU),
    }
