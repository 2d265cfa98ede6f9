"""Training one network: steps from each task in turn, a running average of the weights, early stopping.

Every draw of an epoch follows from the seed and the epoch's number, so a checkpoint needs only the weights
and the optimiser's state to go on to the same bytes.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import get_ema_multi_avg_fn

from ...infra.errors import WordbreedError
from ...infra.messages import say
from ..inference.passages import Layout
from ..settings import TaggerSettings
from .checkpoints import Checkpoint, Progress
from .examples import Examples, TrainingBatch
from .layers import Dropout
from .losses import sentence_loss
from .network import TaggingNetwork
from .optimisers import Optimiser

LEAST_STEPS = 15  # of an epoch
AVERAGE_EVERY = 4  # steps
OPTIMISER = "optimiser."  # starts the names of its tensors in a checkpoint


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


def seeded(*seed: int) -> np.random.Generator:
    """Seed torch, and give a generator for numpy's draws."""
    random = np.random.default_rng(seed)
    torch.manual_seed(int(random.integers(2**62)))
    return random


class Training:
    """A network, the running average of its weights, and that average at the best epoch so far."""

    def __init__(
        self, network: TaggingNetwork, tasks: Sequence[Examples], layout: Layout, settings: TaggerSettings
    ) -> None:
        self.tasks, self.layout, self.settings = tasks, layout, settings
        self.network, self.average, self.best = network, deepcopy(network).eval(), deepcopy(network).eval()
        self.optimiser = Optimiser(network, settings)
        self._networks = nn.ModuleDict({"latest": network, "average": self.average, "best": self.best})

    def run(
        self, member: int, judge: Callable[[TaggingNetwork, int], float], checkpoint: Checkpoint | None
    ) -> TaggingNetwork:
        """Train, and return the averaged weights of the epoch that `judge` scores best."""
        epoch, best_epoch, best_score = self._resume(checkpoint)
        while epoch < self.settings.epochs and not 0 < self.settings.patience <= epoch - best_epoch:
            epoch += 1
            self._train_epoch(epoch, seeded(self.settings.seed, member, epoch))
            if (score := judge(self.average, epoch)) >= best_score:
                best_epoch, best_score = epoch, score
                self.best.load_state_dict(self.average.state_dict())
            if checkpoint:
                moments = {OPTIMISER + name: each for name, each in self.optimiser.state().items()}
                checkpoint.save(
                    Progress(epoch, best_epoch, best_score), self._networks.state_dict() | moments
                )
        return self.best

    def _resume(self, checkpoint: Checkpoint | None) -> Progress:
        if not (saved := checkpoint and checkpoint.load()):
            return Progress()
        progress, state = saved
        self._networks.load_state_dict({name: state.pop(name) for name in self._networks.state_dict()})
        self.optimiser.restore({name.removeprefix(OPTIMISER): each for name, each in state.items()})
        say(f"Resuming after epoch {progress.epoch}.", event="resumed", epoch=progress.epoch)
        return progress

    def _train_epoch(self, epoch: int, random: np.random.Generator) -> None:
        network, tasks, settings = self.network, self.tasks, self.settings
        steps = max(LEAST_STEPS, *(task.steps for task in tasks)) * len(tasks)
        weights, averages = list(network.parameters()), list(self.average.parameters())
        streams = [task.endless(self.layout, random) for task in tasks]
        for layer in network.modules():
            if isinstance(layer, Dropout):
                layer.forget_mask()
        for number in range((epoch - 1) * steps + 1, epoch * steps + 1):
            task = number % len(tasks)
            loss = _loss(network, task, next(streams[task]), settings)
            self.optimiser.step(loss, number / (steps * settings.epochs + 1))
            if number % AVERAGE_EVERY == 0 or number % steps == 0:
                share = AVERAGE_EVERY / max(min(settings.averaging * steps, number / 4), AVERAGE_EVERY)
                get_ema_multi_avg_fn(decay=1 - share)(averages, weights, number)
        if not all(mean.isfinite().all() for mean in averages):
            raise WordbreedError(
                f"Training diverged in epoch {epoch}. Lower the learning rate: `rate` is {settings.rate}."
            )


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
