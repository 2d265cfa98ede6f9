"""The engine for a GPU. The host waits for it once a call, for the losses, and never within a step."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...data.artifacts import Ids
from ..model.engine import Exchange
from ..model.settings import TrainSettings
from ..model.state import Floats, Weights
from ..sampling.sampler import Distribution
from .network import GpuNetwork
from .sampler import GpuSampler
from .step import Step


class GpuEngine:
    name = "triton"
    fallback: str | None = None

    def __init__(
        self,
        weights: Weights,
        settings: TrainSettings,
        device: str = "cuda",
        exchange: Exchange | None = None,
    ) -> None:
        """The device is `cpu` under Triton's interpreter."""
        self.settings, self.device, self.exchange = settings, device, exchange
        self.net = GpuNetwork(weights, device)
        self._steps: dict[tuple[int, int, int], Step] = {}

    def weights(self) -> Weights:
        return self.net.weights()

    def edit_table(self, edit: Callable[[Floats], None]) -> None:
        edit((table := self.net.table.cpu()).numpy())
        self.net.table.copy_(table)

    def block(self, ids: Ids, distribution: Distribution, key: list[int]) -> GpuSampler:
        return GpuSampler(ids, distribution, key, self.device)

    def train(self, windows: Ids | Tensor, negatives: Ids | Tensor, rates: Floats) -> Floats:
        return self._run(windows, negatives, rates).mean(1).cpu().numpy()

    def losses(self, windows: Ids | Tensor, negatives: Ids | Tensor) -> Floats:
        return self._run(windows, negatives, None).cpu().numpy()

    def _run(self, windows: Ids | Tensor, negatives: Ids | Tensor, rates: Floats | None) -> Tensor:
        size = windows.shape[1], negatives.shape[1], negatives.shape[2]
        if size not in self._steps:
            self._steps[size] = Step(self.net, self.settings, *size, self.exchange)
        step = self._steps[size]
        windows, negatives = (torch.as_tensor(words, device=self.device) for words in (windows, negatives))
        sent = None if rates is None else torch.tensor(rates, device=self.device)
        losses = self.net.table.new_empty(windows.shape[:2])
        for first in range(0, len(windows), step.capacity):
            part = slice(first, first + step.capacity)
            losses[part] = step.run(windows[part], negatives[part], None if sent is None else sent[part])
        return losses
