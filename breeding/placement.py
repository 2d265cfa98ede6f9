"""Choosing where variants train, from the resources of the nodes and not of the driver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..infra.errors import require
from ..infra.runner import Node
from ..lm.settings import TrainSettings

MOST_ON_ONE_GPU = 8


@dataclass(frozen=True)
class Placement:
    device: Literal["cpu", "cuda"]
    cpus: int
    gpus: float
    variants: int
    side_by_side: int


def place(train: TrainSettings, variants: int, nodes: Sequence[Node]) -> Placement:
    gpus = sum(node.gpus for node in nodes if node.cpus)
    require(
        gpus > 0 or train.device != "cuda", "train.device", train.device, "no GPU was found; use auto or cpu"
    )
    if gpus and train.device != "cpu":
        sharing = min(math.ceil(variants / gpus), MOST_ON_ONE_GPU)
        slots = sum(min(node.cpus, int(node.gpus * sharing)) for node in nodes)
        # Ray counts in ten-thousandths, and three thirds must fit on one card.
        return Placement("cuda", 1, math.floor(1e4 / sharing) / 1e4, variants, min(slots, variants))
    most = max((node.cpus for node in nodes), default=0)
    require(
        train.threads <= most, "train.threads", train.threads, f"no node or worker pool has over {most} CPUs"
    )
    return Placement(
        "cpu", train.threads, 0.0, variants, min(sum(node.cpus // train.threads for node in nodes), variants)
    )
