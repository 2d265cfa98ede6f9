from typer.testing import CliRunner

from wordbreed.pipeline.cli import app


def test_a_mined_gazetteer_has_the_names_seen_more_than_once(toy_model):
    text = "Carla Diaz saw the dog in Oslo.\nCarla Diaz sold the boat in Oslo. Bob liked the cat.\n"
    result = CliRunner().invoke(app, ["tagger", "gazetteer", str(toy_model("ner"))], input=text)
    assert result.stdout == "PER carla diaz\nLOC oslo\n"
