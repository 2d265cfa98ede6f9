"""The peers of our step, in ordinary PyTorch. Each takes a batch of windows and its negatives."""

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


def compiled_step(
    words: int, shape: ModelSettings, *, compile_update: bool, device: str = "cpu", **options
) -> Step:
    """Our algorithm (split layer, shared negatives, row AdaGrad, Adam) under torch.compile and bfloat16."""
    centre, dimensions = shape.window // 2, shape.dimensions
    table = torch.randn(words, dimensions, device=device) * 0.01
    squares = torch.full((words,), 1e-6, device=device)
    context_layer = nn.Linear((shape.window - 1) * dimensions, shape.hidden, device=device)
    centre_layer = nn.Linear(dimensions, shape.hidden, bias=False, device=device)
    output = nn.Parameter(torch.randn(shape.hidden, device=device) * 0.1)
    dense = [*context_layer.parameters(), *centre_layer.parameters(), output]
    optimiser = torch.optim.Adam(dense, 3e-3, fused=True)

    @torch.compile(dynamic=False, **options)
    def loss(context: Tensor, centres: Tensor, negatives: Tensor, differs: Tensor) -> Tensor:
        with torch.autocast(device, torch.bfloat16):
            shared, true, false = (
                context_layer(context.flatten(1)),
                centre_layer(centres),
                centre_layer(negatives),
            )
        shared = shared.float().view(len(negatives), -1, 1, shape.hidden)
        real = (functional.hardtanh(shared + true.view_as(shared)) * output).sum(-1)
        fake = (functional.hardtanh(shared + false[:, None]) * output).sum(-1)
        losses = functional.relu(1 - real + fake) * differs
        return (losses.sum(-1) / (losses > 0).sum(-1).clamp(min=1)).sum()

    def update(rows: Tensor, sums: Tensor) -> None:
        grown = squares[rows] + sums.square().sum(1)
        steps = grown.rsqrt()[:, None]
        squares[rows], table[rows] = grown, table[rows] / (1 + 0.1 * steps) - steps * sums

    apply = torch.compile(update, dynamic=True) if compile_update else update

    def step(windows: Tensor, negatives: Tensor) -> None:
        parts = [torch.cat([windows[:, :centre], windows[:, centre + 1 :]], 1), windows[:, centre], negatives]
        vectors = [functional.embedding(part, table).requires_grad_() for part in parts]
        optimiser.zero_grad()
        loss(*vectors, parts[1].view(len(negatives), -1, 1) != negatives[:, None]).backward()
        optimiser.step()
        rows, places = torch.cat([part.flatten() for part in parts]).unique(return_inverse=True)
        gradients = torch.cat([each.grad.view(-1, dimensions) for each in vectors])
        apply(rows, gradients.new_zeros(len(rows), dimensions).index_add_(0, places, gradients))

    return step
