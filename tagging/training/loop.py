"""Training one network: steps from each task in turn, a running average of the weights, early stopping."""

from collections.abc import Callable, Mapping
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ...infra.errors import WordbreedError
from ..inference.passages import Layout
from ..inference.viterbi import allowed_transitions
from ..settings import TaggerSettings
from .examples import Examples, Step
from .losses import sentence_loss
from .network import Network
from .optimiser import AdamW

LEAST_STEPS = 15  # of an epoch
WARM_UP = 0.03
AVERAGE_EVERY = 4  # steps


def tensors(inputs: Mapping[str, np.ndarray], device: torch.device) -> dict[str, Tensor]:
    return {name: torch.as_tensor(array, device=device) for name, array in inputs.items()}


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 products, where the processor has them."""
    native = (
        torch.cuda.is_bf16_supported(False)
        if device.type == "cuda"
        else torch.cpu.get_capabilities().get("avx512_bf16", False)
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def train_network(
    network: Network,
    tasks: list[Examples],
    layout: Layout,
    settings: TaggerSettings,
    random: np.random.Generator,
    judge: Callable[[Network, int], float],
) -> Network:
    """The weights of the epoch that `judge` scores best."""
    device = next(network.parameters()).device
    steps = max(LEAST_STEPS, *(task.steps for task in tasks)) * len(tasks)
    average, best, best_score, best_epoch = deepcopy(network).eval(), network, -1.0, 0
    weights, averages = list(network.parameters()), list(average.parameters())
    optimisers = _optimisers(network, settings)
    streams = [task.endless(layout, random) for task in tasks]
    losses = [_Loss(network, tasks, index, settings) for index in range(len(tasks))]
    for epoch in range(1, settings.epochs + 1):
        for number in range((epoch - 1) * steps + 1, epoch * steps + 1):
            done = number / (steps * settings.epochs + 1)
            loss = losses[number % len(tasks)](next(streams[number % len(tasks)]), device)
            network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
            for optimiser in optimisers:
                optimiser.step(min(done / WARM_UP, 1, 2 * (1 - done)))
            if number % AVERAGE_EVERY == 0 or number % steps == 0:
                share = AVERAGE_EVERY / max(min(settings.averaging * steps, number / 4), AVERAGE_EVERY)
                with torch.no_grad():
                    for mean, weight in zip(averages, weights, strict=True):
                        mean.lerp_(weight, share)
        if not all(mean.isfinite().all() for mean in averages):
            raise WordbreedError(
                f"Training diverged in epoch {epoch}. Lower `rate`, which is {settings.rate}."
            )
        if (score := judge(average, epoch)) >= best_score:
            best, best_score, best_epoch = deepcopy(average), score, epoch
        elif epoch - best_epoch >= settings.patience:
            break
    return best


def _optimisers(network: Network, settings: TaggerSettings) -> list[AdamW]:
    """A unit sums the steps of all its weights, so those take smaller ones than a table's row does."""
    tables = [*network.words.look_up.parameters(), *network.transitions]
    dense = [weight for weight in network.parameters() if not any(weight is table for table in tables)]
    return [AdamW(tables, settings.table_rate, settings.decay), AdamW(dense, settings.rate, settings.decay)]


class _Loss:
    def __init__(self, network: Network, tasks: list[Examples], task: int, settings: TaggerSettings) -> None:
        self.network, self.task, self.settings = network, task, settings
        allowed = allowed_transitions(tasks[task].labels.tags)
        self.forbidden = torch.as_tensor(~allowed, device=network.transitions[task].device)
        first = sum(len(each.sides) for each in tasks[:task])
        self.sides = network.sides[first : first + len(tasks[task].sides)]

    def __call__(self, step: Step, device: torch.device) -> Tensor:
        network, settings = self.network, self.settings
        with half_precision(device):
            scores, rows = network(self.task, tensors(step.inputs, device))
            rows = network.words.activate(rows) if step.sides else rows
            guesses = [head(rows) for head in self.sides]
        tags = torch.as_tensor(step.tags, device=device)
        if settings.loss == "sentence":
            transitions = network.transitions[self.task].masked_fill(self.forbidden, -torch.inf)
            loss = sentence_loss(scores.float(), transitions, tags, step.lengths)
        else:
            loss = cross_entropy(scores.float(), tags, reduction="sum")
        for guess, right in zip(guesses, step.sides, strict=True):
            side = cross_entropy(guess.float(), torch.as_tensor(right, device=device), reduction="sum")
            loss = loss + settings.side_tasks * side
        return loss / settings.batch
