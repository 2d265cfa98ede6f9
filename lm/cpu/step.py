"""The training step, as one lane runs it.

A lane takes its share of a batch a chunk at a time: gather, forward, pairs, and backward for the windows
that have a violator. Then the lanes meet, share out the update, and meet again.
"""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...infra.jit import compiled, helper
from .barrier import meet
from .buffers import CHUNK, Floats, Ints, Layer, Pass, RowGradients
from .layer import backward, forward
from .pairs import Pairs, differentiate, find_violators, score, score_negatives
from .simd import LANES, add_to, load, splat, store
from .update import pack_layer, update_dense, update_layer, update_rows


class Network(NamedTuple):
    table: Floats
    squares: Floats
    in_use: Floats
    context: Layer
    centre: Layer
    top: Floats  # [value, mean, square], [output weights, hidden bias], hidden
    hidden: int


class Scratch(NamedTuple):
    context: Pass
    candidates: Pass  # a chunk's centres, then its groups' negatives
    pairs: Pairs
    rows: RowGradients
    top_gradients: Floats


@helper
def _zero(matrix: Floats, first: int, last: int) -> None:
    for row in range(first, last):
        for column in range(0, matrix.shape[1], LANES):
            store(matrix, row, column, splat(0.0))


@helper
def _chunk(
    net: Network, work: Scratch, lane: int, windows: Ints, negatives: Ints, losses: Floats, learn: bool
) -> None:
    count, width = windows.shape
    groups, each = negatives.shape
    group, candidates = count // groups, count + groups * each
    context_words, candidate_words = work.context.words[lane], work.candidates.words[lane]
    for row in range(count):
        candidate_words[row, 0] = windows[row, width // 2]
        for place in range(width - 1):
            context_words[row, place] = windows[row, place + (place >= width // 2)]
    forward(net.table, net.context, work.context, lane, count)
    for index in range(groups):
        for negative in range(each):
            candidate_words[count + index * each + negative, 0] = negatives[index, negative]
    forward(net.table, net.centre, work.candidates, lane, candidates)

    top, context, sums = net.top[0], work.context.sums[lane], work.candidates.sums[lane]
    for row in range(count):
        for unit in range(0, net.hidden, LANES):
            add_to(context, row, unit, load(top, 1, unit))
    context_slopes, slopes = work.context.slopes[lane], work.candidates.slopes[lane]
    _zero(slopes, count, candidates)
    scores, words, violators = work.pairs.scores[lane], work.pairs.words[lane], work.pairs.violators[lane]
    top_gradients, active = work.top_gradients[lane], 0
    for index in range(groups):
        first, first_negative = index * group, count + index * each
        for negative in range(each):
            words[0, negative], words[1, negative] = negatives[index, negative], 1
        score_negatives(
            context[first : first + group], sums[first_negative:], each, top, net.hidden, work.pairs, lane
        )
        for row in range(first, first + group):
            margin = 1 - score(context, sums, row, top)
            found, loss = find_violators(
                margin, candidate_words[row, 0], scores, row - first, words, violators
            )
            losses[row] = loss / each
            if found and learn:
                differentiate(
                    context,
                    sums,
                    row,
                    first_negative,
                    violators,
                    found,
                    context_slopes,
                    slopes,
                    top_gradients,
                )
                work.context.active[lane, active] = work.candidates.active[lane, active] = row
                active += 1
    if learn:
        backward(net.context, top, net.hidden, work.context, lane, active, work.rows)
        for row in range(count, candidates):
            work.candidates.active[lane, active] = row
            active += 1
        backward(net.centre, top, net.hidden, work.candidates, lane, active, work.rows)


@helper
def _forget_gradients(net: Network, work: Scratch, lane: int) -> None:
    words = work.rows.words[lane]
    for slot in range(1, words[0] + 1):
        work.rows.slots[lane, words[slot]] = 0
    _zero(work.rows.sums[lane], 1, words[0] + 1)
    words[0] = 0
    _zero(net.context.gradients[lane], 0, net.context.inputs)
    _zero(net.centre.gradients[lane], 0, net.centre.inputs)
    _zero(work.top_gradients[lane], 0, 2)


def _compile(sources: int) -> Any:
    # numba's cache notices edits to this file alone; its key also covers what a function closes over.
    @compiled
    def run_lane(
        net: Network,
        work: Scratch,
        lane: int,
        counter: Ints,
        windows: Ints,
        negatives: Ints,
        rates: Floats,
        adaptive: bool,
        losses: Floats,
    ) -> int:
        """Take a step for each row of `rates`. Without any, only measure the `losses`."""
        lanes, groups = len(work.top_gradients), negatives.shape[1]
        group, learn = windows.shape[1] // groups, len(rates) > 0
        last_group, at_once = groups * (lane + 1) // lanes, max(CHUNK // group, 1)
        if lane == 0:
            pack_layer(net.context, np.int64(0), net.context.weights.shape[1])
            pack_layer(net.centre, np.int64(0), net.centre.weights.shape[1])
        meet(counter, lanes)
        for step in range(len(windows)):
            _forget_gradients(net, work, lane)
            for first in range(groups * lane // lanes, last_group, at_once):
                last = min(first + at_once, last_group)
                rows = slice(first * group, last * group)
                _chunk(
                    net,
                    work,
                    lane,
                    windows[step][rows],
                    negatives[step][first:last],
                    losses[step][rows],
                    learn,
                )
            if not learn:
                continue
            top_gradients = work.top_gradients[lane]
            for unit in range(0, net.hidden, LANES):
                store(top_gradients, 1, unit, load(top_gradients, 1, unit) * load(net.top[0], 0, unit))
            meet(counter, lanes * (2 * step + 2))
            row_rate, hidden_rate, output_rate, decay = (
                rates[step, 0],
                rates[step, 1],
                rates[step, 2],
                rates[step, 3],
            )
            update_rows(net.table, net.squares, net.in_use, work.rows, lane, adaptive, row_rate, decay)
            update_layer(net.context, lane, adaptive, hidden_rate)
            update_layer(net.centre, lane, adaptive, hidden_rate)
            if lane == 0:
                for row, rate in enumerate((output_rate, hidden_rate)):
                    update_dense(net.top, work.top_gradients, row, row + 1, adaptive, rate)
            meet(counter, lanes * (2 * step + 3))
        return sources

    return run_lane


_sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(__file__).parents[1] / "model" / "optimiser.py"]
run_lane = _compile(zlib.crc32(b"".join(path.read_bytes() for path in _sources)))
