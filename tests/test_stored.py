"""What each release wrote must open in every later one. Add a folder to `stored/` for a new format."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import wordbreed
from wordbreed.lm.model.settings import TrainSettings

STORED = Path(__file__).with_name("stored")
SHEEP = {
    "words": [0.96684605, 0.2495364, 0.7363317, -0.8676546],
    "pieces": [-0.36254653, -0.4724377, -0.3995755, -0.3155582],
}
TEXT, SETTINGS = STORED / "text.txt", STORED / "settings.toml"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED / "0.1.0", tmp_path / "copy")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "name",
    [
        *("run", "run/export/vectors.txt", "published", "exports/senna", "exports/forms.bin"),
        *("exports/vectors.safetensors", "exports/vectors.parquet", "pieces", "exports/pieces.txt"),
    ],
)
def test_vectors_load_with_their_values_and_normaliser(name):
    vectors = wordbreed.load(STORED / "0.1.0" / name)
    np.testing.assert_allclose(vectors["Sheep"], SHEEP["pieces" if "pieces" in name else "words"], rtol=1e-6)
    assert np.array_equal(vectors["4,200"], vectors["7"])


def test_an_unknown_word_is_composed_as_it_was():
    composed = wordbreed.load(STORED / "0.1.0" / "run")["ferries"]
    np.testing.assert_allclose(composed, [0.3299277, -0.06741792, 0.03774048, -0.20472144], atol=1e-6)


def test_a_finished_run_is_not_done_again(copy):
    before = [contents(copy / "run" / stage) for stage in ("documents", "corpus", "training", "export")]
    status = wordbreed.run(TEXT, copy / "run", config=SETTINGS)
    assert status == wordbreed.breed(copy / "run")
    assert (status["state"], status["corpus"]["report"]["tokens"]) == ("finished", 671)
    assert before == [contents(copy / "run" / each) for each in ("documents", "corpus", "training", "export")]
    assert "lighthouse" in (copy / "run" / "report.html").read_text()


def test_a_run_keeps_its_settings_through_new_defaults_until_it_is_forced(copy):
    def settings(**options):
        status = wordbreed.run(TEXT, copy / "run", config=SETTINGS, **options)
        used = wordbreed.load(copy / "run").provenance["settings"]
        return used.get("train.ngrams"), used["train.vector_rate"], Path(status["vectors"]).read_bytes()

    *kept, vectors = settings()
    *forced, other_vectors = settings(force=True)
    assert forced == [True, TrainSettings.vector_rate] != kept
    assert other_vectors != vectors == (STORED / "0.1.0/run/export/vectors.txt").read_bytes()


def test_a_run_killed_inside_a_round_goes_on(copy):
    before = wordbreed.status(copy / "killed")
    after = wordbreed.breed(copy / "killed")
    assert [(each["state"], len(each["rounds"])) for each in (before, after)] == [
        ("killed", 1),
        ("finished", 2),
    ]
    assert after["rounds"][0] == before["rounds"][0]


def test_a_corpus_trains_again(copy):
    assert (
        wordbreed.train(copy / "pieces", {"seed": 1}, force=True)["rounds"][-1]["candidates"][0]["loss"] < 0.9
    )


@pytest.mark.parametrize("origin", ["run", "published"])
def test_a_network_is_continued_and_published(copy, toy_text, origin):
    wordbreed.run([TEXT, toy_text], copy / "next", config=SETTINGS, origin=copy / origin)
    # The gate still scores the stored network. Between two such tiny ones its verdict is chance.
    version = wordbreed.publish(copy / "next", copy / "published", force=True)
    assert "new text" in {verdict["check"] for verdict in version["gate"]}
    assert {"sheep", "otter"} < set(wordbreed.load(copy / "published").words)


def test_taggers_tag_as_they_did():
    models = [STORED / "taggers-1" / name for name in ("ner", "srl")]
    [sentence] = wordbreed.tag(models, "Ada Finch meets the ferry in Marlow.")
    assert sentence.tags["ner"] == ["B-PER", "E-PER", "O", "O", "O", "O", "S-LOC", "O"]
    assert sentence.frames[0] == (2, [(0, 2, "A0"), (2, 3, "V"), (3, 5, "A1"), (5, 7, "AM-LOC")])


def test_the_papers_role_tagger_tags_as_it_did():
    [sentence] = wordbreed.tag(STORED / "taggers-1" / "paper-srl", "Tom Reed sells wool on Tern Island.")
    # Five sentences taught it little: it takes `Tern` for a predicate too.
    assert sentence.frames == [
        (2, [(0, 2, "A0"), (2, 3, "V"), (3, 4, "A1")]),
        (5, [(0, 2, "A0"), (5, 6, "V"), (6, 7, "A1")]),
    ]


def test_a_cascade_tags_as_it_did():
    [sentence] = wordbreed.tag(STORED / "taggers-1" / "cascade", "Tom Reed sells wool on Tern Island.")
    assert sentence.tags == {"ner": ["B-PER", "E-PER", "O", "O", "O", "B-LOC", "E-LOC", "O"]}


@pytest.mark.parametrize(
    ("name", "text", "tags"),
    [
        ("arabic", "وصل سالم إلى دمشق.", "O S-PER O S-LOC O"),
        ("arabic-frequency", "زار ليلى حداد السوق بمسقط.", "O B-PERS E-PERS O O O"),
        ("arabic-network", "زار ليلى حداد السوق بمسقط.", "O B-PERS E-PERS O S-LOC O"),
    ],
)
def test_arabic_taggers_tag_as_they_did(name, text, tags):
    [sentence] = wordbreed.tag(STORED / "taggers-1" / name, text)
    assert sentence.tags["ner"] == tags.split()


def test_a_general_tagger_reads_arabic_stems_and_ngrams_as_it_did():
    [sentence] = wordbreed.tag(STORED / "taggers-2" / "arabic-stems", "وصل سالم وبدمشق دمشقان.")
    assert sentence.tags["ner"] == ["O", "S-PER", "S-LOC", "S-LOC", "O"]


def test_the_arabic_analyser_analyses_as_it_did():
    [sentence] = wordbreed.tag(STORED / "taggers-1" / "arabic-analyser", "زار خالد السوق بدمشق.")
    expected = {
        "stem": "زار خالد السوق دمشق .",
        "clitics": "- - - ب+- -",
        "stem_pos": "VERB PROPN NOUN PROPN PUNCT",
        "base_chunk": "B-VP B-NP B-NP B-NP O",
        "morphology": "Aspect=Perf _ Definite=Def _ _",
        "gloss": "visited Khalid market Damascus .",
        "head1": "_ زار زار زار زار",
        "label1": "_ VERB:root VERB:root VERB:root VERB:root",
    }
    assert {name: " ".join(sentence.tags[name]) for name in expected} == expected
