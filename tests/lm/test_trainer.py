from dataclasses import replace

import numpy as np

from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import State, first_weights
from wordbreed.lm.trainer import Stretch, Trainer, dictionary_sizes

SETTINGS = TrainSettings(batch=4096, subsample=0.01, curriculum=0.3, device="cpu")
STRETCH = Stretch(0, 1, 400, seed=1)


def first_state(corpus):
    return State(first_weights(corpus.sizes[0], ModelSettings(5, 8, 16), 0.01, np.random.default_rng(0)))


def saved(state, path):
    state.save(path)
    return path.read_bytes()


def test_stopping_anywhere_or_changing_the_threads_changes_no_byte(toy_corpus, tmp_path):
    whole = Trainer(toy_corpus, first_state(toy_corpus), SETTINGS, STRETCH)
    before = np.mean(whole.validate(toy_corpus.sizes[0]))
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


def test_the_table_grows_with_the_dictionary(toy_corpus):
    trainer = Trainer(toy_corpus, first_state(toy_corpus), SETTINGS, replace(STRETCH, steps=20))
    assert sorted({len(trainer.state.weights.table) for _ in trainer.run()}) == list(toy_corpus.sizes)


def test_the_smaller_dictionaries_share_the_curriculum():
    fractions = np.array([0, 0.09, 0.11, 0.21, 0.99])
    assert dictionary_sizes(fractions, (5, 10, 30), 0.2).tolist() == [5, 5, 10, 30, 30]
    assert dictionary_sizes(fractions, (5, 10, 30), 0).tolist() == [30] * 5
    assert dictionary_sizes(fractions, (5,), 0.2).tolist() == [5] * 5
