import json

import pytest
from typer.testing import CliRunner

import wordbreed
from wordbreed.infra.errors import SettingsError
from wordbreed.pipeline.cli import app


def test_eval_scores_the_taggers_own_tags(toy_model, toy_files, tmp_path):
    def evaluate(*arguments):
        return CliRunner().invoke(app, ["tagger", "eval", *map(str, arguments)], catch_exceptions=False)

    right = json.loads(evaluate(toy_model("ner"), toy_files / "test", "--json").stdout)
    assert right["score"] > 90
    (tmp_path / "renamed").write_text((toy_files / "test").read_text().replace("-PER", "-WHO"))
    renamed = evaluate(toy_model("ner"), tmp_path / "renamed")
    assert "WHO: precision:   0.00%" in renamed.stdout
    assert "mostly not the file's" in renamed.stderr
    assert "Overall" in evaluate(toy_model("srl"), toy_files / "roles-test").stdout
    assert wordbreed.evaluate_tagger(toy_model("srl"), toy_files / "roles-test", "predicate")["score"] > 80
    with pytest.raises(SettingsError, match="This model tags ner"):
        wordbreed.evaluate_tagger(toy_model("ner"), toy_files / "test", "pos")
