"""The weights and their gradients, laid out for the kernels.

Dimensions and hidden units are padded with zeros, which get no gradient and so stay zero.
"""

import numpy as np
import torch
from torch import Tensor

from ..model.state import Weights
from .layer import COPIES, HOT_WORDS

ALIGNMENT = 16  # Triton reads several numbers at once only where it knows that a size is a multiple of this


class GpuNetwork:
    def __init__(self, weights: Weights, device: str) -> None:
        self.shape = shape = weights.shape
        self.dimensions, self.hidden = (
            -(-size // ALIGNMENT) * ALIGNMENT for size in (shape.dimensions, shape.hidden)
        )
        self.places = [*np.delete(range(shape.window), shape.window // 2).tolist(), shape.window // 2]
        words, inputs = len(weights.table), shape.window * self.dimensions

        self.table = torch.zeros(words, self.dimensions, device=device)
        self.table[:, : shape.dimensions] = torch.tensor(weights.table, device=device)
        self.squares = torch.tensor(weights.squares, device=device)
        self.row_gradients = self.table.new_zeros(
            (COPIES.value - 1) * HOT_WORDS.value + words, self.dimensions
        )
        self.touched_sums = self.table.new_zeros(len(self.row_gradients), dtype=torch.int32)
        self.touched = self.touched_sums[-words:]

        # Value, mean and square of: the context's weights, the centre's, the bias, the output weights.
        self.dense = self.table.new_zeros(3, inputs + 2, self.hidden)
        arrays = weights.hidden[:, self.places], weights.bias, weights.output
        for view, array in zip(self._unpadded(), arrays, strict=True):
            view.copy_(torch.tensor(array))
        self.rounded = self.dense[0].bfloat16()
        self.dense_gradients = torch.zeros_like(self.dense[0])

    def weights(self) -> Weights:
        arrays = self.table[:, : self.shape.dimensions], self.squares, *self._unpadded()
        table, squares, hidden, bias, output = (array.cpu().numpy().copy() for array in arrays)
        return Weights(table, squares, hidden.take(np.argsort(self.places), axis=1), bias, output)

    def _unpadded(self) -> tuple[Tensor, Tensor, Tensor]:
        dense = self.dense[:, :, : self.shape.hidden]
        by_place = dense[:, :-2].unflatten(1, (self.shape.window, self.dimensions))
        return by_place[:, :, : self.shape.dimensions], dense[:, -2], dense[:, -1]
