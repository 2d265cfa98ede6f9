import random

import numpy as np
import pytest

import wordbreed
from wordbreed.infra.errors import InputError
from wordbreed.tagging import probe
from wordbreed.vectors.evaluation.comparison import as_metrics, as_table

PLACES = ["france", "spain", "italy", "peru", "chile", "kenya", "ghana", "nepal"]
OTHERS = ["otter", "heron", "badger", "weasel", "monday", "friday", "quick", "brown"]


@pytest.fixture
def labelled(tmp_path):
    """Only a word's vector can tell whether it is a place."""
    chance = random.Random(0)
    sentences = (chance.choices(PLACES + OTHERS, k=5) for _ in range(60))
    rows = (
        "".join(f"{word} N {'B-LOC' if word in PLACES else 'O'}\n" for word in each) for each in sentences
    )
    (tmp_path / "places.txt").write_text("\n".join(rows))
    return tmp_path / "places.txt"


def test_vectors_that_know_the_answer_score_higher(labelled):
    knowing = wordbreed.Vectors(PLACES + OTHERS, np.repeat(np.eye(2), 8, axis=0))
    blind = wordbreed.Vectors(PLACES + OTHERS, np.tile(np.eye(2), (8, 1)))
    results = wordbreed.evaluate(knowing, blind, tagging=[labelled])
    assert results[0]["tagging"] == {"places": {"task": "ner", "metric": "f1", "score": 100, "tokens": 100}}
    assert as_metrics(results[1])["tagging/places/score"] < 75
    assert as_table(results).splitlines()[-1].split()[:4] == ["places:", "ner", "F1", "100.0"]
    assert probe.Probe.of_file(labelled, column=2).task == "pos"


@pytest.mark.parametrize("unit", ["words", "pieces"])
def test_a_run_is_probed_and_trains_as_without(labelled, toy_text, toy_settings, tmp_path, unit):
    settings = {**toy_settings, "breeding.rounds": 2, "breeding.variants": 2, "dictionary.unit": unit}
    settings["dictionary.sizes"] = [50, 100]
    plain = wordbreed.run(toy_text, tmp_path / "plain", settings)
    probed = wordbreed.run(toy_text, tmp_path / "probed", {**settings, "probe.file": str(labelled)})
    assert plain["probe"] is None
    assert [each["round"] for each in probed["probe"]["rounds"]] == [1, 2]
    assert "Tagging probe" in (tmp_path / "probed" / "report.html").read_text()
    for name in ("card.json", "vectors.txt"):
        first, second = (tmp_path / run / "export" / name for run in ("plain", "probed"))
        assert first.read_bytes() == second.read_bytes()
    if unit == "words":
        # A finished run's last round is probed on request, as after a kill before its probe.
        [late] = wordbreed.breed(tmp_path / "plain", {"probe.file": str(labelled)})["probe"]["rounds"]
        assert (late["round"], late["score"]) == (2, probed["probe"]["rounds"][1]["score"])
        labelled.unlink()
        assert wordbreed.breed(tmp_path / "probed")["probe"] == probed["probe"]
        with pytest.raises(InputError, match="no file"):
            wordbreed.run(toy_text, tmp_path / "new", {**settings, "probe.file": str(labelled)})
        assert not (tmp_path / "new" / "run.json").exists()
