"""A state laid out for the CPU kernels, and the threads that run them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..model.settings import TrainSettings
from ..model.state import Weights
from .buffers import (
    CHUNK,
    PACKED,
    Floats,
    Ints,
    Layer,
    floats,
    new_layer,
    new_pass,
    new_row_gradients,
    round_up,
)
from .pairs import new_pairs
from .simd import LANES
from .step import Network, Scratch, run_lane

NO_STEPS = np.zeros((0, 4), np.float32)


class CpuEngine:
    name = "numba"
    fallback: str | None = None

    def __init__(self, weights: Weights, settings: TrainSettings) -> None:
        self.settings, self.shape = settings, weights.shape
        window, dimensions, hidden = self.shape.window, self.shape.dimensions, self.shape.hidden
        lanes, columns = settings.threads, round_up(dimensions, PACKED)
        self.net = Network(
            table=floats(len(weights.table), columns),
            squares=weights.squares.copy(),
            in_use=floats(1, columns),
            context=new_layer(window - 1, dimensions, hidden, lanes),
            centre=new_layer(1, dimensions, hidden, lanes),
            top=floats(3, 2, round_up(hidden, LANES)),
            hidden=hidden,
        )
        self.net.table[:, :dimensions] = weights.table
        self.net.in_use[:, :dimensions] = 1
        self._by_word(self.net.context)[:] = np.delete(weights.hidden, window // 2, axis=1)
        self._by_word(self.net.centre)[:, 0] = weights.hidden[:, window // 2]
        self.net.top[:, 0, :hidden], self.net.top[:, 1, :hidden] = weights.output, weights.bias
        self.scratch: dict[tuple[int, ...], Scratch] = {}
        self.pool = ThreadPoolExecutor(lanes)

    def weights(self) -> Weights:
        centre = self._by_word(self.net.centre)[:, 0]
        return Weights(
            table=self.net.table[:, : self.shape.dimensions].copy(),
            squares=self.net.squares.copy(),
            hidden=np.insert(self._by_word(self.net.context), self.shape.window // 2, centre, axis=1),
            bias=self.net.top[:, 1, : self.shape.hidden].copy(),
            output=self.net.top[:, 0, : self.shape.hidden].copy(),
        )

    def train(self, windows: Ints, negatives: Ints, rates: Floats) -> Floats:
        """One step for each batch; the loss of each window before its step."""
        work = self._scratch(windows.shape[1], *negatives.shape[1:])
        losses, counter = np.empty(windows.shape[:2], np.float32), np.zeros(LANES, np.int32)
        rest = (counter, windows, negatives, rates, self.settings.optimiser == "adaptive", losses)
        others = [
            self.pool.submit(run_lane, self.net, work, n, *rest) for n in range(1, self.settings.threads)
        ]
        run_lane(self.net, work, 0, *rest)
        for other in others:
            other.result()
        return losses

    def losses(self, windows: Ints, negatives: Ints) -> Floats:
        return self.train(windows, negatives, NO_STEPS)

    def _by_word(self, layer: Layer) -> Floats:
        """A view of a layer's weights without their padding."""
        words = layer.weights[:, : layer.inputs].reshape(3, -1, layer.stride, layer.weights.shape[2])
        return words[:, :, : self.shape.dimensions, : self.shape.hidden]

    def _scratch(self, batch: int, groups: int, negatives: int) -> Scratch:
        if (batch, groups, negatives) not in self.scratch:
            net, lanes, group = self.net, self.settings.threads, batch // groups
            rows = max(CHUNK, group)
            self.scratch[batch, groups, negatives] = Scratch(
                context=new_pass(net.context, rows, lanes),
                candidates=new_pass(net.centre, rows + rows // group * negatives, lanes),
                pairs=new_pairs(net.hidden, group, negatives, lanes),
                rows=new_row_gradients(net.table, batch * self.shape.window + groups * negatives, lanes),
                top_gradients=floats(lanes, 2, net.top.shape[2]),
            )
        return self.scratch[batch, groups, negatives]
