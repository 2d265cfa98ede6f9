"""The network's shape and the training recipe."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ..infra.errors import require


@dataclass(frozen=True)
class ModelSettings:
    LIMITS: ClassVar = {"window": (3, 99), "dimensions": (1, 4096), "hidden": (1, 16384)}

    window: int = 7
    """Words that the network sees at once; odd."""
    dimensions: int = 50
    """Numbers in a word's vector."""
    hidden: int = 96
    """Hidden units."""

    def __post_init__(self) -> None:
        for name, (least, most) in self.LIMITS.items():
            size = getattr(self, name)
            require(least <= size <= most, f"model.{name}", size, f"use {least} to {most}")
        require(
            self.window % 2 == 1, "model.window", self.window, "use an odd number, so that it has a centre"
        )


@dataclass(frozen=True)
class TrainSettings:
    windows: int = 0
    negatives: int = 16
    group: int = 32
    batch: int = 1024
    noise_power: float = 0.75
    subsample: float = 1e-4
    optimiser: Literal["adaptive", "sgd"] = "adaptive"
    schedule: Literal["linear", "constant"] = "linear"
    vector_rate: float = 1.0
    dense_rate: float = 3e-3
    vector_decay: float = 0.05
    share_power: float = 1.0
    first_scale: float = 0.01
    curriculum: float = 0.1
    threads: int = 1
    device: Literal["auto", "cpu", "cuda"] = "auto"
