"""Opening the engine that the settings ask for."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..infra.errors import WordbreedError
from ..infra.running.groups import gather_packets, sum_gradients
from .model.engine import Engine
from .model.settings import TrainSettings
from .model.state import Weights


def open_engine(weights: Weights, settings: TrainSettings, gpu: int = 0, *, shared: bool = False) -> Engine:
    """The engine for `settings.device`, which the caller has resolved to `cpu` or `cuda`.

    The steps of a `shared` one are those of the group that this process has joined.
    """
    exchange = sum_gradients if shared else None
    if settings.device == "cuda":
        from .gpu.selection import open_gpu

        return open_gpu(weights, settings, gpu, exchange)
    if settings.engine == "torch":
        import torch

        from .torch_engine import TorchEngine

        torch.set_num_threads(max(settings.threads, 1))
        return TorchEngine(weights, settings, "cpu", exchange)
    from .cpu.engine import CpuEngine

    return CpuEngine(weights, settings, gather_packets if shared else None)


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
