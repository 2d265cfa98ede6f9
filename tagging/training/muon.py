"""Muon (Jordan et al., 2024): momentum, with each matrix's update made nearly orthogonal.

torch has one too, but it always computes in bfloat16, which many CPUs only emulate, and far too slowly.
"""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
ITERATIONS, COEFFICIENTS = 4, (3.4445, -4.775, 2.0315)
UPDATE_SIZE = 0.2  # the root mean square of an update at a learning rate of 1, which is about AdamW's


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[torch.nn.Parameter], rate: float, decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is not None:  # another task's head has none
                if not (state := self.state[matrix]):
                    state["momentum"] = torch.zeros_like(matrix)
                momentum = state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
                update = orthogonalised(matrix.grad.lerp(momentum, MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.add_(update, alpha=-group["lr"] * UPDATE_SIZE * max(matrix.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Move the singular values towards 1, by the Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
