"""The training step, as phases whose items the threads share.

    project the common words -> rank the slices -> finish the rows -> update the dense weights

Every sum that crosses items is exact, so no byte depends on which thread took which item.
"""

from typing import Any

import numpy as np

from ...infra.jit import compiled, helper, sources_of
from .buffers import SLICE, WORD_BLOCK, CpuNetwork, Floats, Gradients, Ints, Scratch, Totals
from .layer import project
from .scheduling import CLAIMED, DONE, count_up, wait_for
from .slices import run_slice
from .update import (
    collect_dense,
    finish_common_words,
    finish_rare_words,
    pack_block,
    rows_in_block,
    update_block,
    update_row,
    update_top,
)

PACK, PROJECT, SLICES, ROWS, DENSE, SHARED_ROWS, SHARED_DENSE = range(7)
MEASURING = np.array([PROJECT, SLICES])
TRAINING = np.array([PROJECT, SLICES, ROWS, DENSE])
# When processes share the step, `TRAINING` only fills the totals, and these follow their exchange.
APPLYING = np.array([SHARED_ROWS, SHARED_DENSE])
PACKING = np.array([PACK])


@helper
def _items(phase: int, net: CpuNetwork, sums: Gradients, slices: int) -> tuple[int, int]:
    """How many items a phase has, and how many of them are blocks of common words."""
    blocks = (sums.common_words + WORD_BLOCK - 1) // WORD_BLOCK
    if phase == PROJECT:
        return blocks, blocks
    if phase == SLICES:
        return slices, 0
    if phase in (ROWS, SHARED_ROWS):  # the last is the top layer
        return blocks + min(4 * slices, sums.rare_used.shape[1] // 8) + 1, blocks
    return len(net.bounds), 0


@helper
def _project_common_words(net: CpuNetwork, common: int, work: Scratch, thread: int, block: int) -> None:
    words, first = work.words[thread, 0], block * WORD_BLOCK
    count, padded = min(common - first, WORD_BLOCK), (common + WORD_BLOCK - 1) // WORD_BLOCK * WORD_BLOCK
    for index in range(count):
        words[index] = first + index
    for position in range(len(net.forward)):
        project(
            net, position, words, count, work.inputs[thread], work.projections[position * padded + first :]
        )


def _compile(sources: int) -> Any:
    @compiled
    def run_phases(
        net: CpuNetwork,
        sums: Gradients,
        totals: Totals,
        work: Scratch,
        phases: np.ndarray,
        counters: Ints,
        windows: Ints,
        negatives: Ints,
        rates: Floats,
        adaptive: bool,
        losses: Floats,
        thread: int,
    ) -> int:
        """Run `phases` for each step, as one of the threads that call this with the same `counters`.

        `losses` gets each slice's sum in training, and each window's loss if there are no `rates`.
        """
        groups, learn, shared = negatives.shape[1], len(rates) > 0, len(totals.rows) > 0
        group, top = windows.shape[1] // groups, net.hidden.shape[1]
        in_slice = max(SLICE // group, 1)
        for step in range(len(windows)):
            sums.slots_used[thread, 0] = 0
            for index in range(len(phases)):
                phase, counter = phases[index], step * len(phases) + index
                items, blocks = _items(phase, net, sums, (groups + in_slice - 1) // in_slice)
                item = np.int64(count_up(counters, counter, CLAIMED))
                while item < items:
                    if phase == PROJECT:
                        _project_common_words(net, sums.common_words, work, thread, item)
                    elif phase == SLICES:
                        first, last = item * in_slice, min((item + 1) * in_slice, groups)
                        rows = slice(first * group, last * group)
                        own = work.losses[thread, : (last - first) * group] if learn else losses[step][rows]
                        run_slice(
                            net,
                            sums,
                            work,
                            thread,
                            windows[step][rows],
                            negatives[step][first:last],
                            own,
                            learn,
                        )
                        if learn:
                            losses[step, item] = _sum(own)
                    elif phase in (ROWS, SHARED_ROWS) and item == items - 1:
                        if phase == ROWS:
                            collect_dense(sums, totals, top, top + 2)
                        if (phase == SHARED_ROWS) == shared:
                            update_top(net, totals, rates[step], adaptive)
                    elif phase == SHARED_ROWS:
                        for word in range(
                            len(net.table) * item // (items - 1), len(net.table) * (item + 1) // (items - 1)
                        ):
                            if totals.touched[word]:
                                update_row(net, word, totals.rows, word, rates[step], adaptive)
                    elif phase == ROWS and item < blocks:
                        finish_common_words(net, sums, totals, work, thread, item, rates[step], adaptive)
                    elif phase == ROWS:
                        cells, part, parts = sums.rare_used.shape[1] // 8, item - blocks, items - 1 - blocks
                        first, last = cells * part // parts * 8, cells * (part + 1) // parts * 8
                        finish_rare_words(net, sums, totals, work, thread, first, last, rates[step], adaptive)
                    else:
                        if phase == DENSE:
                            first, last = rows_in_block(net, item)
                            collect_dense(sums, totals, first, last)
                        if phase != PACK and (phase == SHARED_DENSE) == shared:
                            update_block(net, totals, item, rates[step], adaptive)
                        pack_block(net, work, thread, item)
                    count_up(counters, counter, DONE)
                    item = np.int64(count_up(counters, counter, CLAIMED))
                wait_for(counters, counter, items)
        return sources

    return run_phases


@helper
def _sum(values: Floats) -> float:
    result = 0.0
    for value in values:
        result += value
    return result


run_phases = _compile(sources_of(__file__, "*.py", "../model/optimiser.py"))
