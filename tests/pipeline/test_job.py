import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wordbreed
from wordbreed.breeding.history import winners
from wordbreed.infra.errors import BusyError, RunFolderError, Stopped
from wordbreed.infra.running.machine import this_machine
from wordbreed.infra.storage import lock
from wordbreed.infra.storage.opening import open_store


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "wordbreed", *map(str, arguments)], capture_output=True, text=True
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(toy_text, toy_settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    wordbreed.run(toy_text, folder, toy_settings)
    return folder


def test_gensim_loads_the_export_and_countries_are_neighbours(finished):
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load_word2vec_format(finished / "export" / "vectors.txt")
    assert vectors.index_to_key[0] == "."
    assert {word for word, _ in vectors.most_similar("france", topn=3)} < {
        *("spain", "italy", "peru", "chile", "kenya", "ghana", "nepal")
    }


def test_status_and_text(finished, toy_text):
    report = json.loads(command("status", finished, "--json").stdout)
    assert (report["state"], len(report["rounds"])) == ("finished", 3)
    assert report["vectors"] in command("status", finished).stdout
    assert command("text", finished).stdout.split("\n\n")[:-1] == toy_text.read_text().splitlines()
    assert len(command("text", finished, "--tokens").stdout.split()) == report["corpus"]["report"]["tokens"]


def test_the_last_rounds_sample_neighbours_are_those_of_the_export(finished):
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load_word2vec_format(finished / "export" / "vectors.txt")
    rows = json.loads(max(finished.glob("training/*/round-*.json")).read_text())["neighbours"]
    assert rows
    for word, *near in rows:
        ordinary = vectors.most_similar(word, topn=len(near), restrict_vocab=len(vectors) - 2)
        assert near == [each for each, _ in ordinary]


def imported_by(*arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "wordbreed", *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["status", "{}"], ["neighbours", "{}", "france"]])
def test_quick_commands_load_nothing_heavy(finished, arguments):
    modules = imported_by(*(each.format(finished) for each in arguments))
    assert "typer" in modules
    assert not modules & {"torch", "ray", "mlflow"}


def test_the_same_command_again_trains_nothing(finished, toy_text, toy_settings):
    before, vectors = contents(finished / "training"), (finished / "export" / "vectors.txt").stat()
    wordbreed.run(toy_text, finished, toy_settings)
    wordbreed.breed(finished)
    assert contents(finished / "training") == before
    assert (finished / "export" / "vectors.txt").stat().st_mtime_ns == vectors.st_mtime_ns


def test_training_needs_no_word_list_and_follows_later_corpus_settings(toy_text, toy_settings, tmp_path):
    listed, run = tmp_path / "words.txt", tmp_path / "run"
    listed.write_text("otter\nthe\nfrance\n")
    wordbreed.prepare(toy_text, run, toy_settings | {"dictionary.word_list": str(listed)})
    listed.unlink()
    wordbreed.train(run)
    assert wordbreed.load(run).words == ["otter", "the", "france", "UNKNOWN", "PADDING"]
    wordbreed.prepare(toy_text, run, toy_settings | {"dictionary.sizes": [9]}, until="documents", force=True)
    assert wordbreed.train(run)["corpus"]["sizes"] == [11]


def test_text_without_spaces_gets_words_and_so_does_its_continuation(toy_text, toy_settings, tmp_path):
    words = sorted(set(toy_text.read_text().replace(".", "").split()))
    han = {word: chr(0x4E00 + 2 * n) + chr(0x4E01 + 2 * n) for n, word in enumerate(words)} | {".": "。"}
    for name, space in (("segmented", " "), ("plain", "")):
        lines = (space.join(map(han.get, line.split())) for line in toy_text.read_text().splitlines())
        (tmp_path / f"{name}.txt").write_text("\n".join(lines), "utf-8")
        settings = toy_settings | {"dictionary.sizes": [200]}
        status = wordbreed.run(tmp_path / f"{name}.txt", tmp_path / name, settings)
        assert status["corpus"]["report"]["distinct_words"] < 200
    status = wordbreed.prepare(
        tmp_path / "plain.txt", tmp_path / "next", settings, origin=tmp_path / "segmented"
    )
    assert status["corpus"]["report"]["distinct_words"] == len(
        han
    )  # cut into the words that its origin learnt


def test_only_our_own_run_folders_are_passed_over(toy_writer, toy_settings, tmp_path):
    (tmp_path / "crawl").mkdir()
    (tmp_path / "crawl" / "run.json").write_text('{"text": "The notes of another program."}')
    toy_writer(tmp_path / "crawl" / "pages.txt")
    for _ in range(2):
        status = wordbreed.prepare(tmp_path, tmp_path / "run", toy_settings, until="documents")
        assert status["documents"]["report"]["documents_in"] == 201


def test_other_input_or_settings_are_refused_and_change_nothing(
    finished, toy_text, toy_settings, toy_writer, tmp_path
):
    before = contents(finished)
    with pytest.raises(RunFolderError, match="other input"):
        wordbreed.run(toy_writer(tmp_path / "other.txt", seed=1), finished, toy_settings)
    with pytest.raises(RunFolderError, match="trained with seed = 0, not 1"):
        wordbreed.breed(finished, {"seed": 1})
    with pytest.raises(RunFolderError, match=r"trained with dictionary\."):
        wordbreed.prepare(toy_text, finished, {"dictionary.min_count": 2})
    with pytest.raises(RunFolderError, match="wordbreed breed"):
        wordbreed.train(finished)
    with lock.hold(open_store(finished), 1), pytest.raises(BusyError):
        wordbreed.breed(finished)
    assert contents(finished) == before


def test_stage_by_stage_gives_the_same_vectors_and_force_replaces_them(
    finished, toy_text, toy_settings, tmp_path
):
    assert wordbreed.prepare(toy_text, tmp_path, toy_settings, until="documents")["corpus"] is None
    assert wordbreed.prepare(toy_text, tmp_path, toy_settings)["state"] == "prepared"
    vectors = Path(wordbreed.breed(tmp_path)["vectors"])
    assert vectors.read_bytes() == (finished / "export" / "vectors.txt").read_bytes()
    wordbreed.train(tmp_path, {"model.dimensions": 5, "dictionary.sizes": [30]}, force=True)
    assert vectors.read_text().startswith("32 5\n")
    assert [len(list((tmp_path / stage).iterdir())) for stage in ("corpus", "training")] == [1, 1]


def test_force_trains_again_with_unchanged_settings(toy_text, toy_settings, tmp_path):
    first = wordbreed.run(toy_text, tmp_path, toy_settings)
    second = wordbreed.breed(tmp_path, force=True)
    assert second["rounds"][0]["started"] > first["rounds"][-1]["finished"]
    assert wordbreed.breed(tmp_path)["rounds"] == second["rounds"]


@pytest.mark.parametrize(
    ("text", "extra", "code", "message"),
    [
        (None, [], 3, "input.txt"),
        ("", [], 3, "empty"),
        ("Three small words.", [], 3, "too little text"),
        ("Text.", ["--set", "model.window=4"], 2, "model.window"),
        ("Text.", ["--preset", "best"], 2, "paper"),
        ("Text.", ["--config", "absent.toml"], 2, "absent.toml"),
        ("Text.", ["--from", "absent"], 4, "not a run folder"),
    ],
)
def test_bad_input_gets_one_paragraph(tmp_path, text, extra, code, message):
    if text is not None:
        (tmp_path / "input.txt").write_text(text)
    result = command(
        "run", tmp_path / "input.txt", "--out", tmp_path / "run", "--set", "tracking.enabled=false", *extra
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (code, "", 1)
    assert message in result.stderr
    assert (tmp_path / "run").exists() == (message == "too little text")


def test_a_word_at_the_end_of_one_huge_line_is_trained(toy_settings, tmp_path):
    words = np.random.default_rng(0).choice(["a b c d", "e f g h", "i j k l", "m n o p"], 250_000)
    (tmp_path / "line.txt").write_text(" ".join(words) + " zebra")
    wordbreed.prepare(tmp_path / "line.txt", tmp_path / "run", {**toy_settings, "train.windows": 600_000})
    wordbreed.train(tmp_path / "run")
    assert np.linalg.norm(wordbreed.load(tmp_path / "run")["zebra"]) > 0.1


@pytest.mark.parametrize(
    "settings", [{"dictionary.unit": "pieces", "dictionary.sizes": [50, 90]}, {"train.threads": 2}]
)
def test_other_recipes_learn(toy_text, toy_settings, tmp_path, settings):
    if settings.get("train.threads", 1) > this_machine().cpus:
        pytest.skip("needs two cores")
    wordbreed.prepare(toy_text, tmp_path, toy_settings | settings | {"train.windows": 400_000})
    assert wordbreed.train(tmp_path)["rounds"][-1]["candidates"][0]["loss"] < 0.4


def test_a_very_short_run_gets_past_the_linear_plateau(toy_text, toy_settings, tmp_path):
    pieces = {"dictionary.unit": "pieces", "dictionary.sizes": [50, 90]}
    wordbreed.prepare(toy_text, tmp_path, toy_settings | pieces)
    assert wordbreed.train(tmp_path)["rounds"][-1]["candidates"][0]["loss"] < 0.4


def test_the_paper_preset_learns(toy_text, tmp_path):
    wordbreed.prepare(toy_text, tmp_path, {"workers": 1, "tracking.enabled": False}, preset="paper")
    assert wordbreed.train(tmp_path, {"train.windows": 200_000})["rounds"][-1]["candidates"][0]["loss"] < 0.4


def test_a_time_limit_saves_inside_a_round_and_the_rest_is_the_same(toy_text, toy_settings, tmp_path):
    settings = toy_settings | {"train.windows": 6_000_000, "breeding.rounds": 1}
    for name in ("whole", "broken"):
        wordbreed.prepare(toy_text, tmp_path / name, settings)
    whole = wordbreed.train(tmp_path / "whole")
    [variant] = whole["rounds"][0]["candidates"]
    with pytest.raises(Stopped, match="time limit"):
        wordbreed.train(
            tmp_path / "broken", {"cluster.checkpoint_seconds": 0.05}, time_limit=variant["seconds"] / 4
        )
    assert wordbreed.status(tmp_path / "broken")["state"] == "stopped"
    assert list((tmp_path / "broken").rglob("*.checkpoint.json"))
    broken = wordbreed.train(tmp_path / "broken")
    assert Path(broken["vectors"]).read_bytes() == Path(whole["vectors"]).read_bytes()
    assert broken["rounds"][0]["candidates"][0]["curve"] == variant["curve"]


def test_json_logs(toy_text, toy_settings, tmp_path):
    wordbreed.prepare(toy_text, tmp_path, toy_settings)
    lines = [
        json.loads(line) for line in command("train", tmp_path, "--log-format", "json").stderr.splitlines()
    ]
    assert [line["round"] for line in lines if line["event"] == "round"] == [1, 2, 3]
    assert json.loads(command("breed", tmp_path, "--log-format", "json").stderr)["exit_code"] == 4


def test_a_dry_run_writes_nothing(finished, toy_text, toy_settings, tmp_path):
    estimate = wordbreed.run(toy_text, tmp_path / "run", toy_settings, dry_run=True)
    assert estimate["tokens"] == pytest.approx(
        wordbreed.status(finished)["corpus"]["report"]["tokens"], rel=0.5
    )
    assert estimate["seconds"] > 0
    assert not (tmp_path / "run").exists()


def test_the_settings_found_are_printed_for_a_config_and_start_a_continued_run(
    toy_text, toy_settings, tmp_path
):
    settings = {key: value for key, value in toy_settings.items() if key != "train.batch"}
    first = wordbreed.run(toy_text, tmp_path / "first", settings | {"train.vector_rate": 0.05})
    genes = winners(first["rounds"][-1])[0]["genes"]
    assert genes["vector_rate"] > 0.05
    printed = command("status", tmp_path / "first").stdout.split("reads them:\n")[1].split("Vectors:")[0]
    (tmp_path / "found.toml").write_text(printed)
    rest = {key: value for key, value in settings.items() if key not in first["found"]}
    for name, start in (("config", tmp_path / "found.toml"), ("origin", tmp_path / "first")):
        again = wordbreed.run(toy_text, tmp_path / name, rest | {"breeding.rounds": 1}, **{name: start})
        assert again["rounds"][0]["candidates"][0]["genes"] == genes
