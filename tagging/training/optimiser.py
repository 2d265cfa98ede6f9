"""AdamW, as torch's function. Its class would first load the compiler, which takes as long as torch does."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class AdamW:
    def __init__(self, weights: Iterable[Tensor], peak_rate: float, decay: float) -> None:
        self.peak_rate, self.decay = peak_rate, decay
        self.states = [
            (each, torch.zeros_like(each), torch.zeros_like(each), each.new_zeros(())) for each in weights
        ]

    @torch.no_grad()
    def step(self, share_of_peak: float) -> None:
        """Weights without a gradient, such as another task's, stay as they are."""
        used = [(each, each.grad, *rest) for each, *rest in self.states if each.grad is not None]
        if not used:
            return
        weights, gradients, means, squares, steps = map(list, zip(*used, strict=True))
        adamw(
            *(weights, gradients, means, squares, [], steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.98,
            lr=self.peak_rate * share_of_peak,
            weight_decay=self.decay,
            eps=1e-8,
            maximize=False,
        )
