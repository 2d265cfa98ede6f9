"""Dividing the hardware between a round's variants, from the resources of the nodes and not of the driver.

The nodes' cores and GPUs give a first placement. Short trials then settle what no count can: whether the
GPUs beat the CPUs, how many variants fit in one's memory, and whether a variant gains from spanning
several GPUs or nodes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from ..infra.errors import SettingsError, Unavailable, require
from ..infra.records import Record
from ..infra.running.groups import joined
from ..infra.running.machine import Node
from ..infra.running.runner import Notice, Runner, Task, Unit
from ..lm.engines import explaining_gpu_memory
from ..lm.model.settings import ModelSettings, TrainSettings
from ..lm.timing import time_steps

MOST_ON_ONE_GPU = 8
MOST_CORES_FOR_A_GPU = 4  # which read the text and sweep the n-grams
CUDA_CONTEXT_BYTES = 600 << 20  # that each process takes beside its tensors
ROOM_TO_GROW = 2  # for larger bred shapes, blocks of text and validation
LEAST_WINDOWS_FOR_A_THREAD = 1024  # of a batch
LOSS_FOR_A_THREAD = 0.01  # of each thread's speed, for each further thread in its step
SECONDS_TO_FORM_A_GROUP = 5
LEAST_GAIN_FROM_A_GROUP = 1.1


@dataclass(frozen=True)
class Placement:
    device: Literal["cpu", "cuda"]
    cpus: int
    gpus: float
    """Of each process, as is `cpus`."""
    variants: int
    side_by_side: int
    nodes: tuple[Node, ...]
    members: int = 1
    """The processes, each on a GPU or a node, that share a variant's steps."""
    most_members: int = 1
    fallback: str | None = None
    """What kept the work off the GPUs that there are, other than their speed."""

    def describe(self) -> str:
        """Say what will be used, and what will be idle."""
        on_gpus = self.device == "cuda"
        share, unit = (self.gpus, "GPU") if on_gpus else (self.cpus, "core")
        total = _gpus(self.nodes) if on_gpus else sum(node.cpus for node in self.nodes)
        used = math.ceil(self.side_by_side * self.members * share)
        each = _count(round(share * self.members, 2), unit)
        if self.members > 1 and not on_gpus:
            each += f" in {self.members} processes"
        idle = [_count(total - used, unit)] * (total > used)
        idle += [_count(_gpus(self.nodes), "GPU")] * bool(_gpus(self.nodes) and not on_gpus)
        return (
            f"{_count(self.variants, 'variant')}, {self.side_by_side} at a time, each on {each}; "
            f"{' and '.join(idle) or 'nothing'} idle"
        )


def _count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'s' * (number != 1)}"


def _gpus(nodes: Sequence[Node]) -> float:
    return sum(node.gpus for node in nodes if node.cpus)


def place(
    train: TrainSettings, variants: int, runner: Runner, most_on_gpu: int = MOST_ON_ONE_GPU
) -> Placement:
    """Place by the nodes' resources alone, so `auto` takes any GPU, and no variant has several processes."""
    nodes = runner.most_nodes()
    at_once = min(variants, runner.most_at_once)
    if train.device == "cuda" and not _gpus(nodes):
        require(runner.can_grow, "train.device", train.device, "no GPU was found; use auto or cpu")
        nodes = [Node(1, 1)] * variants  # not every autoscaler says what it can add
    if _gpus(nodes) and train.device != "cpu":
        sharing = min(math.ceil(at_once / _gpus(nodes)), most_on_gpu)
        # Ray counts in ten-thousandths, and three thirds must fit on one GPU.
        spare = min(
            node.cpus // max(int(node.gpus * sharing), 1) for node in nodes if node.gpus and node.cpus
        )
        cpus, gpus = min(max(spare, 1), MOST_CORES_FOR_A_GPU), math.floor(1e4 / sharing) / 1e4
    else:
        cpus, gpus = _threads(train, variants, at_once, nodes, runner.can_grow), 0.0
    slots = min(sum(node.room(cpus, gpus) for node in nodes), runner.most_at_once)
    # On CPUs a variant spans only whole nodes: within one, threads are faster.
    whole = gpus == 1 or (
        not gpus and not train.threads and 2 * cpus > max((n.cpus for n in nodes), default=0)
    )
    most_members = (
        min(slots // variants, train.batch // max(LEAST_WINDOWS_FOR_A_THREAD, train.group)) if whole else 1
    )
    side_by_side = max(min(slots, variants), 1)
    return Placement(
        "cuda" if gpus else "cpu", cpus, gpus, variants, side_by_side, tuple(nodes), 1, max(most_members, 1)
    )


def _threads(train: TrainSettings, variants: int, at_once: int, nodes: Sequence[Node], can_grow: bool) -> int:
    """The number for each variant with which a round ends soonest."""
    most = max((node.cpus for node in nodes), default=0)
    if train.threads or not most:
        fits = train.threads <= most or (can_grow and not most)
        require(fits, "train.threads", train.threads, f"no node or worker pool has over {most} CPUs")
        return max(train.threads, 1)

    def round_time(threads: int) -> float:
        slots = min(sum(node.room(threads, 0) for node in nodes), at_once)
        return math.ceil(variants / slots) * (1 + LOSS_FOR_A_THREAD * (threads - 1)) / threads

    return min(range(1, max(min(most, train.batch // LEAST_WINDOWS_FOR_A_THREAD), 1) + 1), key=round_time)


@dataclass
class Placer:
    """Places each round anew, since nodes come and go. Each trial is made only once."""

    runner: Runner
    shape: ModelSettings
    rows: int
    train: TrainSettings
    _speeds: dict[tuple[str, int, int, int], float] = field(default_factory=dict)

    def place(self, variants: int, batch: int, windows: float) -> Placement:
        """Place this many variants, each of which is to train on this many windows."""
        self.train = replace(self.train, batch=batch)
        best = placement = self._on_the_faster_device(variants)
        while best.members < placement.most_members:
            larger = replace(best, members=min(2 * best.members, placement.most_members))
            seconds = windows / self._speed(best) + SECONDS_TO_FORM_A_GROUP * (best.members > 1)
            if seconds < 2 * SECONDS_TO_FORM_A_GROUP:
                break
            if (windows / self._speed(larger) + SECONDS_TO_FORM_A_GROUP) * LEAST_GAIN_FROM_A_GROUP > seconds:
                break
            best = larger
        return best

    def _on_the_faster_device(self, variants: int) -> Placement:
        placement = place(self.train, variants, self.runner)
        if placement.device == "cpu":
            return placement
        trial = self._gpu_trial
        placement = place(self.train, variants, self.runner, trial["fit"])
        if self.train.device == "cuda":
            return placement
        on_cpus = place(replace(self.train, device="cpu"), variants, self.runner)
        gpu_speed = trial["speed"] * math.ceil(placement.side_by_side * placement.gpus)
        cpu_speed = self._speed(on_cpus) * on_cpus.side_by_side if gpu_speed else 0.0
        if gpu_speed > cpu_speed:
            return placement
        cause = trial["fallback"] or "The CPUs are faster than the GPUs at this batch and shape"
        self.runner.tell(Notice("device", f"{cause}. Training on the CPUs."))
        return replace(on_cpus, fallback=trial["fallback"])

    def _speed(self, placement: Placement) -> float:
        """One variant's windows a second."""
        key = placement.device, placement.cpus, placement.members, self.train.batch
        if key not in self._speeds:
            train = replace(self.train, device=placement.device, threads=placement.cpus)
            unit = Unit(
                "trial",
                try_steps,
                (self.shape, train, self.rows),
                cpus=placement.cpus,
                gpus=placement.gpus,
                members=placement.members,
            )
            self._speeds[key] = self.runner.call(unit)["speed"]
        return self._speeds[key]

    @cached_property
    def _gpu_trial(self) -> Record:
        # The smallest share: other jobs may be using the rest.
        given = self.shape, replace(self.train, device="cuda"), self.rows
        try:
            return self.runner.call(Unit("trial", try_steps, given, gpus=1 / MOST_ON_ONE_GPU))
        except (SettingsError, Unavailable) as error:
            if self.train.device == "cuda":
                raise
            absent = isinstance(error, Unavailable)
            cause = "No GPU node joined the cluster" if absent else "PyTorch cannot use the GPU"
            return {"speed": 0.0, "fallback": cause, "fit": 1}


def try_steps(task: Task, shape: ModelSettings, train: TrainSettings, rows: int) -> Record:
    """Time a few steps. On a GPU, also count the variants that fit in its memory."""
    with explaining_gpu_memory(), joined(task.member, train.device):
        engine, speed = time_steps(shape, train, rows, task.gpu, task.member)
    if train.device == "cpu":
        return {"speed": speed}
    import torch

    free, used = torch.cuda.mem_get_info(task.gpu)[0], torch.cuda.memory_reserved(task.gpu)
    fit = (free + used + CUDA_CONTEXT_BYTES) // (ROOM_TO_GROW * used + CUDA_CONTEXT_BYTES)
    return {"speed": speed, "fallback": engine.fallback, "fit": min(max(fit, 1), MOST_ON_ONE_GPU)}
