"""A state laid out for the CPU kernels, and the threads that run them."""

from collections.abc import Callable

import numpy as np

from ...infra.threads import in_parts
from ..model.engine import Gather
from ..model.settings import TrainSettings
from ..model.state import Weights
from .buffers import (
    Floats,
    Gradients,
    Ints,
    Scratch,
    groups_in_slice,
    new_gradients,
    new_network,
    new_scratch,
    new_totals,
)
from .exchange import GradientExchange
from .scheduling import new_counters
from .step import APPLYING, MEASURING, PACKING, TRAINING, run_phases

NO_RATES = np.zeros((0, 4), np.float32)


class CpuEngine:
    name = "numba"
    fallback: str | None = None

    def __init__(self, weights: Weights, settings: TrainSettings, gather: Gather | None = None) -> None:
        self.shape = weights.shape
        self.threads, self.adaptive = max(settings.threads, 1), settings.optimiser == "adaptive"
        dimensions, units = self.shape.dimensions, self.shape.hidden
        self.net = net = new_network(len(weights.table), self.shape.window, dimensions, units)
        net.table[:, :dimensions], net.squares[:] = weights.table, weights.squares
        self._hidden()[:] = weights.hidden
        net.top[:, 0, :units], net.top[:, 1, :units] = weights.output, weights.bias
        self.totals = new_totals(net, shared=gather is not None)
        self.exchange = gather and GradientExchange(self.totals, dimensions, gather, self.threads)
        self._buffers: dict[tuple[int, ...], tuple[Gradients, Scratch]] = {}
        self._packed = False

    def weights(self) -> Weights:
        return Weights(
            table=self.net.table[:, : self.shape.dimensions].copy(),
            squares=self.net.squares.copy(),
            hidden=self._hidden().copy(),
            bias=self.net.top[:, 1, : self.shape.hidden].copy(),
            output=self.net.top[:, 0, : self.shape.hidden].copy(),
        )

    def edit_table(self, edit: Callable[[Floats], None]) -> None:
        edit(self.net.table)

    def train(self, windows: Ints, negatives: Ints, rates: Floats) -> Floats:
        negatives = np.ascontiguousarray(negatives)
        (steps, batch, _), groups = windows.shape, negatives.shape[1]
        sums = np.empty((steps, -(-groups // groups_in_slice(batch // groups))), np.float32)
        if self.exchange is None:
            self._run(TRAINING, windows, negatives, rates, sums)
        else:
            for step in (slice(number, number + 1) for number in range(steps)):
                given = windows[step], negatives[step], rates[step], sums[step]
                self._run(TRAINING, *given)
                self.exchange.sum(last=step.stop == steps)
                self._run(APPLYING, *given)
                self.totals.touched[:] = 0
        means: Floats = (sums.sum(axis=1, dtype=np.float64) / batch).astype(np.float32)
        return means

    def losses(self, windows: Ints, negatives: Ints) -> Floats:
        # No weight changes, so all the batches make one.
        losses = np.empty(windows.shape[:2], np.float32)
        as_one = (each.reshape(1, -1, each.shape[2]) for each in (windows, negatives))
        self._run(MEASURING, next(as_one), next(as_one), NO_RATES, losses.reshape(1, -1))
        return losses

    def _hidden(self) -> Floats:
        """A view of the hidden weights without their padding."""
        by_position = self.net.hidden.reshape(3, self.shape.window, self.net.table.shape[1], -1)
        return by_position[:, :, : self.shape.dimensions, : self.shape.hidden]

    def _run(self, phases: np.ndarray, windows: Ints, negatives: Ints, rates: Floats, losses: Floats) -> None:
        batch, (groups, each) = windows.shape[1], negatives.shape[1:]
        threads = min(self.threads, -(-groups // groups_in_slice(batch // groups)))
        if (batch, groups, each) not in self._buffers:
            sums = new_gradients(self.net, batch, groups * each, threads)
            self._buffers[batch, groups, each] = (
                sums,
                new_scratch(self.net, sums.common_words, batch // groups, each, threads),
            )
        if not self._packed:
            self._packed = True
            self._run(PACKING, windows[:1], negatives[:1], rates, losses)
        sums, work = self._buffers[batch, groups, each]
        counters = new_counters(len(windows) * len(phases))
        given = (
            self.net,
            sums,
            self.totals,
            work,
            phases,
            counters,
            windows,
            negatives,
            rates,
            self.adaptive,
            losses,
        )
        in_parts(threads, threads, lambda thread, _: run_phases(*given, thread), least=1)
