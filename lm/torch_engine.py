"""The network and its optimiser in PyTorch, on any device. Try a change to the model here first.

A step copies out the rows of its distinct words, so the gradient and the update cover only those.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from .model.engine import Exchange
from .model.optimiser import ADAM_EPSILON, MEAN_DECAY, SQUARE_DECAY
from .model.settings import TrainSettings
from .model.state import Floats, Weights

DENSE = ("hidden", "bias", "output")


class WindowNetwork(nn.Module):
    """Linear, HardTanh, Linear. The first layer's context part is computed once for all candidates."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.hidden, self.bias, self.output = (
            nn.Parameter(torch.tensor(getattr(weights, name)[0])) for name in DENSE
        )

    def forward(self, vectors: Tensor, windows: Tensor, negatives: Tensor) -> Tensor:
        """The ranking loss of each window against each negative of its group. Words are rows of `vectors`."""
        (batch, width), (groups, each) = windows.shape, negatives.shape
        middle = width // 2
        context_words = torch.cat([windows[:, :middle], windows[:, middle + 1 :]], 1)
        context_weights = torch.cat([self.hidden[:middle], self.hidden[middle + 1 :]]).flatten(0, 1)
        centres = windows[:, middle]
        words = [context_words.flatten(), torch.cat([centres, negatives.flatten()])]
        context, candidates = (vectors.index_select(0, rows) for rows in words)

        shared = torch.addmm(self.bias, context.view(batch, -1), context_weights)
        true, false = (candidates @ self.hidden[middle]).split([batch, groups * each])
        real = self._score(shared + true).view(groups, -1, 1)
        fake = self._score(shared.view(groups, -1, 1, len(self.bias)) + false.view(groups, 1, each, -1))
        differs = centres.reshape(groups, -1, 1) != negatives[:, None]
        return (functional.relu(1 - real + fake) * differs).view(batch, each)

    def _score(self, sums: Tensor) -> Tensor:
        return functional.hardtanh(sums) @ self.output


class TorchEngine:
    name = "torch"

    def __init__(
        self, weights: Weights, settings: TrainSettings, device: str = "cpu", exchange: Exchange | None = None
    ) -> None:
        self.device, self.exchange, self.adaptive = device, exchange, settings.optimiser == "adaptive"
        self.fallback: str | None = None
        self.network = WindowNetwork(weights).to(device)
        self.table, self.squares = (
            torch.tensor(each, device=device) for each in (weights.table, weights.squares)
        )
        self.moments = {name: torch.tensor(getattr(weights, name)[1:], device=device) for name in DENSE}

    def weights(self) -> Weights:
        arrays = {"table": self.table, "squares": self.squares}
        for name, value in self.network.named_parameters():
            arrays[name] = torch.cat([value.detach()[None], self.moments[name]])
        return Weights(**{name: array.cpu().numpy().copy() for name, array in arrays.items()})

    def edit_table(self, edit: Callable[[Floats], None]) -> None:
        dimensions = self.table.shape[1]
        edit((table := functional.pad(self.table, (0, -dimensions % 16)).cpu()).numpy())
        self.table.copy_(table[:, :dimensions])

    def train(self, windows: NDArray[np.int32], negatives: NDArray[np.int32], rates: Floats) -> Floats:
        batches = zip(self._sent(windows), self._sent(negatives), rates.tolist(), strict=True)
        return torch.stack([self._step(*batch) for batch in batches]).cpu().numpy()

    @torch.no_grad()
    def losses(self, windows: NDArray[np.int32], negatives: NDArray[np.int32]) -> Floats:
        batches = zip(self._sent(windows), self._sent(negatives), strict=True)
        return torch.stack([self.network(self.table, *batch).mean(1) for batch in batches]).cpu().numpy()

    def _sent(self, words: NDArray[np.int32]) -> Tensor:
        return torch.tensor(words, dtype=torch.int64, device=self.device)

    def _step(self, windows: Tensor, negatives: Tensor, rates: list[float]) -> Tensor:
        vector_rate, hidden_rate, output_rate, decay = rates
        rows, places = torch.cat([windows.flatten(), negatives.flatten()]).unique(return_inverse=True)
        vectors = self.table.index_select(0, rows).requires_grad_()
        windows, negatives = (
            places[: windows.numel()].view_as(windows),
            places[windows.numel() :].view_as(negatives),
        )
        losses = self.network(vectors, windows, negatives)
        # Each window's gradient is the mean over the negatives that violate its margin.
        loss = (losses.sum(1) / (losses > 0).sum(1).clamp(min=1)).sum()
        row_gradients, *gradients = torch.autograd.grad(loss, [vectors, *self.network.parameters()])
        with torch.no_grad():
            if self.exchange:
                rows, row_gradients, gradients = self._summed(self.exchange, rows, row_gradients, gradients)
                vectors = self.table.index_select(0, rows)
            self._update_rows(rows, vectors, row_gradients, vector_rate, decay)
            for name, gradient in zip(DENSE, gradients, strict=True):
                self._update_dense(name, gradient, output_rate if name == "output" else hidden_rate)
            mean: Tensor = losses.mean()
        return mean

    def _summed(
        self, exchange: Exchange, rows: Tensor, row_gradients: Tensor, gradients: list[Tensor]
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The same, over all the processes that share the step."""
        table, touched = torch.empty_like(self.table), torch.zeros_like(self.squares, dtype=torch.uint8)
        table[rows], touched[rows] = row_gradients, 1
        exchange(table, touched, dense := nn.utils.parameters_to_vector(gradients))
        rows, parts = touched.nonzero()[:, 0], dense.split([each.numel() for each in gradients])
        return rows, table[rows], [part.view_as(each) for part, each in zip(parts, gradients, strict=True)]

    def _update_rows(
        self, rows: Tensor, vectors: Tensor, gradients: Tensor, rate: float, decay: float
    ) -> None:
        """AdaGrad with one accumulator a row, or SGD. A row without a gradient does not decay."""
        norms = torch.linalg.vecdot(gradients, gradients)
        steps = rate * (norms > 0)
        if self.adaptive:
            squares = self.squares[rows] + norms
            self.squares[rows], steps = squares, steps * squares.rsqrt()
        vectors = vectors.div_(1 + decay * steps[:, None]).addcmul_(gradients, steps[:, None], value=-1)
        self.table.index_copy_(0, rows, vectors)

    def _update_dense(self, name: str, gradient: Tensor, rate: float) -> None:
        """Adam, whose bias correction is already in `rate`, or SGD."""
        value, (mean, square) = self.network.get_parameter(name), self.moments[name]
        if self.adaptive:
            mean.lerp_(gradient, 1 - MEAN_DECAY)
            square.lerp_(gradient.square(), 1 - SQUARE_DECAY)
            value.addcdiv_(mean, square.sqrt().add_(ADAM_EPSILON), value=-rate)
        else:
            value.add_(gradient, alpha=-rate)
