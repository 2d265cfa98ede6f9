"""Training and the exported graphs, on an invented language."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import wordbreed
from wordbreed import Sentence
from wordbreed.data.text.ngrams import find_uses
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.errors import InputError, SettingsError
from wordbreed.pipeline.cli import app
from wordbreed.tagging.features.batch import SentenceBatch
from wordbreed.tagging.features.encoder import Encoder
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.inference.passages import Layout, Passages
from wordbreed.tagging.schemes import iobes, spans_of
from wordbreed.tagging.sentence import Frame
from wordbreed.tagging.settings import PRESETS, TaggerSettings
from wordbreed.tagging.training import fitting, network
from wordbreed.tagging.training.examples import Examples
from wordbreed.vectors.ngrams import Ngrams

STORED = Path(__file__).parents[2] / "stored"


def tagged(model, *texts):
    sentences = [Sentence(text.split()) for text in texts]
    wordbreed.load_tagger(model).annotate(sentences)
    return sentences


def score(model, file, task=None):
    return wordbreed.evaluate_tagger(model, file, task)["score"]


@pytest.mark.parametrize("task", ["pos", "chunk", "ner", "srl"])
def test_each_task_is_learnt(task, toy_model, toy_files):
    assert score(toy_model(task), toy_files / ("roles-test" if task == "srl" else "test")) > 95


def test_vectors_carry_a_tagger_to_names_that_it_never_saw(toy_model):
    [sentence] = tagged(toy_model("ner"), "Zoe saw the dog in Rome .")
    assert sentence.tags["ner"] == ["S-PER", "O", "O", "O", "O", "S-LOC", "O"]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("file", "words"), [("labelled.txt", "ferry ferries"), ("arabic.txt", "دمشق دمشقي")])
def test_every_preset_spells_unknown_words_from_trained_ngrams(preset, file, words, tiny, tmp_path):
    known, new = words.split()
    keys = find_uses([known + end for end in "xyz"], (2, 5)).keys
    ngrams = Ngrams(keys, (2, 5), np.tile(np.float32([0.1, -0.1]), (len(keys), 1)))
    normaliser = Normaliser(TextSettings(language="en" if known.isascii() else "ar"))
    vectors = wordbreed.Vectors([known, "UNKNOWN"], np.eye(2), normaliser, composer=ngrams)
    settings = tiny | {"epochs": 1, "ensemble": 1, "recurrent": 0, "batch": 16}
    wordbreed.train_tagger({"ner": STORED / file}, tmp_path, settings, vectors=vectors, preset=preset)
    encoded = wordbreed.load_tagger(tmp_path).encoder.encode(SentenceBatch([Sentence([known, new])]))
    np.testing.assert_allclose(encoded.vectors[:, :2], 127 * vectors.vectors([known, new]), atol=1)


def test_affix_dropout_hides_all_of_a_words_affixes_and_nothing_else(toy_files):
    settings = TaggerSettings(word_dropout=0, affix_dropout=0.3, batch=10_000)
    batch = SentenceBatch(read_sentences(toy_files / "train", "ner"))
    encoder = Encoder(Normaliser(), None, ["word", "prefix2", "suffix2"], {}, None, [])
    encoder.fit(batch)
    step = next(Examples("ner", batch, encoder, settings).endless(Layout(1, False), np.random.default_rng(0)))
    word, prefix, suffix = (step.inputs["ids"] == [0, 1, 2]).T
    assert not word.any() and np.array_equal(prefix, suffix) and 0.25 < prefix.mean() < 0.35


def test_predicates_are_found_unless_given(toy_model):
    words = ["the", "saw", "saw", "Bob", "."]
    sentences = [Sentence(words), Sentence(words, frames=[]), Sentence([])]
    tagger = wordbreed.load_tagger(toy_model("srl"))
    tagger.annotate(sentences)
    assert [each.frames for each in sentences] == [[(2, [(0, 2, "A0"), (2, 3, "V"), (3, 4, "A1")])], [], []]
    with pytest.raises(InputError, match="outside its sentence"):
        tagger.annotate([Sentence(words, frames=[Frame(5, [])])])


def test_roles_in_a_very_long_sentence_point_at_the_right_words(toy_model):
    verbs = range(1, 600, 5)
    [sentence] = wordbreed.tag(
        toy_model("srl"), [["Ann", "sold", "the", "boat", "."] * 120], predicates=[verbs]
    )
    assert [frame.position for frame in sentence.frames] == list(verbs)
    assert all(abs(span.start - at) < 200 for at, spans in sentence.frames for span in spans)
    assert sum((at, at + 1, "V") in spans for at, spans in sentence.frames) > 100


def test_any_words_get_a_valid_sequence_whatever_their_company(toy_model):
    chance = np.random.default_rng(0)
    words = ["New", "Harbour", "Van", "Dyke", "in", "the", "ماء", "\ud83d", "x" * 500]
    texts = [" ".join(chance.choice(words, length)) for length in chance.integers(0, 12, 150)]
    together = tagged(toy_model("ner"), *texts)
    for sentence in together:
        assert sentence.tags["ner"] == iobes(spans_of(sentence.tags["ner"]), len(sentence.words))
    assert [each.tags for each in tagged(toy_model("ner"), *texts[:7])] == [
        each.tags for each in together[:7]
    ]


@pytest.mark.parametrize(
    ("task", "preset", "changes"),
    [
        ("ner", "paper", {"loss": "word", "optimiser": "adaptive"}),
        ("ner", "default", {"layers": 1, "recurrent": 8, "ensemble": 2, "vectors": "tuned", "compose": True}),
        ("srl", "paper", {"mix": 0, "role_hidden": 24, "optimiser": "adaptive"}),
        ("srl", "default", {"recurrent": 8, "role_hidden": 16, "role_layers": 2}),
    ],
)
def test_the_graph_scores_as_torch_does(
    task, preset, changes, toy_files, toy_vectors, tiny, tmp_path, monkeypatch
):
    exported, export = [], fitting.export
    monkeypatch.setattr(fitting, "export", lambda *given: exported.append(given[0]) or export(*given))
    train, test = (toy_files / f"{'roles-' * (task == 'srl')}{name}" for name in ("train", "test"))
    wordbreed.train_tagger({task: train}, tmp_path, tiny | changes, vectors=toy_vectors, preset=preset)
    tagger, batch = wordbreed.load_tagger(tmp_path), SentenceBatch(read_sentences(test, task))
    passages = Passages.of_predicates(batch) if task == "srl" else Passages.of_sentences(batch)
    inputs, _ = tagger.layout.inputs(tagger.encoder.encode(batch), passages)
    with torch.no_grad():
        given = {name: torch.as_tensor(array) for name, array in inputs.items()}
        expected = np.mean([member(0, given)[0] for member in exported[0]], axis=0)
    assert np.abs(tagger.heads[task].scorer(inputs) - expected).mean() < 0.03 * expected.std()
    alone = tagger.heads[task].scorer(tagger.layout.inputs(tagger.encoder.encode(batch), passages[[0]])[0])
    np.testing.assert_allclose(alone, tagger.heads[task].scorer(inputs)[: len(alone)], atol=1e-4)
    assert score(tmp_path, test) > 85


def test_a_call_with_no_translation_to_onnx_is_refused_by_name(toy_files, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(network.WordLayers, "activate", lambda _, rows: rows.erf())
    with pytest.raises(NotImplementedError, match="erf"):
        wordbreed.train_tagger({"pos": toy_files / "test"}, tmp_path, tiny | {"epochs": 1})


def test_the_command_trains_several_tasks_with_random_vectors(toy_files, tiny, tmp_path):
    tasks = ["--task", "POS", "--task", "ner", "--train", toy_files / "train", "--train", toy_files / "test"]
    settings = [f"--set={name}={value}" for name, value in tiny.items()]
    result = CliRunner().invoke(app, ["tagger", "train", *map(str, tasks), "--out", str(tmp_path), *settings])
    assert result.exit_code == 0 and "ner on dev" in result.stdout
    assert (
        score(tmp_path, toy_files / "test", "pos") > 95 and score(tmp_path, toy_files / "train", "ner") > 90
    )


def test_a_cascade_and_a_gazetteer_travel_with_the_model(toy_model, toy_files, tiny, tmp_path):
    """With no word features left, only they can tell a person from a place."""
    shutil.copytree(toy_model("chunk"), tmp_path / "chunk")
    (tmp_path / "names").write_text("LOC Oslo\nLOC Lima\nLOC Port Elm\nLOC New Harbour Town\nLOC Far Bay\n")
    blank = wordbreed.Vectors(["nothing"], np.ones((1, 2)))
    wordbreed.train_tagger(
        {"ner": toy_files / "train"},
        tmp_path / "ner",
        tiny | {"features": [], "window": 1, "layers": 0},
        vectors=blank,
        gazetteers=[tmp_path / "names"],
        cascade=[tmp_path / "chunk", toy_model("pos")],
    )
    shutil.rmtree(tmp_path / "chunk")
    (tmp_path / "names").unlink()
    [sentence] = tagged(tmp_path / "ner", "Carla Diaz saw Far Bay .")
    assert sentence.tags == {"ner": ["B-PER", "E-PER", "O", "B-LOC", "E-LOC", "O"]}


def test_a_supplied_column_is_needed_when_tagging(toy_files, tiny, tmp_path):
    tagger = wordbreed.train_tagger(
        {"ner": toy_files / "train"}, tmp_path, tiny | {"columns": "pos", "epochs": 1}
    )
    assert tagger.needs == ["pos"]
    with pytest.raises(InputError, match="needs a `pos` tag"):
        tagged(tmp_path, "Ann saw Bob")


@pytest.mark.parametrize(
    ("settings", "message"), [(["hiden=3"], "Did you mean hidden"), (["window=4"], "odd")]
)
def test_wrong_settings_are_refused_before_any_work(settings, message, tmp_path):
    with pytest.raises(SettingsError, match=message):
        wordbreed.train_tagger({"pos": tmp_path / "absent"}, tmp_path / "model", settings)


def test_span_tags_taken_as_parts_of_speech_are_refused(toy_files, tmp_path):
    with pytest.raises(InputError, match="mark spans"):
        wordbreed.train_tagger({"pos": toy_files / "test"}, tmp_path, columns={"pos": 3})
