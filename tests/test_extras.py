"""A plain install, made by hiding the extras' modules from a process."""

import subprocess
import sys
from pathlib import Path

import pytest

from wordbreed.infra.errors import EXTRAS

STORED = Path(__file__).with_name("stored")
PLAIN = f"""
import sys
sys.modules.update(dict.fromkeys({list(EXTRAS)}))
from wordbreed.pipeline.cli import main
main()"""


def without_extras(folder, *arguments):
    command = [sys.executable, "-c", PLAIN, *map(str, arguments)]
    return subprocess.run(command, input="Ada sails.", capture_output=True, text=True, cwd=folder)


@pytest.mark.parametrize(
    ("extra", "arguments"),
    [
        ("plot", ["neighbours", STORED / "0.1.0/run", "ferry", "--plot", "map.png"]),
        ("arabic", ["arabic", "train", "--train", STORED / "arabic.txt", "--out", "model"]),
        ("arabic", ["tag", STORED / "taggers-1/arabic-analyser"]),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(tmp_path, extra, arguments):
    result = without_extras(tmp_path, *arguments)
    assert result.returncode == 2 and "Traceback" not in result.stderr
    assert f'pip install ".[{extra}]"' in result.stderr


def test_other_taggers_need_none(tmp_path):
    assert without_extras(tmp_path, "tag", STORED / "taggers-1/ner").stdout.startswith("Ada")
