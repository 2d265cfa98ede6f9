"""Wordbreed deletes and replaces only what it wrote."""

import os
import random
import shutil
import sqlite3
import stat
import tempfile
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

import pytest

import wordbreed
from wordbreed.infra.errors import RunFolderError, SettingsError, Stopped, WordbreedError
from wordbreed.infra.storage.opening import open_store
from wordbreed.infra.tracking.client import import_mlflow
from wordbreed.pipeline.run_folder.status import skipped_files
from wordbreed.vectors.evaluation.word_map import draw_map

STORED = Path(__file__).parents[1] / "stored"
TINY_TAGGER = {"epochs": 1, "hidden": 8, "recurrent": 0}
# Names as like our own as a user's can be.
NAMES = (
    *(
        "notes.txt",
        "report.html",
        "mlflow.db",
        "0.json.bak",
        "round-0099.json",
        ".drafts/chapter.md",
        ".stop/x",
    ),
    *("vectors-0123456789abcdef.safetensors", "0123456789abcdef/shard-00000-0123456789abcdef.safetensors"),
    *("scratch/mine.json", "graph-0123456789abcdef.onnx", "versions/0123456789abcdef/vectors.txt"),
    *("training/labels.conll", "corpus/more.txt", "export/mine.txt", "mlartifacts/model.txt"),
)


@pytest.fixture
def settings(toy_settings):
    return toy_settings | {"breeding.rounds": 2, "breeding.variants": 2}


@pytest.mark.parametrize("seed", range(int(os.environ.get("WORDBREED_SEQUENCES", "2"))))
def test_foreign_files_survive_any_commands(toy_writer, settings, tmp_path, seed):
    chance, root, foreign, month = random.Random(seed), tmp_path / "all", {}, iter(range(1, 13))
    texts = [toy_writer(tmp_path / f"{number}.txt", 200 + number, number) for number in range(3)]
    settings |= {"publish.keep": 1, "publish.least_corpus": 0}
    run, published = root / "run", root / "published"
    commands = [
        lambda force: wordbreed.prepare(chance.choice(texts), run, settings, force=force),
        lambda force: wordbreed.run(chance.choice(texts), run, settings, force=force, publish=published),
        lambda force: wordbreed.train(run, {"seed": chance.randrange(3)}, force=force, publish=published),
        lambda force: wordbreed.breed(run, {"dictionary.min_count": chance.randrange(1, 3)}, force=force),
        lambda force: wordbreed.run(
            texts[0], root / "months", settings, period="month", day=date(2027, next(month), 1), force=force
        ),
        lambda force: wordbreed.export(
            run, run / "export" / "vectors-scaled.safetensors", std=0.1, force=force
        ),
        lambda force: wordbreed.export(run, root / "senna", "senna", force=force),
        lambda force: wordbreed.train_tagger(
            {"ner": STORED / "labelled.txt"},
            root / "model",
            TINY_TAGGER | {"seed": chance.randrange(9)},
            force=force,
        ),
    ]
    successes = 0
    for command in commands + chance.sample(commands * 2, 2 * len(commands)):
        with suppress(WordbreedError):
            command(chance.random() < 0.6)
            successes += 1
        assert {path: path.read_text() for path in foreign} == foreign
        folders = sorted(path for path in root.rglob("*") if path.is_dir())
        for folder in chance.sample(folders, min(len(folders), 25)):
            if not (path := folder / chance.choice(NAMES)).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(foreign.setdefault(path, f"mine {len(foreign)}"))
    assert successes > 12 and len(foreign) > 200


def test_an_input_inside_a_stages_folder_stays(toy_writer, settings, tmp_path, capsys):
    wordbreed.prepare(first := toy_writer(tmp_path / "a.txt"), tmp_path, settings)
    more = toy_writer(tmp_path / "corpus" / "more.txt", seed=1)
    wordbreed.prepare([first, tmp_path / "corpus"], tmp_path, settings, force=True)
    assert more.exists() and len(list((tmp_path / "documents").iterdir())) == 1
    assert capsys.readouterr().err.count("Removed ") == 2
    assert (
        wordbreed.prepare([first, tmp_path / "corpus"], tmp_path)["documents"]["report"]["documents_in"]
        == 400
    )


def test_the_views_make_way_for_a_users_report_and_database(toy_text, settings, tmp_path):
    (tmp_path / "report.html").write_text("my report")
    client = import_mlflow().MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    client.create_run(client.create_experiment("mine", f"file://{tmp_path}/disk/mlartifacts"))
    before = (tmp_path / "mlflow.db").read_bytes()
    status = wordbreed.run(toy_text, tmp_path, settings | {"tracking.enabled": True})
    assert ((tmp_path / "report.html").read_text(), (tmp_path / "mlflow.db").read_bytes()) == (
        "my report",
        before,
    )
    assert "Wordbreed" in Path(status["report"]).read_text()
    with closing(sqlite3.connect(tmp_path / "mlflow-2.db")) as database:
        assert {row for (row,) in database.execute("select status from runs")} == {"FINISHED"}


@pytest.mark.parametrize("name", ["export/vectors.txt", "export/spacy", "export/huggingface/README.md"])
def test_a_users_file_under_the_exports_name_is_refused_before_any_work(toy_text, settings, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(RunFolderError, match="Move it"):
        wordbreed.run(toy_text, tmp_path, settings, force=True)
    assert open_store(tmp_path).names() == [name]


def test_periods_keep_good_runs_and_whatever_they_did_not_make(toy_text, settings, tmp_path, capsys):
    runs, bad = tmp_path / "runs", tmp_path / "bad.txt"
    bad.write_text("too short")
    wordbreed.run(toy_text, runs / "2020-01", settings)  # by hand
    (runs / "2027-01").mkdir(parents=True)
    own_input = shutil.copy(toy_text, runs / "2027-01")

    def month(number, text, **more):
        wordbreed.run(
            text, runs, settings | {"publish.keep": 2} | more, period="month", day=date(2027, number, 1)
        )

    month(1, own_input, **{"tracking.enabled": True})
    for number in (2, 3):
        with pytest.raises(WordbreedError):
            month(number, bad)
    month(4, toy_text)
    assert wordbreed.load(runs / "2027-01") and "Removed" not in capsys.readouterr().err
    month(5, toy_text)
    assert sorted(path.name for path in runs.iterdir()) == ["2020-01", "2027-01", "2027-04", "2027-05"]
    assert [path.name for path in (runs / "2027-01").iterdir()] == ["toy.txt"]
    assert capsys.readouterr().err.count("Removed the run") == 3


def test_force_covers_only_its_own_job(toy_text, settings, tmp_path):
    vectors = Path(wordbreed.run(toy_text, tmp_path, settings)["vectors"])
    before, endless = vectors.read_bytes(), {"train.windows": 2 * 10**9, "breeding.rounds": 9999}
    with pytest.raises(Stopped):
        wordbreed.breed(tmp_path, endless, force=True, time_limit=3)
    done = len(wordbreed.status(tmp_path)["rounds"])
    with pytest.raises(RunFolderError, match="seed = 0, not 5"):
        wordbreed.breed(tmp_path, {"seed": 5})
    assert wordbreed.breed(tmp_path)["state"] == "finished" and vectors.read_bytes() == before
    with pytest.raises(Stopped):
        wordbreed.breed(tmp_path, endless, force=True, time_limit=0.5)
    assert len(wordbreed.status(tmp_path)["rounds"]) >= done > 0


def test_a_ruined_training_fails_and_pushes_nothing_out(toy_text, settings, tmp_path):
    run, published = tmp_path / "run", tmp_path / "published"
    before = Path(wordbreed.run(toy_text, run, settings)["vectors"]).read_bytes()
    with pytest.raises(WordbreedError, match="no better than chance"):
        wordbreed.train(run, {"train.dense_rate": 1e4}, force=True, publish=published)
    assert wordbreed.status(run)["state"] == "failed" and not published.exists()
    assert Path(wordbreed.breed(run)["vectors"]).read_bytes() == before


def test_export_replaces_only_its_own_unchanged_files(tmp_path):
    source, to = tmp_path / "in.txt", tmp_path / "v.txt"
    source.write_text("2 2\ncat 1 2\ndog 3 4\n")
    for _ in range(2):
        wordbreed.export(source, to)
    to.write_text("my own work")
    with pytest.raises(SettingsError, match="has changed since"):
        wordbreed.export(source, to)
    wordbreed.export(source, to, force=True)
    assert [path.read_text() for path in tmp_path.glob("kept-*")] == ["my own work"]
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SettingsError, match="a pipe"):
        wordbreed.export(source, tmp_path / "pipe", force=True)
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)
    with pytest.raises(SettingsError, match="std"):
        wordbreed.export(source, to, std=1e-60)


@pytest.mark.parametrize("name", ["map.png", "map.svg", "map.pdf"])
def test_a_map_is_drawn_only_over_a_map(tmp_path, name):
    vectors = wordbreed.load(STORED / "0.1.0" / "run")
    found = {"sheep": vectors.neighbours("sheep", 2)}
    for _ in range(2):
        draw_map(vectors, found, tmp_path / name)
    (tmp_path / name).write_text("my figure")
    with pytest.raises(SettingsError, match="not a map"):
        draw_map(vectors, found, tmp_path / name)


def test_a_damaged_model_is_replaced_and_another_programs_is_not(tmp_path):
    def train(folder, **options):
        wordbreed.train_tagger({"ner": STORED / "labelled.txt"}, folder, TINY_TAGGER, **options)

    train(tmp_path / "ours")
    (tmp_path / "ours" / "model.json").write_text("")
    train(tmp_path / "ours", force=True)
    assert wordbreed.load_tagger(tmp_path / "ours").tasks
    (tmp_path / "model.json").write_text('{"format": "layers-model"}')
    with pytest.raises(WordbreedError, match="not Wordbreed's"):
        train(tmp_path, force=True)


@pytest.mark.parametrize(
    ("given", "out"), [("t", "t"), ("t", "t/run"), ("t/**/*.txt", "t/run"), ("t/**/*.txt", "t"), ("t", "run")]
)
def test_output_inside_the_input_resumes(toy_writer, settings, tmp_path, monkeypatch, given, out):
    monkeypatch.chdir(tmp_path)
    Path("t").mkdir()
    toy_writer(Path("t/a.txt"))
    settings |= {"tracking.enabled": given == out}
    first = wordbreed.run(given, out, settings, publish="t/published")
    wordbreed.export(out, "t/copy.txt")
    assert wordbreed.run(given, out, settings, publish="t/published") == first
    later = wordbreed.prepare(given, "later", settings)
    assert later["documents"]["report"]["documents_in"] == 200
    assert {"name": str(tmp_path / "t/copy.txt"), "reason": "written by Wordbreed"} in skipped_files("later")


def test_an_output_folder_that_would_hide_input_is_refused_at_once(toy_writer, settings, tmp_path):
    (tmp_path / "news").mkdir()
    toy_writer(tmp_path / "news" / "a.txt")
    with pytest.raises(SettingsError, match=r"holds a\.txt"):
        wordbreed.run(tmp_path, tmp_path / "news", settings)
    assert open_store(tmp_path).names() == ["news/a.txt"]


def test_a_stage_may_be_linked_to_another_disk(toy_text, settings, tmp_path):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        (tmp_path / "corpus").symlink_to(other)
        assert wordbreed.run(toy_text, tmp_path, settings)["state"] == "finished"
        assert list(Path(other).glob("*/shard-*"))
