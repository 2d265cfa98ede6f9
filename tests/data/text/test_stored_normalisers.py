"""Each version of the normaliser, as stored with vectors and taggers, and as handed on by `--from`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import wordbreed
from wordbreed.infra.errors import SettingsError

STORED = Path(__file__).parents[2] / "stored"
GERMAN = "Am 4. Mai kam Kptn. Roth."


def test_vectors_keep_what_their_corpus_taught():
    vectors = wordbreed.load(STORED / "normaliser-2" / "german.safetensors")
    assert vectors.tokens(GERMAN) == ["Am", "4", ".", "Mai", "kam", "Kptn.", "Roth", "."]
    assert len(vectors.normaliser.sentences(GERMAN)) == 1
    assert vectors.row("İzmir") == vectors.words.index("izmir")
    np.testing.assert_allclose(vectors["İzmir"], [-0.27795646, -0.39273903, -1.155769, 0.6764143], rtol=1e-6)


def test_a_japanese_tagger_tags_raw_text():
    text = " 灯台守が羊を見ました。"
    [sentence] = wordbreed.tag(STORED / "normaliser-2" / "japanese", text)
    assert [text[start:end] for start, end in sentence.offsets] == sentence.words
    assert " ".join(sentence.words) == "灯台守 が 羊 を 見 まし た 。"
    assert " ".join(sentence.tags["pos"]) == "NOUN ADP NOUN ADP VERB AUX AUX PUNCT"


@pytest.mark.parametrize(("folder", "sentences"), [("taggers-1", 2), ("normaliser-2", 1)])
def test_an_arabic_tagger_splits_text_as_its_release_did(folder, sentences):
    assert len(list(wordbreed.tag(STORED / folder / "arabic-frequency", "زار د. سالم دمشق."))) == sentences


def test_a_run_continued_from_the_first_release_keeps_version_1(tmp_path, toy_text):
    origin = shutil.copytree(STORED / "0.1.0" / "run", tmp_path / "origin")
    given = {"config": STORED / "settings.toml", "origin": origin}
    wordbreed.run(toy_text, tmp_path / "next", **given)
    assert wordbreed.load(tmp_path / "next").normaliser == wordbreed.load(origin).normaliser
    with pytest.raises(SettingsError, match="keeps its origin's"):
        wordbreed.run(toy_text, tmp_path / "other", {"text.abbreviations": "Kptn"}, **given)


def test_a_run_continued_from_published_vectors_keeps_their_rules(tmp_path, toy_text, toy_settings):
    (tmp_path / "de.txt").write_text(
        "".join(f"Die Fähre {n} ist nicht in der Stadt.\n" for n in range(200)), "utf-8"
    )
    settings = toy_settings | {"breeding.rounds": 1, "text.letters": "ä=a"}
    wordbreed.run(toy_text, tmp_path / "first", settings, publish=tmp_path / "published")
    wordbreed.prepare(tmp_path / "de.txt", tmp_path / "next", toy_settings, origin=tmp_path / "published")
    assert wordbreed.status(tmp_path / "next")["corpus"]["report"]["language"] == "en"
    assert wordbreed.load(tmp_path / "published").normaliser.key("Fähre") == "fahre"
