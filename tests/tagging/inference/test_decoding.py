import numpy as np
import pytest
from tag_paths import LENGTHS, TAG_SETS, path_scores, random_problem, valid_paths

from wordbreed.tagging.features.encoder import Encoded
from wordbreed.tagging.inference.passages import Layout, Passages
from wordbreed.tagging.inference.tagger import Head
from wordbreed.tagging.inference.viterbi import Viterbi, allowed_transitions
from wordbreed.tagging.schemes import iobes, spans_of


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
