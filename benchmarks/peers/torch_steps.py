"""The peer of our step, in ordinary PyTorch. It takes a batch of windows and its negatives."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from wordbreed.lm.model.settings import ModelSettings

Step = Callable[[Tensor, Tensor], None]


def eager_step(words: int, shape: ModelSettings) -> Step:
    """As the paper describes it: one negative a window, two full passes, a sparse table, SGD."""
    network = nn.Sequential(
        nn.Embedding(words, shape.dimensions, sparse=True),
        nn.Flatten(),
        nn.Linear(shape.window * shape.dimensions, shape.hidden),
        nn.Hardtanh(),
        nn.Linear(shape.hidden, 1),
    )
    optimiser = torch.optim.SGD(network.parameters(), lr=0.01)

    def step(windows: Tensor, negatives: Tensor) -> None:
        corrupted = windows.clone()
        corrupted[:, shape.window // 2] = negatives.flatten().repeat(len(windows))[: len(windows)]
        optimiser.zero_grad()
        functional.relu(1 - network(windows) + network(corrupted)).mean().backward()
        optimiser.step()

    return step
