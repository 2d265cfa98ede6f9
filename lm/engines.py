"""An engine holds the weights on a device and takes steps on them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol, runtime_checkable

from ..data.files import Ids
from ..infra.errors import WordbreedError
from .sampler import Distribution
from .settings import TrainSettings
from .state import Floats, Weights


class Engine(Protocol):
    name: str
    fallback: str | None
    """Why this is not the engine that was asked for."""

    def train(self, windows: Ids, negatives: Ids, rates: Floats) -> Floats:
        """A step for each of `windows` [steps, batch, width] and `negatives` [steps, groups, each].

        The result has a row for each step: its windows' losses before it, or only their mean.
        """

    def losses(self, windows: Ids, negatives: Ids) -> Floats:
        """Each window's mean loss, with no step."""

    def weights(self) -> Weights:
        """A copy of the weights, on the host."""


class Batches(Protocol):
    """A `sampler.Block`, or its like on a device, whose arrays are those that its engine takes."""

    def batches(self, batch: int) -> int: ...

    def windows(self, first: int, count: int, batch: int, width: int) -> Any: ...

    def negatives(self, first: int, count: int, groups: int, each: int) -> Any: ...


@runtime_checkable
class SamplingEngine(Engine, Protocol):
    def block(self, ids: Ids, distribution: Distribution, key: list[int]) -> Batches:
        """Send a block to the engine's device. Another thread may call this during training."""


def open_engine(weights: Weights, settings: TrainSettings, gpu: int = 0) -> Engine:
    """The engine for `settings.device`, which the caller has resolved to `cpu` or `cuda`."""
    if settings.device == "cuda":
        from .gpu.selection import open_gpu

        return open_gpu(weights, settings, gpu)
    if settings.engine == "torch":
        import torch

        from .torch_engine import TorchEngine

        torch.set_num_threads(settings.threads)
        return TorchEngine(weights, settings)
    from .cpu.engine import CpuEngine

    return CpuEngine(weights, settings)


@contextmanager
def explaining_gpu_memory() -> Iterator[None]:
    """Turn a GPU's running out of memory into a short error. A process without torch has no GPU."""
    try:
        yield
    except RuntimeError as error:
        if "torch" not in sys.modules or not isinstance(error, sys.modules["torch"].OutOfMemoryError):
            raise
        raise WordbreedError(
            "The GPU ran out of memory. Lower train.batch or breeding.variants, or free the GPU."
        ) from error
