"""The layers of the tagging networks. Tokens are the rows of flat tensors, and `layout` gives the indices."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

WEIGHT_STEPS = 63  # with a full byte, the sums of pairs of products overflow on processors without VNNI


class Linear(nn.Linear):
    """A linear layer over each token, or over a window of them. It is exported as a product of bytes.

    Its inputs' scale is fixed in advance, so that a sentence's tags never depend on its batch.
    """

    reach = 1e-6
    measuring = False

    def forward(self, rows: Tensor, windows: Tensor | None = None) -> Tensor:
        if self.measuring:
            self.reach = max(self.reach, float(rows.abs().max()))
        if exporting := torch.onnx.is_in_onnx_export():
            rows = _Bytes.apply(rows, self.reach / 127)
        if windows is not None:
            rows = gather(rows, windows).flatten(1)
        if exporting:
            product: Tensor = _ByteProduct.apply(rows, self)
            return product
        # The CPU's library compiles a kernel for each shape, so there should be few.
        return super().forward(functional.pad(rows, (0, 0, 0, -len(rows) % 32)))[: len(rows)]


# These two run only while a graph is traced, which takes nothing from `forward` but a shape and a type.
class _Bytes(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, scale: float) -> Tensor:
        return rows.byte()

    @staticmethod
    def symbolic(graph: Any, rows: Any, scale: float) -> Any:
        return graph.op(
            "QuantizeLinear", rows, *_constants(graph, torch.tensor(scale), torch.tensor(128).byte())
        )


class _ByteProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: Linear) -> Tensor:
        return rows[:, :1].float().repeat(1, layer.out_features)

    @staticmethod
    def symbolic(graph: Any, rows: Any, layer: Linear) -> Any:
        weight = layer.weight.detach().T
        scales = weight.abs().amax(0).clamp(min=1e-12) / WEIGHT_STEPS
        operands = _constants(
            graph,
            (weight / scales).round().char().contiguous(),
            torch.tensor(layer.reach / 127),
            scales,
            torch.tensor(128).byte(),
            torch.zeros_like(scales).char(),
            layer.bias.detach(),
        )
        product = graph.op("com.microsoft::MatMulIntegerToFloat", rows, *operands)
        return product.setType(rows.type().with_dtype(torch.float32).with_sizes([None, layer.out_features]))


def _constants(graph: Any, *tensors: Tensor) -> list[Any]:
    return [graph.op("Constant", value_t=tensor) for tensor in tensors]


def gather(rows: Tensor, indices: Tensor) -> Tensor:
    """`rows[indices]`, with a far quicker backward pass on a CPU."""
    if torch.onnx.is_in_onnx_export():
        return functional.embedding(indices, rows)
    return rows.index_select(0, indices.flatten()).view(*indices.shape, -1)


def padded(rows: Tensor, fill: float = 0.0) -> Tensor:
    return functional.pad(rows, (0, 0, 0, 1), value=fill)


class Dropout(nn.Module):
    """Cuts its masks from one drawn in advance, since on a CPU drawing costs as much as a layer does."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share, self.mask = share, torch.zeros(0)

    def forward(self, rows: Tensor) -> Tensor:
        if not (self.training and self.share):
            return rows
        size = rows.numel()
        if len(self.mask) < 2 * size:
            self.mask = functional.dropout(torch.ones(3 * size, device=rows.device), self.share)
        start = int(torch.randint(len(self.mask) - size, ()))
        return rows * self.mask[start : start + size].view_as(rows).to(rows.dtype)


class BothWays(nn.Module):
    """A bidirectional LSTM. Each way reads its own grid, so that padding always comes last."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.ways = nn.ModuleList(nn.LSTM(inputs, units) for _ in range(2))
        with torch.no_grad():
            for name, parameter in self.ways.named_parameters():
                if "weight_hh" in name:
                    nn.init.orthogonal_(parameter)
                elif "bias_ih" in name:
                    parameter[units : 2 * units] += 1  # the forget gates start open

    def forward(self, rows: Tensor, grid: Tensor, cells: Tensor) -> Tensor:
        # On a GPU, autocast runs an LSTM in float16 whatever type it was given, and small gradients vanish.
        rows = padded(rows.float() if rows.is_cuda else rows)
        with torch.autocast("cuda", enabled=False):
            states = [lstm(gather(rows, grid[way]))[0] for way, lstm in enumerate(self.ways)]
        return torch.cat([gather(each.flatten(0, 1), cells[way]) for way, each in enumerate(states)], 1)


def max_over_positions(own: Tensor, relative: Tensor) -> Tensor:
    """For each position i of each sequence, the max over j of `own[j, sequence] + relative[i, j]`."""
    if not torch.is_grad_enabled():
        return (own[None] + relative[:, :, None]).amax(1)
    # Autograd would fill a tensor of all the sums, and argmax is slow. So the best j rides in the low bits
    # of whole numbers, and only the winners are added again.
    steps = len(own)
    own_bits, relative_bits = (
        (each.detach().float().clamp(-500, 500) * 4096).int() * 256 for each in (own, relative)
    )
    own_bits += torch.arange(steps, dtype=torch.int32, device=own.device)[:, None, None]
    best = own_bits[0] + relative_bits[:, 0, None]
    for step in range(1, steps):
        torch.maximum(best, own_bits[step] + relative_bits[:, step, None], out=best)
    winners = (best & 255).long()
    return own.gather(0, winners) + relative.gather(1, winners)
