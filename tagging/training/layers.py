"""The layers of the tagging networks. Tokens are the rows of flat tensors, and `Layout` gives the indices."""

import torch
from torch import Tensor, nn
from torch.nn import functional

MOST_POSITIONS = 256  # in `max_over_positions`, which packs a position into a byte


class Linear(nn.Linear):
    """A linear layer over each token, or over a window of them. `export` makes it an int8 product."""

    def forward(self, rows: Tensor, windows: Tensor | None = None) -> Tensor:
        if windows is not None:
            rows = gather(rows, windows).flatten(1)
        # The CPU's library compiles a kernel for each shape, so there should be few.
        return super().forward(functional.pad(rows, (0, 0, 0, -len(rows) % 32)))[: len(rows)]


def gather(rows: Tensor, indices: Tensor) -> Tensor:
    """Take `rows[indices]`, with a far quicker backward pass on a CPU."""
    return rows.index_select(0, indices.flatten()).view(*indices.shape, -1)


def padded(rows: Tensor, fill: float = 0.0) -> Tensor:
    return functional.pad(rows, (0, 0, 0, 1), value=fill)


class Dropout(nn.Module):
    """Cuts its masks from one drawn in advance, at random offsets, so they are not wholly independent.

    On a CPU torch's own takes twenty times as long, which is a sixth of training, and dev scores are alike.
    """

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share
        self.forget_mask()

    def forget_mask(self) -> None:
        self.mask = torch.zeros(0)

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
        rows = padded(rows.float() if next(self.parameters()).is_cuda else rows)
        with torch.autocast("cuda", enabled=False):
            states = [lstm(gather(rows, grid[way]))[0] for way, lstm in enumerate(self.ways)]
        return torch.cat([gather(each.flatten(0, -2), cells[way]) for way, each in enumerate(states)], 1)


def max_over_positions(own: Tensor, relative: Tensor) -> Tensor:
    """Take, at each position i, the max over j of `own[j, sequence] + relative[i, j]`."""
    if not torch.is_grad_enabled():
        return (own[None] + relative[:, :, None]).amax(1)
    # Autograd would fill a tensor of all the sums, and argmax is slow. So the best j rides in the low bits
    # of whole numbers, and only the winners are added again. That saves a quarter of training's time.
    steps = len(own)
    assert steps <= MOST_POSITIONS
    own_bits, relative_bits = (
        (each.detach().float().clamp(-500, 500) * 4096).int() * 256 for each in (own, relative)
    )
    own_bits += torch.arange(steps, dtype=torch.int32, device=own.device)[:, None, None]
    best = own_bits[0] + relative_bits[:, 0, None]
    for step in range(1, steps):
        torch.maximum(best, own_bits[step] + relative_bits[:, step, None], out=best)
    winners = (best & 255).long()
    return own.gather(0, winners) + relative.gather(1, winners)
