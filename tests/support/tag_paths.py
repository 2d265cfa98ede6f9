"""Every valid sequence of tags, by brute force: the reference for the sentence loss and Viterbi."""

from itertools import pairwise, product

import numpy as np
import torch

from wordbreed.tagging.schemes import iobes, spans_of

TAG_SETS = [
    ["NN", "VB", "IN"],
    ["I-A", "O", "B-A", "E-A", "S-A", "S-B"],
    ["B-A", "E-A", "O", "B-B", "E-B", "I-B"],  # training saw no I-A
]


LENGTHS = np.array([3, 1, 4, 2, 4])


def valid_paths(tags, length):
    """Those that are written the same again after being read as spans."""
    for path in product(range(len(tags)), repeat=length):
        names = [tags[index] for index in path]
        if "O" not in tags or iobes(spans_of(names), length) == names:
            yield path


def path_scores(scores, transitions, paths):
    moves = torch.tensor([list(pairwise([-1, *path, -1])) for path in paths])
    emitted = scores[torch.arange(len(scores)), torch.tensor(paths)]
    return emitted.sum(1) + transitions[moves[..., 0], moves[..., 1]].sum(1)


def random_problem(tags, seed):
    torch.manual_seed(seed)
    scores, transitions = 3 * torch.randn(LENGTHS.sum(), len(tags)), torch.randn(len(tags) + 1, len(tags) + 1)
    return scores.requires_grad_(), transitions.requires_grad_()
