"""Training one network: steps from each task in turn, a running average of the weights, early stopping."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import get_ema_multi_avg_fn

from ...infra.errors import WordbreedError
from ..inference.passages import Layout
from ..settings import TaggerSettings
from .examples import Examples, TrainingBatch
from .losses import sentence_loss
from .network import TaggingNetwork

LEAST_STEPS = 15  # of an epoch
WARM_UP = 0.03
AVERAGE_EVERY = 4  # steps


def tensors(inputs: Mapping[str, np.ndarray], device: torch.device) -> dict[str, Tensor]:
    return {name: torch.as_tensor(array, device=device) for name, array in inputs.items()}


def half_precision(device: torch.device) -> torch.autocast:
    """Compute products in bfloat16, if the processor has it."""
    native = (
        torch.cuda.is_bf16_supported(False)
        if device.type == "cuda"
        else torch.cpu.get_capabilities().get("avx512_bf16", False)
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def train_network(
    network: TaggingNetwork,
    tasks: list[Examples],
    layout: Layout,
    settings: TaggerSettings,
    random: np.random.Generator,
    judge: Callable[[TaggingNetwork, int], float],
) -> TaggingNetwork:
    """Train `network`, and return the averaged weights of the epoch that `judge` scores best."""
    steps = max(LEAST_STEPS, *(task.steps for task in tasks)) * len(tasks)
    average, best, best_score, best_epoch = deepcopy(network).eval(), network, -1.0, 0
    weights, averages = list(network.parameters()), list(average.parameters())
    optimiser = _optimiser(network, settings)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, partial(_share_of_peak, steps * settings.epochs))
    streams = [task.endless(layout, random) for task in tasks]
    for epoch in range(1, settings.epochs + 1):
        for number in range((epoch - 1) * steps + 1, epoch * steps + 1):
            task = number % len(tasks)
            optimiser.zero_grad()
            _loss(network, task, next(streams[task]), settings).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            if number % AVERAGE_EVERY == 0 or number % steps == 0:
                share = AVERAGE_EVERY / max(min(settings.averaging * steps, number / 4), AVERAGE_EVERY)
                get_ema_multi_avg_fn(decay=1 - share)(averages, weights, number)
        if not all(mean.isfinite().all() for mean in averages):
            raise WordbreedError(
                f"Training diverged in epoch {epoch}. Lower the learning rate: `rate` is {settings.rate}."
            )
        if (score := judge(average, epoch)) >= best_score:
            best, best_score, best_epoch = deepcopy(average), score, epoch
        elif epoch - best_epoch >= settings.patience:
            break
    return best


def _optimiser(network: TaggingNetwork, settings: TaggerSettings) -> torch.optim.AdamW:
    """Tables get a learning rate of their own, since a unit sums the updates of all its weights."""
    tables = [*network.words.look_up.parameters(), *network.transitions]
    dense = [weight for weight in network.parameters() if not any(weight is table for table in tables)]
    groups = [{"params": tables, "lr": settings.table_rate}, {"params": dense, "lr": settings.rate}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=settings.decay, fused=True)


def _share_of_peak(steps: int, taken: int) -> float:
    """The learning rate warms up, stays level until half-way, and falls to 0."""
    done = (taken + 1) / (steps + 1)
    return min(done / WARM_UP, 1, 2 * (1 - done))


def _loss(network: TaggingNetwork, task: int, step: TrainingBatch, settings: TaggerSettings) -> Tensor:
    device = next(network.parameters()).device
    with half_precision(device):
        scores, rows = network(task, tensors(step.inputs, device))
        rows = network.words.activate(rows) if step.sides else rows
        guesses = [head(rows) for head in network.sides[task].children()]
    tags = torch.as_tensor(step.tags, device=device)
    if settings.loss == "sentence":
        forbidden = torch.as_tensor(step.forbidden, device=device)
        transitions = network.transitions[task].masked_fill(forbidden, -torch.inf)
        loss = sentence_loss(scores.float(), transitions, tags, step.lengths)
    else:
        loss = cross_entropy(scores.float(), tags, reduction="sum")
    for guess, right in zip(guesses, step.sides, strict=True):
        side = cross_entropy(guess.float(), torch.as_tensor(right, device=device), reduction="sum")
        loss = loss + settings.side_tasks * side
    return loss / settings.batch
