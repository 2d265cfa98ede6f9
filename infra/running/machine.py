"""What this machine lets a process use."""

import ctypes
import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

# A container's CPU quota and its period, under cgroups version 2 and version 1.
QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


@dataclass(frozen=True)
class Node:
    cpus: int
    gpus: float

    def room(self, cpus: int, gpus: float) -> int:
        """How many processes with these needs fit at once."""
        return min(self.cpus // cpus, int(self.gpus / gpus + 1e-6)) if gpus else self.cpus // cpus


def describe_nodes(nodes: Sequence[Node]) -> str:
    counts = {"node": len(nodes), "core": sum(n.cpus for n in nodes), "GPU": sum(n.gpus for n in nodes)}
    return ", ".join(f"{count:g} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count)


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, or its container's quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or a quota of "max"
            quota, period = map(int, " ".join((cgroups / name).read_text() for name in names).split())
            cores = min(cores, max(math.floor(quota / period), 1)) if quota > 0 else cores
    return cores


@cache
def this_machine() -> Node:
    # Importing torch takes seconds, and without the driver's library there is no GPU to find.
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return Node(usable_cores(), 0)
    import torch

    return Node(usable_cores(), torch.cuda.device_count())
