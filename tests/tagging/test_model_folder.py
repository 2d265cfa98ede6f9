import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wordbreed
from wordbreed.infra.errors import InputError, SettingsError


def test_a_model_is_replaced_only_on_request_and_a_seed_repeats(toy_files, tiny, tmp_path):
    def train(seed, **options):
        wordbreed.train_tagger(
            {"pos": toy_files / "test"}, tmp_path, tiny | {"epochs": 1, "seed": seed}, **options
        )
        return {path.name for path in tmp_path.iterdir()}

    (tmp_path / "notes.txt").write_text("mine")
    first = train(0)
    with pytest.raises(SettingsError, match="--force"):
        train(1)
    second = train(1, force=True)
    assert first != second and len(first) == len(second) and "notes.txt" in second
    assert train(0, force=True) == first


def test_a_damaged_or_later_model_is_refused(toy_model, tmp_path):
    model = shutil.copytree(toy_model("pos"), tmp_path / "pos")
    next(model.glob("*.onnx")).write_bytes(b"cut")
    with pytest.raises(InputError, match=r"onnx is missing or damaged"):
        wordbreed.load_tagger(model)
    (model / "model.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(InputError, match="later release"):
        wordbreed.load_tagger(model)
    with pytest.raises(InputError, match="no model at"):
        wordbreed.load_tagger(tmp_path)


def test_tagging_loads_nothing_heavy_and_leaves_no_telemetry(toy_model, tmp_path):
    program = (
        "import sys, wordbreed; list(wordbreed.tag(sys.argv[1], 'Bob saw Ann.'));"
        "print(*{'torch', 'numba', 'pyarrow', 'pydantic', 'onnxruntime'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, toy_model("srl")],
        env={"HOME": str(tmp_path), "PYTHONPATH": str(Path(wordbreed.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "onnxruntime\n", done.stderr
    assert not list(tmp_path.iterdir())
