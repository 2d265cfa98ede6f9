"""The losses and the layers against brute force."""

import numpy as np
import pytest
import torch
from tag_paths import LENGTHS, TAG_SETS, path_scores, random_problem, valid_paths

from wordbreed.tagging.inference.passages import ROLE_CONTEXT, _grid
from wordbreed.tagging.inference.viterbi import allowed_transitions
from wordbreed.tagging.training.layers import MOST_POSITIONS, BothWays, Dropout, max_over_positions
from wordbreed.tagging.training.losses import sentence_loss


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


def test_dropout_drops_each_unit_as_often_and_keeps_the_type_that_autocast_gives():
    torch.manual_seed(0)
    dropout, rows = Dropout(0.5), torch.ones(100, 20, dtype=torch.float16)
    draws = torch.stack([dropout(rows) for _ in range(500)])
    assert draws.dtype == torch.float16 and set(draws.unique().tolist()) == {0, 2}
    assert (draws.float().mean(0) - 1).abs().max() < 0.25
    assert dropout.eval()(rows) is rows
