"""Our step in ordinary PyTorch, as fast as `torch.compile` and a CUDA graph can make it.

It has all that our algorithm has: the split layer, shared negatives, bfloat16 products, row AdaGrad and
Adam. Look-up, gradient and update compile as one graph. Finding a batch's distinct rows would make the
host wait, so the vectors' gradients are summed into a whole table: by atomic additions, or by sorting.
"""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from wordbreed.lm.model.optimiser import ADAM_EPSILON, MEAN_DECAY, SQUARE_DECAY
from wordbreed.lm.model.state import Weights


def _loss(vectors: list[Tensor], dense: list[Tensor], differs: Tensor) -> Tensor:
    context, centres, negatives = (each.bfloat16() for each in vectors)
    hidden, bias, output = dense
    middle, hidden = len(hidden) // 2, hidden.bfloat16()
    shared = context.flatten(1) @ torch.cat([hidden[:middle], hidden[middle + 1 :]]).flatten(0, 1)
    shared = (shared.float() + bias).view(len(negatives), -1, 1, len(bias))
    real = (functional.hardtanh(shared + (centres @ hidden[middle]).view_as(shared)) * output).sum(-1)
    fake = (functional.hardtanh(shared + (negatives @ hidden[middle])[:, None]) * output).sum(-1)
    losses = functional.relu(1 - real + fake) * differs
    return (losses.sum(-1) / (losses > 0).sum(-1).clamp(min=1)).sum()


class CompiledPeer:
    def __init__(self, weights: Weights, device: str, *, sort: bool, **options) -> None:
        self.table, self.squares = (
            torch.tensor(each, device=device) for each in (weights.table, weights.squares)
        )
        self.dense = [
            [torch.tensor(part, device=device) for part in each]
            for each in (weights.hidden, weights.bias, weights.output)
        ]
        torch.compiler.reset()
        self.sort, compiled = sort, partial(torch.compile, dynamic=False, fullgraph=True, **options)
        if sort:  # the compiler would turn the sort into atomic additions
            self._gradients, self._update = compiled(self._gradients), compiled(self._update)
        self.step = self._step if sort else compiled(self._step)

    def weights(self) -> Weights:
        return Weights(
            *(each.cpu().numpy() for each in (self.table, self.squares, *map(torch.stack, self.dense)))
        )

    def _step(self, windows: Tensor, negatives: Tensor, rates: Tensor) -> None:
        words, rows, dense = self._gradients(windows, negatives)
        if self.sort:
            sums = torch.ops.aten.embedding_dense_backward(rows, words, len(self.table), -1, False)
        else:
            sums = torch.zeros_like(self.table).index_add(0, words, rows)
        self._update(sums, dense, rates)

    def _gradients(self, windows: Tensor, negatives: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        middle = windows.shape[1] // 2
        parts = [torch.cat([windows[:, :middle], windows[:, middle + 1 :]], 1), windows[:, middle], negatives]
        differs = parts[1].view(len(negatives), -1, 1) != negatives[:, None]
        vectors, dense = torch.func.grad(_loss, (0, 1))(
            [self.table[part] for part in parts], [value for value, _, _ in self.dense], differs
        )
        words = torch.cat([part.flatten() for part in parts])
        return words, torch.cat([each.flatten(0, -2) for each in vectors]), dense

    def _update(self, sums: Tensor, dense: list[Tensor], rates: Tensor) -> None:
        norms = sums.square().sum(1)
        steps = (rates[0] * self.squares.add_(norms).rsqrt() * (norms > 0))[:, None]
        self.table.copy_(self.table / (1 + steps * rates[3]) - steps * sums)
        for (value, mean, square), gradient, rate in zip(self.dense, dense, (1, 1, 2), strict=True):
            mean.lerp_(gradient, 1 - MEAN_DECAY)
            square.lerp_(gradient.square(), 1 - SQUARE_DECAY)
            value.sub_(rates[rate] * mean / (square.sqrt() + ADAM_EPSILON))
