"""The step for one size of batch: its buffers, and its kernels in order.

The words and rates of many steps are laid out at once, and a cursor on the GPU says whose turn it is.
Every step is therefore the same launches with the same arguments, which a CUDA graph can replay.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from ..model.engine import Exchange
from ..model.settings import TrainSettings
from . import layer, streams
from .network import GpuNetwork
from .pairs import rank
from .update import CELLS, update_dense, update_rows

MOST_STEPS, MOST_WORDS = 256, 2**24  # laid out at once
PAIR_CELLS, ROW_CELLS = 4096, 2048  # that a program keeps in registers
MOST_WINDOWS = 32  # in a program that ranks


def warps(cells: int) -> int:
    """For about 16 cells a thread."""
    return min(max(cells // 512, 1), 16)


class Step:
    def __init__(
        self,
        net: GpuNetwork,
        settings: TrainSettings,
        batch: int,
        groups: int,
        each: int,
        exchange: Exchange | None = None,
    ) -> None:
        self.exchange = exchange
        self.net, self.batch, self.group, self.each = net, batch, batch // groups, each
        self.adaptive = settings.optimiser == "adaptive"
        self.units = next_power_of_2(net.hidden)
        self.tile = min(next_power_of_2(self.group), max(PAIR_CELLS // self.units, 1), MOST_WINDOWS)
        self.tiles = groups * cdiv(self.group, self.tile)
        self.contexts, candidates = batch * (net.shape.window - 1), batch + self.tiles * each
        self.slots = self.contexts + candidates
        self.capacity = min(max(MOST_WORDS // self.slots, 1), MOST_STEPS)

        zeros = partial(torch.zeros, device=net.table.device)
        self.words = zeros(self.capacity, self.slots, dtype=torch.int32)
        self.rates, self.losses = zeros(self.capacity, 4), zeros(self.capacity, batch)
        self.cursor = zeros(1, dtype=torch.int64)
        self.sums = zeros(batch + candidates, net.hidden)
        self.sum_gradients = torch.zeros_like(self.sums, dtype=torch.bfloat16)
        self.violations = zeros(self.tiles, each, self.tile)
        self._replay: Callable[[], None] | None = None

    def run(self, windows: Tensor, negatives: Tensor, rates: Tensor | None) -> Tensor:
        """Up to `capacity` steps, or without `rates` only their losses. The next call overwrites those."""
        count, centre = len(windows), windows.shape[2] // 2
        contexts = torch.cat([windows[:, :, :centre], windows[:, :, centre + 1 :]], 2)
        copies = negatives[:, :, None].expand(-1, -1, cdiv(self.group, self.tile), -1)
        torch.cat([contexts.flatten(1), windows[:, :, centre], copies.flatten(1)], 1, out=self.words[:count])
        self.cursor.zero_()
        if rates is not None:
            self.rates[:count] = rates
        for _ in range(count):
            if rates is None:
                self._launch(learn=False)
            elif self._replay:
                self._replay()
            else:
                self._launch()
                if self.words.is_cuda and not self.exchange:  # an exchange waits for its number of rows
                    self._replay = streams.record(self._launch, self.words.device)
        return self.losses[:count]

    def _launch(self, *, learn: bool = True) -> None:
        net, batch, words, cursor = self.net, self.batch, self.words[0], self.cursor
        places, candidates = net.shape.window - 1, words[self.contexts :]
        # The first row of its weights, its words, its rows of the sums, and its places.
        layers = [
            (0, words, slice(batch), places),
            (places * net.dimensions, candidates, slice(batch, None), 1),
        ]
        columns, units = min(next_power_of_2(net.dimensions), 64), min(self.units, 128)
        sizes = net.dimensions, net.hidden, columns, units

        for first, its_words, rows, places in layers:
            count = len(self.sums[rows])
            layer.forward[cdiv(count, layer.ROWS.value), cdiv(net.hidden, units)](
                net.table, net.rounded[first:], its_words, self.sums[rows], cursor, self.slots, count, places,
                *sizes, num_stages=2,
            )  # fmt: skip
        rank[(self.tiles,)](
            self.sums, net.dense[0, -2], candidates, self.losses, self.violations, self.sum_gradients,
            net.dense_gradients[-2], cursor, self.slots, batch, self.group, self.each, net.hidden, int(learn),
            self.tile, self.units, num_warps=warps(self.tile * self.units),
        )  # fmt: skip
        if learn:
            for first, its_words, rows, places in layers:
                count = len(self.sum_gradients[rows])
                shares = cdiv(count, layer.ROWS.value * layer.TILES_BACKWARD.value)
                layer.backward[shares, cdiv(net.hidden, units), places * cdiv(net.dimensions, columns)](
                    net.table, net.rounded[first:], its_words, self.sum_gradients[rows],
                    net.dense_gradients[first:], net.row_gradients, net.touched, cursor, self.slots,
                    count, places, *sizes, num_stages=1,
                )  # fmt: skip
            if self.exchange:
                net.touched_sums[: layer.COPIES.value * layer.HOT_WORDS.value] = 1
                self.exchange(net.row_gradients, net.touched_sums, net.dense_gradients)
            self._update()
        cursor += 1

    def _update(self) -> None:
        net, columns = self.net, next_power_of_2(self.net.dimensions)
        rows = min(max(ROW_CELLS // columns, 1), layer.HOT_WORDS.value)
        update_rows[(cdiv(len(net.table), rows),)](
            net.table, net.squares, net.row_gradients, net.touched, self.rates, self.cursor, len(net.table),
            net.dimensions, self.adaptive, rows, columns, num_warps=warps(rows * columns),
        )  # fmt: skip
        update_dense[(cdiv(net.rounded.numel(), CELLS.value),)](
            *net.dense, net.rounded, net.dense_gradients, self.rates, self.cursor, net.rounded.numel(),
            net.hidden, self.adaptive,
        )  # fmt: skip
