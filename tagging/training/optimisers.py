"""A tagger's optimisers: Muon and AdamW with a schedule, and the paper's SGD."""

import torch
from torch import Tensor

from ..settings import TaggerSettings
from .muon import Muon
from .network import TaggingNetwork

WARM_UP = 0.03
MUON_RATE = 10 / 3  # times AdamW's


class Optimiser:
    def __init__(self, network: TaggingNetwork, settings: TaggerSettings) -> None:
        """Tables get a learning rate of their own, since a unit sums the updates of all its weights."""
        self.network, self.adaptive = network, settings.optimiser != "sgd"
        tables = {*network.words.look_up.parameters(), *network.transitions}
        rates = {
            each: settings.table_rate if each in tables else settings.rate for each in network.parameters()
        }
        if not self.adaptive:  # the paper steps on each example, so a batch's gradient is their sum
            fan_ins = _fan_ins(network)
            rates = {each: rate * settings.batch / fan_ins.get(each, 1) for each, rate in rates.items()}
        matrices = _hidden_matrices(network) if settings.optimiser == "muon" else []
        for each in matrices:
            del rates[each]
        groups = [
            {"params": [each for each, rate in rates.items() if rate == peak], "lr": peak}
            for peak in dict.fromkeys(rates.values())
        ]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=settings.decay, fused=True)
            if self.adaptive
            else torch.optim.SGD(groups, fused=True)
        ]
        if matrices:
            self.parts.append(Muon(matrices, MUON_RATE * settings.rate, settings.decay))
        self.peaks = [[group["lr"] for group in part.param_groups] for part in self.parts]

    def step(self, loss: Tensor, done: float) -> None:
        """`done` is the share of the training that is over, this step included."""
        self.network.zero_grad()
        loss.backward()
        share = 1.0
        if self.adaptive:  # the rate warms up, stays level until half-way, and falls to 0
            share = min(done / WARM_UP, 1, 2 * (1 - done))
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for part, peaks in zip(self.parts, self.peaks, strict=True):
            for group, peak in zip(part.param_groups, peaks, strict=True):
                group["lr"] = share * peak
            part.step()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": tensor
            for number, part in enumerate(self.parts)
            for index, its in part.state_dict()["state"].items()
            for name, tensor in its.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        states: list[dict[int, dict[str, Tensor]]] = [{} for _ in self.parts]
        for key, tensor in state.items():
            number, index, name = key.split(".")
            states[int(number)].setdefault(int(index), {})[name] = (
                tensor.squeeze() if name == "step" else tensor
            )
        for part, its in zip(self.parts, states, strict=True):
            part.load_state_dict(part.state_dict() | {"state": its})


def _hidden_matrices(network: TaggingNetwork) -> list[torch.nn.Parameter]:
    """The weights between one layer and the next: not look-up tables, and not those that score tags."""
    scoring = {*network.sides.modules(), *(head.output for head in network.heads)}
    layers = (each for each in network.modules() if isinstance(each, torch.nn.Linear | torch.nn.LSTM))
    return [each for layer in layers if layer not in scoring for each in layer.parameters() if each.ndim == 2]


def _fan_ins(network: TaggingNetwork) -> dict[Tensor, int]:
    """For a layer's weights and biases, the inputs of one of its units."""
    fan_ins: dict[Tensor, int] = {}
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.Conv1d | torch.nn.LSTM):
            weights = list(layer.parameters())
            fan_ins |= dict.fromkeys(weights, weights[0][0].numel())
    return fan_ins
