import numpy as np

from wordbreed.data.corpus.prepared import UNKNOWN
from wordbreed.lm import spelling
from wordbreed.lm.cpu.simd import LANES
from wordbreed.lm.spelling import Spelling
from wordbreed.vectors.ngrams import Ngrams

STEMS, ENDINGS = ("walk", "talk", "jump", "paint", "kick", "melt"), ("", "s", "ed", "ing", "er")
WORDS = ["PADDING", "UNKNOWN", *(stem + ending for stem in STEMS for ending in ENDINGS)]


def fitted(table, counts, trained=None):
    trained = np.ones(len(WORDS), bool) if trained is None else trained
    return Spelling.fitted(WORDS, table, np.float32(counts), trained, threads=2)


def design_matrix(uses):
    matrix = np.zeros((len(WORDS), len(uses.keys)))
    matrix[uses.words, np.repeat(np.arange(len(uses.keys)), np.diff(uses.starts))] = 1
    return matrix / np.sqrt(np.maximum(matrix.sum(axis=1, keepdims=True), 1))


def random_table(width):
    return np.random.default_rng(0).standard_normal((len(WORDS), width), np.float32)


def test_the_fit_converges_to_ridge_regression_and_look_up_spells_as_training_does(monkeypatch):
    monkeypatch.setattr(spelling, "FIRST_FITS", 300)
    table = random_table(LANES + 3)
    fit = fitted(table, np.ones(len(WORDS)))
    matrix, rows = design_matrix(fit.uses), fit.rows()
    exact = np.linalg.solve(matrix.T @ matrix + spelling.RIDGE * np.eye(matrix.shape[1]), matrix.T @ table)
    np.testing.assert_allclose(rows.rows, exact, atol=1e-4)
    composed = Ngrams(rows.keys, rows.lengths, rows.rows).compose([*WORDS[2:], "ξξ"], WORDS.index, table)
    np.testing.assert_allclose(composed, [*(matrix @ exact)[2:], table[UNKNOWN]], atol=1e-4)


def test_a_sweep_draws_rare_words_to_their_spelling_and_leaves_the_others():
    table, rare, absent = random_table(LANES), WORDS.index("melted"), WORDS.index("kicks")
    counts = np.full(len(WORDS), 1e9)
    counts[[rare, absent]] = 1
    fit, before = fitted(table, counts), table.copy()
    fit.sweep(table, 1000.0, np.arange(len(WORDS)) != absent)
    np.testing.assert_allclose(table[rare], (design_matrix(fit.uses) @ fit.rows().rows)[rare], atol=1e-4)
    np.testing.assert_allclose(np.delete(table, rare, 0), np.delete(before, rare, 0), atol=1e-4)


def test_a_word_that_joins_the_dictionary_starts_near_those_spelt_like_it():
    table, new = np.zeros((len(WORDS), 2), np.float32), WORDS.index("melting")
    table[:, 0], table[:, 1] = ([word.endswith(ending) for word in WORDS] for ending in ("ing", "ed"))
    table[new] = 0
    fitted(table, np.ones(len(WORDS)), np.arange(len(WORDS)) != new)
    assert table[new, 0] > 0.2 > abs(table[new, 1])
