"""The sentence-level loss: minus the log-likelihood of the right tag sequence among all valid ones.

The forward recursion runs on probabilities, scaled at each step, so that a step is one matrix product.
The gradient is the expected counts of tags and transitions, which the backward recursion gives.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from ..features.codes import Indices
from ..inference.passages import time_major

# A tag further than this below its word's best counts as this far, so that no product underflows.
WIDEST_GAP = 30.0


def sentence_loss(scores: Tensor, transitions: Tensor, tags: Tensor, lengths: Indices) -> Tensor:
    """Sum the loss over sentences. `transitions` is minus infinity where a move is not allowed."""
    stops = torch.as_tensor(np.cumsum(lengths), device=scores.device)
    edge = len(transitions) - 1
    before = tags.roll(1)
    before[stops % len(tags)] = edge
    moves = torch.cat([before * (edge + 1) + tags, tags[stops - 1] * (edge + 1) + edge])
    right = -nll_loss(scores, tags, reduction="sum") + transitions.flatten().index_select(0, moves).sum()
    total: Tensor = _LogSum.apply(scores, transitions, lengths)
    return total - right


class _LogSum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor, transitions: Tensor, lengths: Indices) -> Tensor:
        tokens, sizes = time_major(lengths)
        places = np.argsort(tokens)
        order, ends, earlier = (
            torch.as_tensor(each, device=scores.device)
            for each in (tokens, places[np.cumsum(lengths) - 1], places[tokens[sizes[0] :] - 1])
        )
        tops, weights = scores.amax(1, keepdim=True), transitions.exp()
        moves, first, last = weights[:-1, :-1].contiguous(), weights[-1, :-1], weights[:-1, -1]
        emitted = (scores - tops).clamp_(min=-WIDEST_GAP).exp_().index_select(0, order)

        forwards, sums = emitted.clone(), torch.empty_like(tops)
        before = None
        for step, total in zip(forwards.split(sizes), sums.split(sizes), strict=True):
            step *= first if before is None else before[: len(step)] @ moves
            step /= torch.sum(step, 1, keepdim=True, out=total)
            before = step
        closing = forwards[ends] @ last

        # These include their own word's emission.
        backwards, onwards = emitted, last.expand_as(emitted).clone()
        after = None
        for step, onward in zip(backwards.split(sizes)[::-1], onwards.split(sizes)[::-1], strict=True):
            if after is not None:
                torch.mm(after, moves.T, out=onward[: len(after)])
            step *= onward
            step /= step.sum(1, keepdim=True)
            after = step

        expected = forwards * onwards
        norms = expected.sum(1, keepdim=True).clamp_(min=1e-35)
        expected /= norms
        counts = torch.zeros_like(transitions)
        sources = (forwards / norms).index_select(0, earlier)
        counts[:-1, :-1] = (sources.T @ backwards[sizes[0] :]).nan_to_num_() * moves
        counts[-1, :-1], counts[:-1, -1] = expected[: sizes[0]].sum(0), expected[ends].sum(0)
        context.save_for_backward(torch.empty_like(expected).index_copy_(0, order, expected), counts)
        return tops.sum() + sums.log().sum() + closing.log().sum()

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, Tensor, None]:
        expected, counts = context.saved_tensors
        return outer * expected, outer * counts, None
