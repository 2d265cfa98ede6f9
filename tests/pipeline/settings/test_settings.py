from pathlib import Path

import pytest

from wordbreed.infra.errors import SettingsError
from wordbreed.infra.records import fingerprint
from wordbreed.pipeline.settings.presets import PRESETS
from wordbreed.pipeline.settings.schema import Settings, decode
from wordbreed.pipeline.settings.table import settings_table
from wordbreed.tagging.settings import TaggerSettings


def test_later_layers_win_and_a_windows_file_reads_the_same(tmp_path):
    text = "seed = 4\n[model]\nhidden = 30\nwindow = 9\n[breeding.space]\nhidden = [20, 40]\n"
    (tmp_path / "a.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    settings = decode(["model.window=3"], tmp_path / "a.toml", "paper", {"seed": 1, "workers": 2})
    assert (settings.seed, settings.workers, settings.model.window, settings.model.hidden) == (4, 2, 3, 30)
    assert (settings.train.negatives, settings.breeding.space) == (1, {"hidden": (20, 40)})


@pytest.mark.parametrize(
    ("assignment", "value"),
    [
        ("dictionary.sizes=[10, 20]", [10, 20]),
        ("dictionary.sizes=10,20", [10, 20]),
        ("dictionary.sizes=10", [10]),
        ("train.windows=20e6", 20_000_000),
        ("train.windows = 1_000", 1000),
        ("train.device=cpu", "cpu"),
        ("tracking.enabled=False", False),
        ("breeding.watch=paris,rome", ["paris", "rome"]),
        ("extract.tokenised=a.txt", ["a.txt"]),
        ("extract.weights.news.tar.gz=2", {"news.tar.gz": 2}),
        ("tracking.uri=http://me:secret@127.0.0.1:5000", "http://127.0.0.1:5000"),
    ],
)
def test_values_as_people_type_them(assignment, value):
    key = ".".join(assignment.partition("=")[0].strip().split(".")[:2])
    assert decode([assignment]).to_record()[key] == value


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("model.windw=5", "Did you mean model.window"),
        ("window=5", "Did you mean model.window"),
        ("model.window=4", "model.window = 4 .* odd"),
        ("model.window=wide", "model.window = 'wide' .* integer"),
        ("train.vector_rate=nan", "train.vector_rate"),
        ("train.batch=100", "train.batch"),
        ("breeding.winners=9", "breeding.winners"),
        ("breeding.space.noise_power=[0.1, 1]", "can be bred"),
        ("breeding.space.window=[9, 11]", "starting value"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(assignment, message):
    with pytest.raises(SettingsError, match=message):
        decode([assignment])


@pytest.mark.parametrize("preset", PRESETS)
def test_saved_settings_decode_to_themselves(preset):
    settings = decode(["extract.weights.a.txt=2"], preset=preset)
    assert fingerprint(decode(saved=settings.to_record())) == fingerprint(settings)


def test_the_docs_list_every_setting():
    table = settings_table()
    assert all(f"`{key}`" in table for key in Settings().to_record())
    assert table in (Path(__file__).parents[3] / "docs" / "settings.md").read_text()
    assert settings_table(TaggerSettings()) in (Path(__file__).parents[3] / "docs" / "taggers.md").read_text()
