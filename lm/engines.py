"""Opening the engine that the settings ask for."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..infra.errors import WordbreedError
from .model.engine import Engine, Exchange
from .model.settings import TrainSettings
from .model.state import Weights


def open_engine(
    weights: Weights, settings: TrainSettings, gpu: int = 0, exchange: Exchange | None = None
) -> Engine:
    """The engine for `settings.device`, which the caller has resolved to `cpu` or `cuda`."""
    if settings.device == "cuda":
        from .gpu.selection import open_gpu

        return open_gpu(weights, settings, gpu, exchange)
    if settings.engine == "torch":
        import torch

        from .torch_engine import TorchEngine

        torch.set_num_threads(max(settings.threads, 1))
        return TorchEngine(weights, settings, "cpu", exchange)
    from .cpu.engine import CpuEngine

    return CpuEngine(weights, settings, exchange)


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
