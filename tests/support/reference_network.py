"""The network and its optimiser in plain torch, under autograd: what the fast engines must agree with."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from wordbreed.lm.model.optimiser import ADAM_EPSILON, MEAN_DECAY, SQUARE_DECAY
from wordbreed.lm.model.settings import TrainSettings
from wordbreed.lm.model.state import Floats, Weights


def score(vectors: Tensor, hidden: Tensor, bias: Tensor, output: Tensor) -> Tensor:
    """Linear, HardTanh, Linear, on windows of vectors."""
    return functional.hardtanh(vectors.flatten(-2) @ hidden.flatten(0, 1) + bias) @ output


def ranking_losses(values: list[Tensor], windows: Tensor, negatives: Tensor) -> Tensor:
    """max(0, 1 - f(x) + f(x with another centre)), for each window and each negative of its group."""
    (table, hidden, bias, output), centre = values, windows.shape[1] // 2
    negatives = negatives.repeat_interleave(len(windows) // len(negatives), dim=0)
    corrupted = windows[:, None].repeat(1, negatives.shape[1], 1)
    corrupted[:, :, centre] = negatives
    real, fake = (
        score(functional.embedding(words, table), hidden, bias, output) for words in (windows, corrupted)
    )
    return functional.relu(1 - real[:, None] + fake) * (negatives != windows[:, centre, None])


class ReferenceEngine:
    def __init__(self, weights: Weights, settings: TrainSettings, device: str = "cpu") -> None:
        self.settings, self.device = settings, device
        self.arrays = {name: torch.tensor(array, device=device) for name, array in vars(weights).items()}

    def weights(self) -> Weights:
        return Weights(**{name: array.cpu().numpy().copy() for name, array in self.arrays.items()})

    def edit_table(self, edit) -> None:
        table = self.arrays["table"]
        padded = np.pad(table.cpu().numpy(), ((0, 0), (0, -table.shape[1] % 16)))
        edit(padded)
        table.copy_(torch.tensor(padded[:, : table.shape[1]]))

    def train(self, windows: NDArray[np.int32], negatives: NDArray[np.int32], rates: Floats) -> Floats:
        batches = zip(self._tensor(windows), self._tensor(negatives), rates.tolist(), strict=True)
        return torch.stack([self._step(*batch) for batch in batches]).cpu().numpy()

    def losses(self, windows: NDArray[np.int32], negatives: NDArray[np.int32]) -> Floats:
        batches = zip(self._tensor(windows), self._tensor(negatives), strict=True)
        return (
            torch.stack([ranking_losses(self._values(), *batch).mean(1) for batch in batches]).cpu().numpy()
        )

    def _tensor(self, words: NDArray[np.int32]) -> Tensor:
        return torch.tensor(words, dtype=torch.int64, device=self.device)

    def _values(self) -> list[Tensor]:
        return [self.arrays["table"], *(self.arrays[name][0] for name in ("hidden", "bias", "output"))]

    def _step(self, windows: Tensor, negatives: Tensor, rates: list[float]) -> Tensor:
        vector_rate, hidden_rate, output_rate, decay = rates
        values = [value.detach().requires_grad_() for value in self._values()]
        losses = ranking_losses(values, windows, negatives)
        rows, *dense = torch.autograd.grad((losses.sum(1) / (losses > 0).sum(1).clamp(min=1)).sum(), values)

        adaptive = self.settings.optimiser == "adaptive"
        table, squares = self.arrays["table"], self.arrays["squares"]
        if adaptive:
            squares += rows.square().sum(1)
        steps = (vector_rate * squares.rsqrt() if adaptive else torch.full_like(squares, vector_rate))[
            :, None
        ]
        table /= 1 + steps * decay * rows.any(1, keepdim=True)
        table -= steps * rows
        for name, rate, gradient in zip(
            ("hidden", "bias", "output"), (hidden_rate, hidden_rate, output_rate), dense, strict=True
        ):
            value, mean, square = self.arrays[name]
            if adaptive:
                mean.lerp_(gradient, 1 - MEAN_DECAY)
                square.lerp_(gradient.square(), 1 - SQUARE_DECAY)
            value -= rate * (mean / (square.sqrt() + ADAM_EPSILON) if adaptive else gradient)
        return losses.detach().mean()
