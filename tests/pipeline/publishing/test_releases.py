"""Listing, rolling back, pinning and forcing versions, and who is told."""

import json
import shutil
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest
from faulty_servers import webhook
from typer.testing import CliRunner

import wordbreed
from wordbreed.infra import outages
from wordbreed.infra.errors import GateError, InputError, RunFolderError, SettingsError
from wordbreed.infra.storage.disk import DiskStore
from wordbreed.pipeline.cli import app
from wordbreed.pipeline.run_folder.periods import with_dates
from wordbreed.pipeline.run_folder.status import summary

STORED = Path(__file__).parents[2] / "stored"
ANIMALS = ["dodo", "quokka", "tapir", "okapi", "gecko", "lemur"]


class Team:
    """Each month's text is longer than the last, and has an animal of its own."""

    def __init__(self, root, writer, settings):
        self.root, self.writer, self.published = root, writer, root / "vectors"
        self.settings = settings | {"breeding.rounds": 1, "breeding.variants": 1}

    def month(self, number, settings=None, documents=None, **options):
        text = self.root / f"2027-{number:02}.txt"
        self.writer(text, documents or 100 + 10 * number, extra=[ANIMALS[number - 1]])
        options |= {"period": "month", "day": date(2027, number, 5), "publish": self.published}
        return wordbreed.run(
            self.root / "{period}.txt", self.root / "runs", self.settings | (settings or {}), **options
        )

    def animals(self):
        return [word for word in ANIMALS if word in wordbreed.load(self.published).words]

    def states(self):
        return {
            each["run"][-2:]: " ".join(key for key in ("current", "pinned", "withdrawn") if each[key])
            for each in wordbreed.versions(self.published)
        }


@pytest.fixture
def team(tmp_path, toy_writer, toy_settings):
    return Team(tmp_path, toy_writer, toy_settings)


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_a_rollback_stands_and_the_next_month_continues_from_it(team):
    first, second = (team.month(number)["release"]["id"] for number in (1, 2))
    assert "current" in command("publish", first[:6], team.published)
    assert (team.states(), team.animals()) == ({"02": "withdrawn", "01": "current"}, ["dodo"])
    assert team.month(2)["outcome"] == "withdrawn" and team.animals() == ["dodo"]  # a retry changes nothing
    team.month(3, {"publish.keep": 2})
    assert (team.states(), team.animals()) == ({"03": "current", "01": ""}, ["dodo", "tapir"])
    assert team.month(2)["outcome"] == "withdrawn" and not (team.published / "versions" / second).exists()
    wordbreed.publish(team.root / "runs" / "2027-01", team.published)
    assert team.animals() == ["dodo"]
    wordbreed.publish("2027-03", team.published)
    assert team.states() == {"03": "current", "01": ""}


def test_a_run_that_continues_a_withdrawn_version_is_refused_until_it_trains_again(team):
    team.month(1)
    team.month(2)
    options = {"period": "month", "day": date(2027, 3, 1), "origin": team.published}
    text = team.writer(team.root / "2027-03.txt", 130, extra=["tapir"])
    wordbreed.run(text, team.root / "runs", team.settings, **options)
    wordbreed.publish("2027-01", team.published)
    with pytest.raises(GateError, match="was rolled back"):
        team.month(3)
    team.month(3, force=True)
    assert team.animals() == ["dodo", "tapir"]


def test_a_pinned_version_outlives_pruning_and_can_be_continued(team):
    first = team.month(1)["release"]
    command("versions", team.published, "--pin", "2027-01")
    for number in (2, 3):
        team.month(number, {"publish.keep": 1})
    assert team.states() == {"03": "current", "01": "pinned"}
    wordbreed.prepare(
        team.root / "2027-03.txt", team.root / "by-address", team.settings, origin=first["folder"]
    )
    wordbreed.train(team.root / "by-address")
    assert {"dodo", "tapir"} == set(ANIMALS) & set(wordbreed.load(team.root / "by-address").words)
    wordbreed.pin(team.published, first["id"], False)
    for _ in range(2):  # the second time, that version has been pruned
        team.month(4, {"publish.keep": 1, "train.windows": 300_000}, origin=first["id"][:8])
    assert (team.states(), team.animals()) == ({"04": "current"}, ["dodo", "okapi"])
    with pytest.raises(RunFolderError, match="neither a run folder nor a version"):
        wordbreed.publish(first["id"], team.published)


def test_force_publishes_past_the_gate_and_the_listing_says_so(team):
    team.month(1)
    wordbreed.run(team.writer(team.root / "less.txt", 60), team.root / "less", team.settings)
    with pytest.raises(GateError, match="shrunk"):
        wordbreed.publish(team.root / "less", team.published)
    assert "refused by the gate" in summary(wordbreed.status(team.root / "less"))
    version = wordbreed.publish(team.root / "less", team.published, force=True)
    assert [each["passed"] for each in version["gate"] if each["check"] == "size"] == [False]
    assert "by force" in summary(wordbreed.status(team.root / "less"))
    listed = command("versions", team.published)
    assert listed == command("status", team.published)
    row = listed.splitlines()[1].split()
    assert (row[:2], row[-2:]) == ([version["id"], "less"], ["forced", "current"])
    assert f"{version['loss']:.4f}" in row and "size: FAILED (the corpus has shrunk" in listed
    assert json.loads(command("versions", team.published, "--json"))[0] == version


def test_a_month_may_be_only_new_text_or_start_cold(team):
    team.month(1)
    with pytest.raises(GateError, match=r"publish\.cumulative = false"):
        team.month(2, documents=60)
    team.month(2, {"publish.cumulative": False}, documents=60)
    assert team.animals() == ["dodo", "quokka"]
    cased = {"text.keep_case": True, "train.windows": 400_000}
    with pytest.raises(SettingsError, match="--cold"):
        team.month(3, cased)
    assert wordbreed.status(team.root / "runs" / "2027-03")["outcome"] == "failed"
    assert team.month(3, cased, cold=True)["origin"] is None
    assert team.animals() == ["tapir"] and "The" in wordbreed.load(team.published).words
    with pytest.raises(RunFolderError, match="did not start cold"):
        team.month(2, documents=60, cold=True)


def test_an_input_names_its_period():
    given = "{period}/{previous}/{period:%Y%m%d}/{previous:%d}/{other}"
    assert with_dates(given, "month", date(2027, 1, 5)) == "2027-01/2026-12/20270101/01/{other}"
    assert with_dates(given, "week", date(2027, 1, 6)) == "2027-W01/2026-W53/20270104/28/{other}"


def test_a_version_of_the_first_release_is_listed_and_restored_but_a_damaged_one_is_not(tmp_path, toy_text):
    published = shutil.copytree(STORED / "0.1.0" / "published", tmp_path / "published")
    [old] = wordbreed.versions(published)
    assert (old["run"], old["tokens"], old["published"]) == ("/runs/ferry", 671, None)
    both = [STORED / "text.txt", toy_text]
    wordbreed.run(both, tmp_path / "run", config=STORED / "settings.toml", origin=published)
    new = wordbreed.publish(tmp_path / "run", published, force=True)  # either tiny network may be the better
    wordbreed.publish(old["folder"], published)
    before = json.loads((STORED / "0.1.0" / "published" / "latest.json").read_text())
    after = json.loads((published / "latest.json").read_text())
    assert [after[key] for key in ("folder", "network")] == [before[key] for key in ("folder", "network")]
    Path(new["folder"], "vectors.txt").write_text("cut")
    with pytest.raises(RunFolderError, match="damaged"):
        wordbreed.publish(new["id"], published)
    Path(new["folder"], "version.json").write_text("cut")
    assert "damaged" in command("versions", published) and "otter" not in wordbreed.load(published).words


def test_a_webhook_is_told_each_outcome_and_its_address_stays_secret(team, monkeypatch, capsys):
    monkeypatch.setattr(outages, "FIRST_PAUSE", 0.001)
    with webhook(monkeypatch) as listener:
        listener.statuses = [503]
        release = team.month(1)["release"]
        with pytest.raises(GateError):
            team.month(2, documents=60)
        with pytest.raises(InputError):
            team.month(3, documents=1)
        listener.statuses = [404]
        assert team.month(1)["outcome"] == "published"
    assert [(each["outcome"], each["stage"], each["exit_code"]) for each in listener.told] == [
        ("published", "", 0),
        ("refused", "gate", 6),
        ("failed", "corpus", 3),
    ]
    assert release["folder"] in listener.told[0]["text"] and "shrunk" in listener.told[1]["message"]
    said = capsys.readouterr().err
    assert "The webhook was not told" in said and "s3cret" not in said
    assert not [path for path in team.root.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


def test_publishing_may_be_cut_short_at_any_write(team, monkeypatch):
    class Killed(BaseException):
        pass

    def dying(real):
        def write(store, *given, **named):
            real(store, *given, **named)
            if store.root == team.published and repr(given[-1]) not in done:
                done.add(repr(given[-1]))
                raise Killed

        return write

    team.month(1)
    done = set()
    for name in ("_move_in", "_remove"):
        monkeypatch.setattr(DiskStore, name, dying(getattr(DiskStore, name)))
    while True:
        with suppress(Killed):
            team.month(2, {"publish.keep": 1})
            break
        assert team.animals() in (["dodo"], ["dodo", "quokka"])
    assert len(done) > 8 and team.states() == {"02": "current"}
    store = DiskStore(team.published)
    assert len({name.split("/")[1] for name in store.names("versions") + store.written("versions")}) == 1
