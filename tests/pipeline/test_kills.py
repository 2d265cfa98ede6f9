import json
import os
import subprocess
import sys
from pathlib import Path

import wordbreed
from wordbreed.infra.storage.opening import open_store


def results(folder):
    """Every file but the records of the job and its rounds, which hold times."""
    timed = ("run.json", "report.html")
    files = (path for path in folder.rglob("*") if path.is_file() and path.name not in timed)
    files = (path for path in files if ".wordbreed" not in path.parts)
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in files if not path.match("round-*.json")
    }


def test_a_kill_at_every_write_ends_with_the_bytes_of_an_unbroken_run(toy_text, toy_settings, tmp_path):
    script, settings = (
        Path(__file__).with_name("kill_at_every_write.py"),
        toy_settings | {"breeding.rounds": 2},
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    subprocess.run(
        [sys.executable, script, toy_text, json.dumps(settings), tmp_path], check=True, env=environment
    )
    stages = {line.split("/")[0] for line in (tmp_path / "kills.txt").read_text().splitlines()}
    assert stages >= {"documents", "corpus", "training", "export"}
    assert results(tmp_path / "broken") == results(tmp_path / "whole")
    assert open_store(tmp_path / "broken").written() == open_store(tmp_path / "whole").written()
    wordbreed.run(toy_text, tmp_path / "here", settings)
    assert results(tmp_path / "here") == results(tmp_path / "whole")
