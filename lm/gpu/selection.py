"""Choosing a GPU's engine: the Triton kernels once they have passed their check, and otherwise PyTorch."""

from functools import cache

import torch

from ...infra.errors import require
from ..model.engine import Engine, Exchange
from ..model.settings import ModelSettings, TrainSettings
from ..model.state import Weights
from ..torch_engine import TorchEngine

FIRST_WITH_BFLOAT16 = (8, 0)


def open_gpu(weights: Weights, settings: TrainSettings, gpu: int, exchange: Exchange | None) -> Engine:
    remedy = "PyTorch cannot use this GPU; install its CUDA build, or use cpu"
    require(torch.cuda.is_available(), "train.device", settings.device, remedy)
    torch.cuda.set_device(gpu)  # Triton launches on the thread's current GPU, wherever the tensors are
    return checked_engine(weights, settings, f"cuda:{gpu}", exchange)


def checked_engine(
    weights: Weights, settings: TrainSettings, device: str, exchange: Exchange | None = None
) -> Engine:
    # Breeding changes the learning rates from one variant to the next, and they need no new check.
    kernels = TrainSettings(
        negatives=settings.negatives, group=settings.group, batch=settings.group, optimiser=settings.optimiser
    )
    obstacle = None
    if settings.engine == "kernels" and not (obstacle := _obstacle(weights.shape, kernels, device)):
        from .engine import GpuEngine

        return GpuEngine(weights, settings, device, exchange)
    engine = TorchEngine(weights, settings, device, exchange)
    engine.fallback = obstacle
    return engine


@cache
def _obstacle(shape: ModelSettings, settings: TrainSettings, device: str) -> str | None:
    if device != "cpu" and (torch.version.hip or torch.cuda.get_device_capability() < FIRST_WITH_BFLOAT16):
        return f"The Triton kernels need an NVIDIA GPU from Ampere on, not {torch.cuda.get_device_name()}"
    try:
        from .check import faults

        wrong = faults(shape, settings, device)
    except torch.OutOfMemoryError:
        raise  # says nothing about the kernels, and PyTorch needs more
    except Exception as error:  # no Triton, no C compiler for its launcher, a kernel too large for the GPU
        return f"The Triton kernels cannot run here ({type(error).__name__}: {str(error).strip()[-300:]})"
    return f"The Triton kernels disagree with PyTorch in: {', '.join(wrong)}" if wrong else None
