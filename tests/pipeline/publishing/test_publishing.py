import random
import shutil
from datetime import date

import numpy as np
import pytest

import wordbreed
from wordbreed.infra.errors import GateError, SettingsError
from wordbreed.infra.storage.opening import open_store
from wordbreed.pipeline.publishing import gate
from wordbreed.tagging.probe import Probe


def test_a_continued_run_keeps_old_vectors_and_skips_the_small_dictionaries(
    toy_writer, toy_settings, tmp_path
):
    wordbreed.run(toy_writer(tmp_path / "old.txt", extra=["dodo"]), tmp_path / "old", toy_settings)
    text = toy_writer(tmp_path / "new.txt", seed=1, extra=["quokka"])
    settings = {key: value for key, value in toy_settings.items() if not key.startswith("model.")}
    with pytest.raises(SettingsError, match="keep_case"):
        wordbreed.run(text, tmp_path / "new", settings | {"text.keep_case": True}, origin=tmp_path / "old")
    status = wordbreed.run(
        text, tmp_path / "new", settings | {"train.curriculum": 0.9}, origin=tmp_path / "old"
    )
    old, new = (wordbreed.load(tmp_path / name) for name in ("old", "new"))
    assert {each["dictionary"] for each in status["rounds"]} == {len(new) - 2}
    assert set(new) == {*old, "quokka"}
    np.testing.assert_allclose(new["dodo"], old["dodo"], atol=1e-5)
    assert new.similarity("quokka", "otter") > new.similarity("quokka", "france")


def test_one_command_serves_three_months(toy_writer, toy_settings, tmp_path):
    runs, published = open_store(tmp_path / "runs"), open_store(tmp_path / "vectors")
    animals = ["dodo", "quokka", "tapir"]

    def month(number):
        options = {"period": "month", "day": date(2027, number, 1), "publish": published.uri}
        return wordbreed.run(
            tmp_path / "dump.txt",
            runs.uri,
            toy_settings | {"publish.keep": 2},
            **options,
        )

    for number in (1, 2, 3):
        toy_writer(tmp_path / "dump.txt", documents=200 + 50 * number, extra=animals[:number])
        assert month(number)["origin"] == (published.uri if number > 1 else None)
        assert [word for word in animals if word in wordbreed.load(published.uri)] == animals[:number]
        latest = published.record("latest.json")
        assert set(latest["exports"]) == {"fasttext", "spacy", "huggingface"}
        assert all(map(published.exists, latest["exports"].values()))
        month(number)
        assert published.record("latest.json") == latest
    assert {name.split("/")[0] for name in runs.names()} == {"2027-02", "2027-03"}
    assert len({name.split("/")[1] for name in published.names("versions")}) == 2


@pytest.mark.parametrize(
    ("documents", "settings", "reason"),
    [(100, {}, "shrunk"), (300, {"train.windows": 5000}, "held-out loss")],
)
def test_the_gate_keeps_the_published_vectors(
    toy_text, toy_writer, toy_settings, tmp_path, documents, settings, reason
):
    published = open_store(tmp_path / "vectors")
    wordbreed.run(toy_text, tmp_path / "good", toy_settings, publish=published.uri)
    before = published.names(), published.record("latest.json")
    with pytest.raises(GateError, match=reason):
        text = toy_writer(tmp_path / "next.txt", documents)
        wordbreed.run(text, tmp_path / "next", toy_settings | settings, publish=published.uri)
    assert (published.names(), published.record("latest.json")) == before
    status = wordbreed.status(tmp_path / "next")
    assert status["state"] == "refused" and reason in status["message"]
    assert bool(status["rounds"]) == bool(status["vectors"]) == (reason != "shrunk")


def shuffled(text, to):
    chance = random.Random(0)
    to.write_text("".join(" ".join(chance.sample(w, len(w))) + "\n" for w in map(str.split, text.open())))
    return to


def test_a_month_of_shuffled_articles_is_refused_before_training(toy_writer, toy_settings, tmp_path):
    settings, published = toy_settings | {"train.windows": 400_000}, tmp_path / "published"
    wordbreed.run(toy_writer(tmp_path / "1.txt"), tmp_path / "1", settings, publish=published)
    bad = shuffled(toy_writer(tmp_path / "2.txt", 300, seed=1), tmp_path / "bad.txt")
    with pytest.raises(GateError, match=r"Nothing was trained.*like shuffled words"):
        wordbreed.run(bad, tmp_path / "2", settings, publish=published, origin=published)
    assert wordbreed.status(tmp_path / "2")["rounds"] == []


def test_a_network_that_fails_on_the_published_text_is_refused(
    toy_writer, toy_settings, tmp_path, monkeypatch
):
    settings, published = toy_settings | {"train.windows": 400_000}, tmp_path / "published"
    wordbreed.run(toy_writer(tmp_path / "1.txt"), tmp_path / "1", settings, publish=published)
    shutil.rmtree(tmp_path / "1")  # the publish folder has all that the gate needs
    lines = toy_writer(tmp_path / "2.txt", 300, seed=1).read_text().splitlines()
    (tmp_path / "2.txt").write_text("\n".join(" ".join(line.split()[::-1]) for line in lines))
    monkeypatch.setattr(gate, "MOST_LIKE_SHUFFLED", 1)
    with pytest.raises(GateError, match="on the published version's held-out text"):
        wordbreed.run(tmp_path / "2.txt", tmp_path / "2", settings, publish=published)
    wordbreed.breed(tmp_path / "2", {"publish.least_skill": 0}, publish=published)


def test_an_honest_month_on_another_subject_passes(real_data, tmp_path):
    settings = {"workers": 1, "tracking.enabled": False, "train.windows": 3_000_000}
    settings |= {"breeding.variants": 1, "breeding.rounds": 1}
    published, dump = tmp_path / "published", next((real_data / "dumps").glob("enwiki-merged-*.xml.bz2"))
    wordbreed.run(dump, tmp_path / "1", settings, publish=published)
    news = real_data / "reuters21578"
    wordbreed.run(
        news, tmp_path / "2", settings | {"publish.least_corpus": 0}, publish=published, origin=published
    )
    assert open_store(published).record("latest.json")["run"] == str(tmp_path / "2")


def test_vectors_that_tag_worse_are_refused(toy_text, toy_settings, tmp_path, monkeypatch):
    labelled = tmp_path / "labelled.txt"
    labelled.write_text("We O\nflew O\nto O\nperu B-LOC\n\n" * 9)
    settings, published = toy_settings | {"probe.file": str(labelled)}, tmp_path / "published"
    scores = {0: 90.0, 1: 87.0}

    def score(probe, vectors):
        return {"metric": "f1", "score": scores[vectors.provenance.get("settings", {}).get("seed", 0)]}

    monkeypatch.setattr(Probe, "score", score)
    wordbreed.run(toy_text, tmp_path / "1", settings, publish=published)
    with pytest.raises(GateError, match=r"score 87\.00 on the probe, and the published ones 90\.00"):
        wordbreed.run(
            toy_text, tmp_path / "2", settings | {"seed": 1, "train.windows": 400_000}, publish=published
        )
