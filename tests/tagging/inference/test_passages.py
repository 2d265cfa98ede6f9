import numpy as np

from wordbreed.tagging.features.batch import SentenceBatch
from wordbreed.tagging.inference.passages import Passages, _windows
from wordbreed.tagging.sentence import Frame, Sentence


def test_windows_are_padded_at_each_sentences_ends():
    assert _windows(np.array([1, 2]), 3).tolist() == [[3, 0, 3], [3, 1, 2], [1, 2, 3]]


def test_each_predicate_of_a_long_sentence_has_context_on_both_sides():
    sentence = Sentence(["w"] * 1000, frames=[Frame(position, []) for position in range(1000)])
    passages = Passages.of_predicates(SentenceBatch([sentence]))
    before, after = (
        passages.predicates - passages.starts,
        passages.starts + passages.lengths - 1 - passages.predicates,
    )
    assert (before >= np.minimum(75, np.arange(1000))).all()
    assert (after >= np.minimum(75, np.arange(1000)[::-1])).all()
    assert passages.starts.min() == 0 and (passages.starts + passages.lengths).max() == 1000
