"""One slice of a batch: project its rare words, rank each group, and add to the thread's gradients."""

import numpy as np

from ...infra.jit import helper, inlined, signed
from .buffers import WORD_BLOCK, CpuNetwork, Floats, Gradients, Ints, Scratch
from .layer import add_exactly, backpropagate, keep_gradient, project
from .pairs import differentiate, find_violators, score, score_negatives
from .simd import LANES, add_integers, load, prefetch, splat, store, to_integers

RARE_BITS = 17  # of an int32, for the largest gradient that one window can give


@helper
def rare_scale(net: CpuNetwork) -> float:
    """The factor that makes whole numbers of the rare words' gradients. It depends on the weights alone."""
    bound = np.float32(1e-20)
    for each in net.bounds:
        bound = max(bound, each)
    return np.float32(2**RARE_BITS) / bound  # type: ignore[return-value]


@helper
def zero(matrix: Floats) -> None:
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], LANES):
            store(matrix, row, column, splat(0.0))


@helper
def run_slice(
    net: CpuNetwork,
    sums: Gradients,
    work: Scratch,
    thread: int,
    windows: Ints,
    negatives: Ints,
    losses: Floats,
    learn: bool,
) -> None:
    _project_rare_words(net, sums.common_words, work, thread, windows, negatives)
    for position in range(windows.shape[1]):
        work.counts[thread, position] = 0
    zero(work.context_gradients[thread])
    for group in range(len(negatives)):
        _rank_group(net, sums, work, thread, windows, negatives, group, losses, learn)
    if not learn:
        return
    sums.dense_used[thread, 0] = 1
    add_exactly(work.context_gradients[thread, 1:], sums.dense[thread, net.hidden.shape[1] :])
    scale, slots = rare_scale(net), work.places[thread, 0]
    for position in range(windows.shape[1]):
        count = work.counts[thread, position]
        if count:
            _find_slots(sums, thread, work.words[thread, position], count, slots)
            backpropagate(net, sums, work, thread, position)
            _add_to_rare(work.input_gradients[thread], count, slots, scale, sums.rare[thread])


@helper
def _project_rare_words(
    net: CpuNetwork, common: int, work: Scratch, thread: int, windows: Ints, negatives: Ints
) -> None:
    """Give every word of the slice its row of `projections`. The negatives follow the centres."""
    (count, width), most, each = windows.shape, work.words.shape[2], negatives.shape[1]
    padded = (common + WORD_BLOCK - 1) // WORD_BLOCK * WORD_BLOCK
    start = (padded + thread * most) * width
    for position in range(width):
        words, places, rare = work.words[thread, position], work.places[thread, position], 0
        for row in range(count):
            places[row] = windows[row, position]
        total = count
        for group in range(len(negatives) * (position == width // 2)):
            for negative in range(each):
                places[total] = negatives[group, negative]
                total += 1
        for row in range(total):
            word = words[rare] = places[row]
            is_rare = signed(word >= common)  # as likely as not, so no branch
            places[row] = is_rare * (start + rare) + (1 - is_rare) * (position * padded + word)
            rare += is_rare
        project(net, position, words, rare, work.inputs[thread], work.projections[start:])
        start += rare


@helper
def _rank_group(
    net: CpuNetwork,
    sums: Gradients,
    work: Scratch,
    thread: int,
    windows: Ints,
    negatives: Ints,
    group: int,
    losses: Floats,
    learn: bool,
) -> None:
    (count, width), each = windows.shape, negatives.shape[1]
    size, middle, top = count // len(negatives), width // 2, net.top[0]
    first, places, projections = group * size, work.places[thread], work.projections
    context, candidates, words = work.context[thread], work.candidates[thread], work.negatives[thread]
    for row in range(size):
        for unit in range(0, net.units, LANES):
            total = load(top, 1, unit)
            for position in range(middle):
                total = total + load(projections, places[position, first + row], unit)
                total = total + load(projections, places[width - 1 - position, first + row], unit)
            store(context, row, unit, total)
            store(candidates, row, unit, load(projections, places[middle, first + row], unit))
    for negative in range(each):
        words[0, negative], words[1, negative] = negatives[group, negative], 1
        place = places[middle, count + group * each + negative]
        for unit in range(0, net.units, LANES):
            store(candidates, size + negative, unit, load(projections, place, unit))

    scores, violators = work.scores[thread], work.violators[thread]
    to_context, to_candidates = work.context_gradients[thread], work.candidate_gradients[thread]
    score_negatives(context[:size], candidates[size:], each, top, net.units, work.by_unit[thread], scores)
    common, any_found = sums.common[thread], False
    for row in range(size):
        margin = 1 - score(context, candidates, row, top)
        found, loss = find_violators(
            margin, windows[first + row, middle], scores, row, words, violators[row, 1:]
        )
        violators[row, 0], losses[first + row] = found, loss / each
        any_found |= found > 0
        # The sums that this window adds to, and the next group's projections, arrive meanwhile.
        for position in range(width):
            place, word = places[position, min(first + size + row, count - 1)], windows[first + row, position]
            for unit in range(0, net.units, LANES):
                prefetch(projections, place, unit)
            if found and learn and word < sums.common_words:
                for unit in range(0, net.units, LANES):
                    prefetch(common, word * width + position, unit)
    if not (learn and any_found):
        return
    zero(to_candidates)
    for row in range(size):
        if violators[row, 0]:
            differentiate(
                context,
                candidates,
                row,
                size,
                violators[row, 1:],
                violators[row, 0],
                to_context,
                to_candidates,
            )
            for position in range(width):
                source = to_candidates if position == middle else to_context
                _send(source, 0, sums, work, thread, position, windows[first + row, position])
    for negative in range(each):
        _send(to_candidates, 1 + negative, sums, work, thread, middle, negatives[group, negative])


@inlined
def _send(
    source: Floats, row: int, sums: Gradients, work: Scratch, thread: int, position: int, word: int
) -> None:
    """Add the gradient at a common word's projection to its sum, or queue a rare word's."""
    if word >= sums.common_words:
        keep_gradient(source, row, work, thread, position, word)
        return
    common, pair, scale = sums.common[thread], word * work.words.shape[1] + position, splat(sums.common_scale)
    sums.common_used[thread, pair] = 1
    for unit in range(0, common.shape[1], LANES):
        store(
            common,
            pair,
            unit,
            add_integers(load(common, pair, unit), to_integers(load(source, row, unit) * scale)),
        )


@helper
def _find_slots(sums: Gradients, thread: int, words: Ints, count: int, found: Ints) -> None:
    """Set `found` to each word's slot, negated if new. Its sums then arrive during the products."""
    slots, bits, rare, used = (
        sums.slots[thread],
        sums.rare_used[thread],
        sums.rare[thread],
        sums.slots_used[thread, 0],
    )
    for index in range(count):
        word = words[index]
        new = slots[word] == 0
        used += new
        slot = slots[word] = slots[word] + new * used
        found[index] = slot - 2 * slot * new
        bits[word >> 6] |= np.uint64(1) << np.uint64(word & 63)
        for column in range(0, rare.shape[1], LANES):
            prefetch(rare, slot, column)
    sums.slots_used[thread, 0] = used


@helper
def _add_to_rare(gradients: Floats, count: int, slots: Ints, scale: float, rare: Floats) -> None:
    for index in range(count):
        slot = abs(slots[index])
        earlier = max(slots[index], 0)  # slot 0 stays all zeros
        for column in range(0, rare.shape[1], LANES):
            added = to_integers(load(gradients, index, column) * splat(scale))
            store(rare, slot, column, add_integers(load(rare, earlier, column), added))
