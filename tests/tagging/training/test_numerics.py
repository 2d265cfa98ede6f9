"""The losses, Viterbi and the layers against brute force."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from wordbreed.tagging.features.encoder import Encoded
from wordbreed.tagging.inference.passages import ROLE_CONTEXT, Layout, Passages, _grid
from wordbreed.tagging.inference.tagger import Head
from wordbreed.tagging.inference.viterbi import Viterbi, allowed_transitions
from wordbreed.tagging.schemes import iobes, spans_of
from wordbreed.tagging.training.layers import MOST_POSITIONS, BothWays, max_over_positions
from wordbreed.tagging.training.losses import sentence_loss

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


@pytest.mark.parametrize("tags", TAG_SETS)
def test_the_sentence_loss_and_its_gradient_equal_a_sum_over_all_valid_paths(tags):
    scores, transitions = random_problem(tags, 0)
    expected, right = 0, []
    for each in scores.split(LENGTHS.tolist()):
        paths = list(valid_paths(tags, len(each)))
        totals, chosen = path_scores(each, transitions, paths), int(torch.randint(len(paths), ()))
        expected = expected + totals.logsumexp(0) - totals[chosen]
        right += paths[chosen]
    masked = transitions.masked_fill(torch.tensor(~allowed_transitions(tags)), -torch.inf)
    found = sentence_loss(scores, masked, torch.tensor(right), LENGTHS)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-5)
    gradients = (torch.autograd.grad(loss, [scores, transitions]) for loss in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_without_transitions_the_sentence_loss_is_the_word_loss():
    scores, _ = random_problem(TAG_SETS[0], 1)
    right = torch.randint(3, (len(scores),))
    by_hand = -(scores.exp() / scores.exp().sum(1, keepdim=True))[range(len(right)), right].log().sum()
    torch.testing.assert_close(sentence_loss(scores, torch.zeros(4, 4), right, LENGTHS), by_hand)


def test_scores_that_insist_on_an_invalid_sequence_leave_the_gradient_finite():
    tags = TAG_SETS[1]
    torch.manual_seed(0)
    scores = (500 * torch.randn(300, len(tags))).requires_grad_()
    transitions = torch.zeros(7, 7, requires_grad=True)
    masked = transitions.masked_fill(torch.tensor(~allowed_transitions(tags)), -torch.inf)
    sentence_loss(scores, masked, torch.ones(300, dtype=torch.long), np.array([300])).backward()
    assert scores.grad.abs().max() <= 1.001 and transitions.grad.abs().max() <= 301


@pytest.mark.parametrize("tags", TAG_SETS)
@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_valid_path(tags, seed):
    scores, transitions = (each.detach() for each in random_problem(tags, seed))
    expected = []
    for each in scores.split(LENGTHS.tolist()):
        paths = list(valid_paths(tags, len(each)))
        expected += paths[path_scores(each, transitions, paths).argmax()]
    assert Viterbi(tags, transitions.numpy()).paths(scores.numpy(), LENGTHS).tolist() == expected


@pytest.mark.parametrize("places", ["N", "BIES"])
def test_pruning_loses_no_path_when_transitions_outweigh_the_scores(places):
    tags = ["O", *(f"{place}-{label}" for label in range(30) for place in places)]
    random = np.random.default_rng(0)
    scores = random.normal(size=(200, len(tags))).astype("f")
    transitions = random.normal(scale=3, size=(len(tags) + 1,) * 2).astype("f")
    moves = np.where(allowed_transitions(tags), transitions, -np.inf)
    best = moves[-1, :-1] + scores[0]
    for row in scores[1:]:
        best = (best[:, None] + moves[:-1, :-1]).max(axis=0) + row
    path = Viterbi(tags, transitions).paths(scores, np.array([200]))
    found = scores[range(200), path].sum() + moves[[-1, *path], [*path, -1]].sum()
    assert found == pytest.approx((best + moves[:-1, -1]).max(), abs=0.01)


def decoded_in_pieces(tags, scores, lengths, scorer):
    passages = Passages(np.arange(len(lengths)), np.cumsum(lengths) - lengths, lengths)
    encoded = Encoded(scores, np.arange(len(scores)), np.zeros((len(scores), 0)))
    head = Head(tags, np.zeros((len(tags) + 1,) * 2, "f"), lambda inputs: scorer(inputs["vectors"]))
    return head.best_tags(Layout(3, True), encoded, passages)


@pytest.mark.parametrize("tags", TAG_SETS[:2])
def test_long_sentences_in_pieces_get_the_tags_of_the_whole_and_stay_valid(tags):
    random, lengths = np.random.default_rng(0), np.array([5, 257, 256, 288, 1, 289, 1000])
    scores = random.normal(size=(lengths.sum(), len(tags))).astype("f")
    whole = Viterbi(tags, np.zeros((len(tags) + 1,) * 2, "f")).paths(scores, lengths)
    expected = [[tags[index] for index in path] for path in np.split(whole, np.cumsum(lengths)[:-1])]
    assert decoded_in_pieces(tags, scores, lengths, lambda given: given) == expected

    disagreeing = decoded_in_pieces(tags, scores, lengths, random.permutation)
    assert list(map(len, disagreeing)) == lengths.tolist()
    assert "O" not in tags or all(iobes(spans_of(path), len(path)) == path for path in disagreeing)


def test_the_max_over_positions_and_its_gradient_equal_the_plain_form():
    torch.manual_seed(0)
    # Whole sixty-fourths plus a step for each position: no two sums are near a tie.
    own = (torch.randint(-99, 99, (7, 3, 5)) / 64 + torch.arange(7)[:, None, None] / 1024).requires_grad_()
    relative = (torch.randint(-99, 99, (7, 7, 5)) / 64).requires_grad_()
    expected = torch.stack(
        [torch.stack([own[j] + relative[i, j] for j in range(7)]).amax(0) for i in range(7)]
    )
    found, weights = max_over_positions(own, relative), torch.randn(7, 3, 5)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, [own, relative], weights) for each in (found, expected))
    )
    with torch.no_grad():
        torch.testing.assert_close(max_over_positions(own, relative), expected)


def test_the_max_over_positions_reaches_the_last_word_of_the_longest_passage():
    own = torch.arange(ROLE_CONTEXT + 0.0)[:, None, None]
    assert (max_over_positions(own, torch.zeros(ROLE_CONTEXT, ROLE_CONTEXT, 1)) == ROLE_CONTEXT - 1).all()
    too_many = MOST_POSITIONS + 1
    with pytest.raises(AssertionError):
        max_over_positions(torch.zeros(too_many, 1, 1), torch.zeros(too_many, too_many, 1))


def test_the_two_lstms_equal_torchs_bidirectional_one_on_each_sentence_alone():
    layer, reference = BothWays(4, 3), torch.nn.LSTM(4, 3, bidirectional=True)
    forwards, backwards = (way.state_dict() for way in layer.ways)
    reference.load_state_dict(forwards | {f"{name}_reverse": value for name, value in backwards.items()})
    rows = torch.randn(LENGTHS.sum(), 4)
    expected = torch.cat([reference(each)[0] for each in rows.split(LENGTHS.tolist())])
    torch.testing.assert_close(layer(rows, *map(torch.tensor, _grid(LENGTHS))), expected)
