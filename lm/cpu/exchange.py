"""Summing a step's gradients over the nodes that share it, without waiting long for the network.

Each node sends the rows that it touched, at a byte for each number. The dense weights and the commonest words
are summed at once. The other rows, which are most of the bytes, travel during the next step and are applied
with it: a rare word has hardly moved by then. Every node adds the same packets in the same order, so their
weights stay identical.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...infra.jit import Bytes, compiled
from ...infra.threads import in_parts
from ..model.engine import Gather
from .buffers import Flags, Floats, Ints, Totals

UNDELAYED_ROWS = 4096
LEVELS = 127
ROWS_FOR_A_THREAD = 2048


class GradientExchange:
    def __init__(self, totals: Totals, dimensions: int, gather: Gather, threads: int) -> None:
        self.totals, self.dimensions, self.gather, self.threads = totals, dimensions, gather, threads
        self._on_the_way: Callable[[], list[Bytes]] = list

    def sum(self, *, last: bool) -> None:
        """Replace this node's totals by everyone's. After the `last` step of a call, nothing is owed."""
        totals, dense = self.totals, self.totals.dense.ravel()
        common, rare = np.split(words := np.flatnonzero(totals.touched), words.searchsorted([UNDELAYED_ROWS]))
        count = np.array([len(rare)], np.float32)
        parts = count, dense, self._packed(common, min(UNDELAYED_ROWS, len(totals.rows)))
        received = self.gather(np.concatenate([part.view(np.uint8) for part in parts]))()
        floats = np.stack([packet[: 4 + dense.nbytes].view(np.float32) for packet in received])
        np.sum(floats[:, 1:], axis=0, out=dense)
        packets = [packet[4 + dense.nbytes :] for packet in received] + self._on_the_way()
        most_rare = int(floats[:, 0].max())
        self._on_the_way = self.gather(self._packed(rare, most_rare)) if most_rare else list
        if last:
            packets, self._on_the_way = packets + self._on_the_way(), list
        totals.touched[:] = 0
        for packet in packets:
            self._in_threads(_add_rows, *self._fields(packet))

    def _packed(self, words: NDArray[np.int64], room: int) -> Bytes:
        """Every node's packet has the same size. The spare rows have a scale of 0."""
        packet = np.zeros(room * (8 + self.dimensions), np.uint8)
        fields = [field[: len(words)] for field in self._fields(packet)]
        fields[0][:] = words
        self._in_threads(_round_rows, *fields)
        return packet

    def _fields(self, packet: Bytes) -> tuple[Ints, Floats, NDArray[np.int8]]:
        """The rows' numbers, their scales, and their values."""
        room = len(packet) // (8 + self.dimensions)
        words, scales, values = np.split(packet, [4 * room, 8 * room])
        return words.view(np.int32), scales.view(np.float32), values.view(np.int8).reshape(room, -1)

    def _in_threads(self, kernel: Callable[..., None], *fields: np.ndarray) -> None:
        def on_part(start: int, stop: int) -> None:
            kernel(self.totals.rows, self.totals.touched, *(field[start:stop] for field in fields))

        in_parts(self.threads, len(fields[0]), on_part, ROWS_FOR_A_THREAD)


@compiled
def _round_rows(rows: Floats, _: Flags, words: Ints, scales: Floats, values: NDArray[np.int8]) -> None:
    for place in range(len(words)):
        row, out, largest = rows[words[place]], values[place], np.float32(0)
        for column in range(len(out)):
            largest = max(largest, abs(row[column]))
        scales[place], factor = largest / LEVELS, np.float32(LEVELS / (largest + 1e-30))
        for column in range(len(out)):
            out[column] = np.int32(np.rint(row[column] * factor))


@compiled
def _add_rows(rows: Floats, touched: Flags, words: Ints, scales: Floats, values: NDArray[np.int8]) -> None:
    for place in range(len(words)):
        word, scale, given = words[place], scales[place], values[place]
        if scale == 0:
            continue
        row = rows[word]
        if touched[word]:
            for column in range(len(given)):
                row[column] += scale * np.float32(given[column])
        else:
            for column in range(len(given)):
                row[column] = scale * np.float32(given[column])
        touched[word] = 1
