"""The network's shape and the training recipe."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ...infra.errors import require, require_ranges


@dataclass(frozen=True)
class ModelSettings:
    LIMITS: ClassVar = {"window": (3, 99), "dimensions": (1, 4096), "hidden": (1, 16384)}

    window: int = 7
    """Words that the network sees at once; odd."""
    dimensions: int = 50
    """Numbers in a word's vector."""
    hidden: int = 128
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
    """Training examples for the final model, over the whole run. 0 chooses by the corpus's size."""
    negatives: int = 16
    """Corrupted windows that each real one is ranked against."""
    group: int = 32
    """Windows that share their negatives."""
    batch: int = 0
    """Windows in a step; a multiple of `train.group`. 0 follows the budget, and scales `dense_rate` too."""
    noise_power: float = 0.75
    """Negatives are drawn by their count to this power. 0 is uniform."""
    subsample: float = 2e-4
    """A word is kept as a centre with probability sqrt(this / its frequency). 0 keeps all."""
    optimiser: Literal["adaptive", "sgd"] = "adaptive"
    """`adaptive` is AdaGrad for vectors and Adam for dense weights. `sgd` divides rates by fan-in."""
    schedule: Literal["linear", "constant"] = "linear"
    """`linear` warms up briefly, then decays to 0 over the whole run."""
    vector_rate: float = 5.0
    """The vectors' learning rate, before the schedule."""
    dense_rate: float = 3e-3
    """The dense weights' learning rate, before the schedule."""
    vector_decay: float = 0.2
    """Weight decay of a vector, each time it is updated."""
    ngrams: bool = True
    """Train rows for character n-grams too, which rare words lean on and which spell unknown ones."""
    ngram_decay: float = 1.0
    """How hard a rare word is drawn to its n-grams, beside a default that follows the corpus."""
    damping: float = 1500.0
    """Where a word's AdaGrad sum starts. It keeps a rare word from leaping at its first few windows."""
    first_scale: float = 0.05
    """The standard deviation of the first vectors."""
    curriculum: float = 0.1
    """The share of the run spent on the smaller dictionaries, in equal parts."""
    threads: int = 0
    """Cores for each variant. 0 divides the hardware between the variants. Changes no result."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` times a few steps on the GPUs and the CPUs, and takes the faster."""
    engine: Literal["kernels", "torch"] = "kernels"
    """`kernels` is numba on a CPU and Triton on a GPU. `torch` is slower, and is for trying changes."""

    def __post_init__(self) -> None:
        require_ranges(
            self,
            "train.",
            ("windows", 0, 10**15),
            ("negatives", 1, 4096),
            ("group", 1, 4096),
            ("batch", 0, 2**20),
            ("noise_power", 0, 2),
            ("subsample", 0, 1),
            ("vector_decay", 0, 100),
            ("ngram_decay", 0, 10_000),
            ("curriculum", 0, 0.9),
            ("threads", 0, 1024),
        )
        for name in ("vector_rate", "dense_rate", "damping", "first_scale"):
            require(getattr(self, name) > 0, f"train.{name}", getattr(self, name), "use more than 0")
        remedy = f"use a multiple of train.group, which is {self.group}"
        require(self.batch % self.group == 0, "train.batch", self.batch, remedy)
