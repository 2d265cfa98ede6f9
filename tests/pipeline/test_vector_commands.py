import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import wordbreed
from wordbreed.infra.tracking.client import import_mlflow
from wordbreed.pipeline.cli import app

ODD = "$<b>&\\x$"


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text(f"cat 1 0 0\ndog 0.8 0.6 0\ncar 0 0 1\n{ODD} 0.6 0 0.8\n")
    return path


def invoke(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def in_a_process(*arguments, then=""):
    script = f"import atexit, sys\natexit.register(lambda: {then or None})\n"
    script += "from wordbreed.pipeline.cli import main\nmain()"
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


def test_neighbours_as_text_and_json(vectors):
    assert invoke("neighbours", vectors, "Cat", "-n", 1).stdout.split() == ["Cat", "0.800", "dog"]
    result = invoke("neighbours", vectors, "cat", "cats", "--json")
    assert [near["word"] for near in json.loads(result.stdout)["cat"]] == ["dog", ODD, "car"]
    assert "'cats' is not in the dictionary" in result.stderr


def test_a_map_keeps_words_as_text(vectors, tmp_path):
    invoke("neighbours", vectors, "cat", "car", "--plot", tmp_path / "map.svg")
    labels = ElementTree.parse(tmp_path / "map.svg").iter("{http://www.w3.org/2000/svg}text")
    assert sorted(label.text for label in labels) == sorted(["cat", "dog", "car", ODD])


def test_look_up_loads_nothing_heavy(vectors, tmp_path):
    invoke("export", vectors, "--to", tmp_path / "v.safetensors")
    heavy = "print(sorted({'torch', 'ray', 'mlflow', 'numba', 'pandas', 'matplotlib'} & set(sys.modules)))"
    for path in (vectors, tmp_path / "v.safetensors"):
        output = in_a_process("neighbours", path, "cat", then=heavy).stdout
        assert "dog" in output and output.splitlines()[-1] == "[]"


def test_export_passes_its_options_on(vectors, tmp_path):
    invoke("export", vectors, "--format", "senna", "--to", tmp_path / "senna", "--std", 2)
    assert (tmp_path / "senna/words.lst").exists()
    assert wordbreed.load(tmp_path / "senna")["cat"][0] == pytest.approx(
        2 / wordbreed.load(vectors).table.std()
    )


def test_a_bad_file_is_one_short_error(vectors):
    vectors.write_text("cat 1 0\ndog 1\n")
    result = in_a_process("neighbours", vectors, "cat")
    assert result.returncode == 3 and not result.stdout
    assert "line 2" in result.stderr and result.stderr.count("\n") == 1


@pytest.fixture
def pairs(tmp_path):
    path = tmp_path / "my pairs (1).tsv"
    path.write_text("cat\tdog\t9\ncat\tcar\t1\ncat\tcats\t8\n")
    return path


def test_evaluate_puts_files_side_by_side(vectors, pairs, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("cat 1 0\ndog 0 1\ncar 1 0.1\n")
    table = invoke("evaluate", vectors, other, "--similarity", pairs, "--text", pairs).stdout.splitlines()
    assert table[0].split() == [str(vectors), str(other)]
    assert "known pairs" in table[2] and table[2].split()[-2:] == ["100.0", "-100.0"]


def test_evaluate_defaults_to_gensims_sets(vectors):
    [result] = json.loads(invoke("evaluate", vectors, "--json").stdout)
    assert result["similarity"]["wordsim353"]["pairs"] == 353
    assert result["analogies"]["questions-words"]["questions"] == 19544


def test_evaluate_logs_to_mlflow(vectors, pairs, tmp_path):
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    invoke("evaluate", vectors, "--similarity", pairs, "--mlflow", uri)
    client = import_mlflow().MlflowClient(uri)
    [logged] = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    assert logged.data.params["words"] == "4"
    assert logged.data.metrics["similarity/my_pairs__1_/spearman"] == pytest.approx(1)
