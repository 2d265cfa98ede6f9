import errno
import shutil

import pytest

from wordbreed.breeding import rounds
from wordbreed.breeding import workers as units
from wordbreed.breeding.history import winners
from wordbreed.breeding.plan import Plan
from wordbreed.breeding.settings import BreedingSettings
from wordbreed.data.corpus.prepared import Corpus
from wordbreed.infra.errors import WordbreedError
from wordbreed.infra.running.runner import Runner
from wordbreed.infra.storage.opening import open_store
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import State


@pytest.fixture
def start(toy_corpus, tmp_path):
    store = open_store(shutil.copytree(toy_corpus.store.root, tmp_path / "run"))

    def start(train=(), **breeding):
        settings = TrainSettings(**{"windows": 120_000, "batch": 64, "subsample": 0.01, **dict(train)})
        plan = Plan.of(
            Corpus(store, toy_corpus.record),
            0,
            ModelSettings(5, 8, 16),
            settings,
            BreedingSettings(**breeding),
        )
        return rounds.Rounds(plan, Runner(store), 60)

    return start


def checkpoints(job):
    return {name for name in job.store.names("training") if name.endswith(".safetensors")}


def test_children_come_from_the_winners_and_only_their_checkpoints_are_kept(start):
    job, parents = start(rounds=20, winners=2, space={"hidden": (8, 64), "dense_rate": (1e-4, 0.1)}), None
    for finished in job.play():
        variants = finished["candidates"]
        if parents:
            assert {each["parent"] for each in variants} == set(parents)
            assert variants[0]["genes"] == next(iter(parents.values()))["genes"]
        parents = {each["name"]: each for each in winners(finished)}
        assert checkpoints(job) == {each["file"] for each in parents.values()}
    assert finished["number"] == 20
    assert winners(finished)[0]["loss"] < 0.3


def test_a_larger_network_gets_fewer_windows(start):
    [finished] = start(rounds=1, space={"hidden": (8, 64)}).play()
    parent, *children = finished["candidates"]
    for child in children:
        growth = child["genes"]["hidden"] / parent["genes"]["hidden"]
        assert 1 < parent["windows"] / child["windows"] < growth


def test_the_lowest_loss_wins_every_round(start):
    for finished in start().play():
        assert winners(finished)[0]["loss"] == min(each["loss"] for each in finished["candidates"])


@pytest.mark.parametrize("factor", [1 / 30, 30])
def test_breeding_mends_poor_learning_rates(start, factor):
    poor = {name: factor * getattr(TrainSettings, name) for name in ("vector_rate", "dense_rate")}
    bred, alone = (winners(list(start(poor, variants=count).play())[-1])[0] for count in (4, 1))
    assert bred["loss"] < 0.9 * alone["loss"]


def test_a_variant_that_diverges_never_wins(start):
    sgd = {"optimiser": "sgd", "schedule": "constant", "vector_rate": 0.01, "dense_rate": 0.01}
    job = start(sgd, rounds=2, space={"dense_rate": (0.01, 1e8)})
    job.space = {"dense_rate": (0.01, 1e38)}
    next(job.play())
    job.last["stride"] = 1e40
    [finished] = job.play()
    diverged = [each["name"] for each in finished["candidates"] if each["loss"] is None]
    assert diverged
    assert not set(diverged) & set(finished["winners"])


def test_when_all_diverge_the_last_good_round_is_intact(start):
    job = start(
        {"optimiser": "sgd", "vector_rate": 0.01, "dense_rate": 0.01}, rounds=3, space={"hidden": (8, 32)}
    )
    [good] = winners(next(job.play()))
    good["genes"] |= {"vector_rate": 1e38, "dense_rate": 1e38}
    with pytest.raises(WordbreedError, match=r"Every variant diverged in round 2\. Round 1 is intact"):
        list(job.play())
    assert units.load_state(job.store, good["file"]).weights.finite


def test_a_disk_that_fills_during_a_save_costs_only_that_variant(start, monkeypatch):
    job = start(rounds=2)
    [good] = winners(next(job.play()))

    def fill(state, path):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(State, "save", fill)
        with pytest.raises(WordbreedError, match=r"Cannot write in .*run: No space"):
            list(job.play())
    assert checkpoints(job) == {good["file"]}
    assert [each["number"] for each in start(rounds=2).play()] == [2]
