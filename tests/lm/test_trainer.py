from dataclasses import replace

import numpy as np

from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import State, first_weights
from wordbreed.lm.trainer import Stretch, Trainer, dictionary_sizes

SETTINGS = TrainSettings(batch=4096, subsample=0.01, curriculum=0.3, device="cpu")
STRETCH = Stretch(0, 1, 400, seed=1)


def first_state(corpus):
    return State(first_weights(corpus.sizes[-1], ModelSettings(5, 8, 16), 0.01, np.random.default_rng(0)))


def saved(state, path):
    state.save(path)
    return path.read_bytes()


def test_stopping_anywhere_or_changing_the_threads_changes_no_byte(toy_corpus, tmp_path):
    whole = Trainer(toy_corpus, first_state(toy_corpus), SETTINGS, STRETCH)
    before = np.mean(whole.validate(toy_corpus.sizes[-1]))
    assert sum(map(len, whole.run())) == STRETCH.steps
    assert np.mean(whole.validate(toy_corpus.sizes[-1])) < before / 3
    assert whole.position.block > 0

    state, done = first_state(toy_corpus), 0
    while done < STRETCH.steps:
        trainer = Trainer(toy_corpus, state, replace(SETTINGS, threads=1 + done % 5), STRETCH)
        done += len(next(trainer.run(done)))
        trainer.state.save(tmp_path / "part")
        state = State.load(tmp_path / "part")
    assert saved(state, tmp_path / "a") == saved(whole.state, tmp_path / "b")


def test_an_early_stage_leaves_the_later_words_alone(toy_corpus):
    state, small = first_state(toy_corpus), toy_corpus.sizes[0]
    state.weights.bias[0] = 1  # in a linear network, a context word has no gradient
    trainer = Trainer(toy_corpus, state, SETTINGS, replace(STRETCH, end=0.3, steps=5))
    list(trainer.run())
    moved = (trainer.state.weights.table != state.weights.table).any(axis=1)
    assert moved[:small].all()
    assert not moved[small:].any()


def test_the_smaller_dictionaries_share_the_curriculum():
    fractions = np.array([0, 0.09, 0.11, 0.21, 0.99])
    assert dictionary_sizes(fractions, (5, 10, 30), 0.2).tolist() == [5, 5, 10, 30, 30]
    assert dictionary_sizes(fractions, (5, 10, 30), 0).tolist() == [30] * 5
    assert dictionary_sizes(fractions, (5,), 0.2).tolist() == [5] * 5
