"""Scoring windows against their shared negatives, and the ranking loss's gradient, in one kernel.

A program keeps the context sums of some windows of one group in registers, and has its own copy of the
group's negatives. `sums` and `sum_gradients` have the rows of the contexts, the centres, then those copies.
"""

# Triton reads annotations as its own types, so kernels have none.
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl


@triton.jit
def _hard_tanh(sums):
    return tl.clamp(sums, -1.0, 1.0, propagate_nan=tl.PropagateNan.ALL)


@triton.jit(
    do_not_specialize=["slots", "batch", "group", "each", "learn"], do_not_specialize_on_alignment=["words"]
)
def rank(
    sums, top, words, losses, violations, sum_gradients, top_gradients, cursor, slots, batch, group, each,
    hidden, learn, WINDOWS: tl.constexpr, UNITS: tl.constexpr,
):  # fmt: skip
    """`top` is the bias, then the output weights. `words` starts at the centres."""
    program, tiles, step = tl.program_id(0).to(tl.int64), tl.cdiv(group, WINDOWS), tl.load(cursor)
    members = program % tiles * WINDOWS + tl.arange(0, WINDOWS)
    rows, present = program // tiles * group + members, members < group
    units = tl.arange(0, UNITS)[None, :]
    contexts, inside = rows[:, None] * hidden + units, present[:, None] & (units < hidden)
    centres = contexts + batch.to(tl.int64) * hidden
    negatives = (2 * batch + program * each) * hidden + units
    words += step * slots
    violations += program * each * WINDOWS + tl.arange(0, WINDOWS)

    output = tl.load(top + hidden + units, units < hidden, 0.0)
    context = tl.load(sums + contexts, inside, 0.0) + tl.load(top + units, units < hidden, 0.0)
    margin = 1 - tl.sum(_hard_tanh(context + tl.load(sums + centres, inside, 0.0)) * output, 1)
    word = tl.load(words + rows, present, 0)
    total, violators = tl.zeros((WINDOWS,), tl.float32), tl.zeros((WINDOWS,), tl.float32)
    for negative in range(each):
        false = context + tl.load(sums + negatives + negative * hidden, units < hidden, 0.0)
        loss = margin + tl.sum(_hard_tanh(false) * output, 1)
        same = word == tl.load(words + batch + program * each + negative)
        loss = tl.where((loss <= 0) | same, 0.0, loss)  # a NaN stays, and is reported
        violates = ((loss > 0) & present).to(tl.float32)
        tl.store(violations + negative * WINDOWS, violates)
        total += loss
        violators += violates
    tl.store(losses + step * batch + rows, total / each, present)

    if learn != 0:
        tl.debug_barrier()  # other threads wrote the violations
        share = 1 / tl.maximum(violators, 1.0)[:, None]
        true = context + tl.load(sums + centres, inside, 0.0)
        # Whole numbers until the end, so that what cancels leaves exactly nothing.
        passed = tl.where(tl.abs(true) < 1, -violators[:, None], 0.0)
        tl.store(sum_gradients + centres, (passed * share * output).to(tl.bfloat16), inside)
        activity = _hard_tanh(true) * -violators[:, None]
        for negative in range(each):
            violating = tl.load(violations + negative * WINDOWS)[:, None]
            false = context + tl.load(sums + negatives + negative * hidden, units < hidden, 0.0)
            through = tl.where(tl.abs(false) < 1, violating, 0.0)
            passed += through
            activity += _hard_tanh(false) * violating
            own = tl.sum(through * share, 0)[None, :] * output
            tl.store(sum_gradients + negatives + negative * hidden, own.to(tl.bfloat16), units < hidden)
        gradient = passed * share * output
        tl.store(sum_gradients + contexts, gradient.to(tl.bfloat16), inside)
        tl.atomic_add(top_gradients + units, tl.sum(gradient, 0)[None, :], units < hidden, sem="relaxed")
        output_gradient = tl.sum(activity * share, 0)[None, :]
        tl.atomic_add(top_gradients + hidden + units, output_gradient, units < hidden, sem="relaxed")
