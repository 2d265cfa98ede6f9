"""A tagger's two optimisers: AdamW with a schedule, and the paper's SGD."""

import torch
from torch import Tensor

from ..settings import TaggerSettings
from .network import TaggingNetwork

WARM_UP = 0.03


class Optimiser:
    def __init__(self, network: TaggingNetwork, settings: TaggerSettings) -> None:
        """Tables get a learning rate of their own, since a unit sums the updates of all its weights."""
        self.adaptive, self.weights = settings.optimiser == "adaptive", list(network.parameters())
        tables = {*network.words.look_up.parameters(), *network.transitions}
        rates = [settings.table_rate if each in tables else settings.rate for each in self.weights]
        if not self.adaptive:  # the paper steps on each example, so a batch's gradient is their sum
            fan_ins = _fan_ins(network)
            rates = [
                rate * settings.batch / fan_ins.get(each, 1)
                for rate, each in zip(rates, self.weights, strict=True)
            ]
        self.peaks = list(dict.fromkeys(rates))
        groups = [
            {"params": [each for rate, each in zip(rates, self.weights, strict=True) if rate == peak]}
            for peak in self.peaks
        ]
        self.inner = (
            torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=settings.decay, fused=True)
            if self.adaptive
            else torch.optim.SGD(groups, fused=True)
        )

    def step(self, loss: Tensor, done: float) -> None:
        """`done` is the share of the training that is over, this step included."""
        self.inner.zero_grad()
        loss.backward()
        share = 1.0
        if self.adaptive:  # the rate warms up, stays level until half-way, and falls to 0
            share = min(done / WARM_UP, 1, 2 * (1 - done))
            torch.nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        for group, peak in zip(self.inner.param_groups, self.peaks, strict=True):
            group["lr"] = share * peak
        self.inner.step()

    def state(self) -> dict[str, Tensor]:
        by_weight = self.inner.state_dict()["state"].items()
        return {f"{index}.{name}": tensor for index, its in by_weight for name, tensor in its.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        by_weight: dict[int, dict[str, Tensor]] = {}
        for key, tensor in state.items():
            index, name = key.split(".")
            by_weight.setdefault(int(index), {})[name] = tensor.squeeze() if name == "step" else tensor
        self.inner.load_state_dict(self.inner.state_dict() | {"state": by_weight})


def _fan_ins(network: TaggingNetwork) -> dict[Tensor, int]:
    """For a layer's weights and biases, the inputs of one of its units."""
    fan_ins: dict[Tensor, int] = {}
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.Conv1d | torch.nn.LSTM):
            weights = list(layer.parameters())
            fan_ins |= dict.fromkeys(weights, weights[0][0].numel())
    return fan_ins
