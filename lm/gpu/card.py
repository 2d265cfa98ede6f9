"""Choosing a card's engine: the fast one once it has passed its check, and otherwise the reference."""

from functools import cache

import torch

from ...infra.errors import require
from ...infra.messages import say
from ..engines import Engine
from ..reference import ReferenceEngine
from ..settings import ModelSettings, TrainSettings
from ..state import Weights

FIRST_WITH_BFLOAT16 = (8, 0)


def open_card(weights: Weights, settings: TrainSettings) -> Engine:
    remedy = "PyTorch cannot use this GPU; install its CUDA build, or use cpu"
    require(torch.cuda.is_available(), "train.device", settings.device, remedy)
    return checked_engine(weights, settings, "cuda")


def checked_engine(weights: Weights, settings: TrainSettings, device: str) -> Engine:
    # Breeding changes the rates from one variant to the next, and they need no new check.
    kernels = TrainSettings(
        negatives=settings.negatives, group=settings.group, batch=settings.group, optimiser=settings.optimiser
    )
    if obstacle := _obstacle(weights.shape, kernels, device):
        say(f"{obstacle}. Training on this GPU with plain PyTorch, which is far slower.", level="warning")
        return ReferenceEngine(weights, settings, device)
    from .engine import GpuEngine

    return GpuEngine(weights, settings, device)


@cache
def _obstacle(shape: ModelSettings, settings: TrainSettings, device: str) -> str | None:
    if device == "cuda" and (torch.version.hip or torch.cuda.get_device_capability() < FIRST_WITH_BFLOAT16):
        return f"The fast step needs an NVIDIA card from Ampere on, not {torch.cuda.get_device_name()}"
    try:
        from .check import faults

        wrong = faults(shape, settings, device)
    except torch.OutOfMemoryError:
        raise  # says nothing about the kernels, and the reference needs more
    except Exception as error:  # no Triton, no C compiler for its launcher, a kernel too large for the card
        return f"The fast step cannot run here ({type(error).__name__}: {str(error).strip()[-300:]})"
    return f"The fast step disagrees with the reference in: {', '.join(wrong)}" if wrong else None
