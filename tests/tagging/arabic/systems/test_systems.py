import json
import subprocess
import sys

import numpy as np
import pycrfsuite
import pytest
from scipy import sparse
from typer.testing import CliRunner

import wordbreed
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.errors import InputError, SettingsError
from wordbreed.pipeline.cli import app
from wordbreed.tagging.arabic.systems import learners
from wordbreed.tagging.features.batch import SentenceBatch
from wordbreed.tagging.sentence import Sentence

TEXT = "زار ليلى حداد السوق بمسقط.\n"


def command(*arguments, text=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=text, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_our_decoding_of_a_crf_is_crfsuites(tmp_path):
    chance = np.random.default_rng(0)
    labels = np.tile([0, 1, 2, 0, 1, 0], 40)
    matrix = sparse.csr_array(
        chance.random((240, 9)) < 0.2 + 0.4 * (np.arange(9) % 3 == labels[:, None]), dtype="f"
    )
    items = [[*map(str, np.flatnonzero(row)), "9"] for row in matrix.toarray()]
    trainer, tagger = pycrfsuite.Trainer(params=learners.CRF, verbose=False), pycrfsuite.Tagger()
    for start in range(0, 240, 6):
        trainer.append(items[start : start + 6], list(map(str, labels[:6])))
    trainer.train(str(tmp_path / "crf"))
    tagger.open(str(tmp_path / "crf"))
    theirs = [int(tag) for start in range(0, 240, 6) for tag in tagger.tag(items[start : start + 6])]
    ours = learners.learn_crf(matrix, labels, lengths := np.full(40, 6)).paths(matrix, lengths)
    assert ours.tolist() == theirs != labels.tolist()


def test_the_baseline_knows_only_the_words_that_it_saw(toy, tmp_path):
    wordbreed.train_arabic(toy / "train", tmp_path, {"system": "frequency"})
    [sentence] = wordbreed.tag(tmp_path, TEXT)
    assert sentence.tags["ner"] == ["O", "B-PERS", "E-PERS", "O", "O", "O"]


@pytest.mark.parametrize("learner", ["svm", "crf"])
def test_selection_finds_the_gazetteer_that_dev_needs(toy, tmp_path, learner):
    settings = {"learner": learner, "features": ["context", "gazetteers"]}
    tagger = wordbreed.train_arabic(
        toy / "train", tmp_path, settings, dev=toy / "test", gazetteers=[f"LOC={toy / 'places'}"]
    )
    assert next(iter(tagger.training["classes"]["LOC"]["effects"])) == "gazetteers"
    assert wordbreed.evaluate_tagger(tmp_path, toy / "test")["score"] == 100


def test_the_more_precise_classifier_wins_a_conflict(toy, tmp_path):
    tagger = wordbreed.train_arabic(toy / "train", tmp_path, {"learner": "svm", "select": False})
    people = tagger.classifiers[1]
    for precision, winner in ((people.precision + 1, "RIVAL"), (people.precision - 1, "PERS")):
        tagger.classifiers = [people, type(people)("RIVAL", people.groups, people.weights, precision)]
        assert next(wordbreed.tag(tagger, TEXT)).spans("ner") == [(1, 3, winner)]


def test_extended_uses_every_group_and_carries_its_analyser(toy, analyser, tmp_path):
    sides = [
        "--english",
        toy / "train.tags",
        "--arabic",
        toy / "train.ar",
        "--alignments",
        toy / "train.links",
    ]
    assert "kept" in command("arabic", "project", *sides, "--analyser", analyser, "--out", tmp_path / "lists")
    resources = [
        "--lists",
        tmp_path / "lists",
        "--analyser",
        analyser,
        "--gazetteer",
        f"LOC={toy / 'places'}",
    ]
    command(
        "arabic",
        "train",
        "--train",
        toy / "train",
        *resources,
        "--preset",
        "paper",
        "--out",
        tmp_path / "model",
    )
    report = wordbreed.load_tagger(tmp_path / "model").training["classes"]["LOC"]
    assert len(report["effects"]) == 13 and set(report["f1"]) == {"svm", "crf"}
    found = command("tag", tmp_path / "model", text="\n" + TEXT.replace("مسقط", "تونس"))
    assert found.split()[1::2] == ["O", "B-PERS", "E-PERS", "O", "S-LOC", "O"]


def test_a_model_of_the_users_analyses_needs_them_to_tag(toy, tmp_path):
    settings = {"features": ["pos", "context"], "learner": "crf", "select": False}
    wordbreed.train_arabic(toy / "train", tmp_path, settings, analysis=toy / "train.conllu")
    given = ["--analysis", toy / "test.conllu"]
    assert json.loads(command("tagger", "eval", tmp_path, toy / "test", *given, "--json"))["score"] == 100
    text = (toy / "test.ar").read_text("utf-8")
    assert "بمسقط\tS-LOC" in command("tag", tmp_path, *given, text=text)
    with pytest.raises(SettingsError, match="--analysis"):
        command("tag", tmp_path, text=text)
    with pytest.raises(InputError, match="analyses only 20 sentences"):
        command("tag", tmp_path, *given, text=text + TEXT)


def test_the_network_finds_a_new_name_by_its_stems_vector_without_torch(toy, small, tmp_path):
    wordbreed.train_arabic(toy / "train", tmp_path, small, vectors=[toy / "vectors.txt"] * 2)
    program = f"""
import sys, wordbreed
[sentence] = wordbreed.tag({str(tmp_path)!r}, {TEXT!r})
at = sentence.offsets
print([(at[start][0], at[stop - 1][1]) for start, stop, _ in sentence.spans("ner")])
assert not {{"torch", "sklearn", "pycrfsuite", "ufal"}} & set(sys.modules)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout == "[(4, 13), (20, 25)]\n"


def test_the_general_tagger_reads_arabic_stems_too(toy, small, tmp_path):
    vectors = wordbreed.load(toy / "vectors.txt")
    vectors.normaliser = Normaliser(TextSettings(language="ar"))
    wordbreed.train_tagger({"ner": toy / "train"}, tmp_path, small["network"], vectors=vectors)
    tagger = wordbreed.load_tagger(tmp_path)
    assert next(wordbreed.tag(tagger, TEXT)).spans("ner") == [(1, 3, "PERS"), (4, 5, "LOC")]
    place, with_clitic = tagger.encoder.encode(SentenceBatch([Sentence(["مسقط", "بمسقط"])])).vectors
    assert np.array_equal(place[8:16], with_clitic[8:16]) and not np.array_equal(place[:8], with_clitic[:8])


def test_names_come_from_a_runs_titles(tmp_path):
    articles = [{"id": n, "title": "مرجانة", "text": f"مرجانة هي مدينة {n}."} for n in range(3)]
    (tmp_path / "wiki.jsonl").write_text("\n".join(map(json.dumps, articles)))
    wordbreed.prepare(tmp_path / "wiki.jsonl", tmp_path / "run", {"workers": 1}, until="documents")
    assert command("arabic", "names", tmp_path / "run", "--out", tmp_path / "names") == "Names: 1 LOC\n"
    assert (tmp_path / "names").read_text("utf-8") == "LOC\tمرجانة\n"


def test_a_file_without_names_is_refused(tmp_path):
    (tmp_path / "train").write_text("في O\nالسوق O\n\nمن O\nالسوق O\n", "utf-8")
    with pytest.raises(InputError):
        wordbreed.train_arabic(tmp_path / "train", tmp_path / "model")
