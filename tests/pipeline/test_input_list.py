"""A retry reads the files that the run began with."""

import pytest
from faulty_servers import Quiet, serving

import wordbreed
from wordbreed.infra.errors import InputError, RunFolderError, Stopped
from wordbreed.pipeline import stages


@pytest.fixture
def text(toy_writer, tmp_path):
    (tmp_path / "text").mkdir()
    toy_writer(tmp_path / "text" / "a.txt", 100)
    return tmp_path / "text"


def read(text, settings, **options):
    return wordbreed.prepare(text, "run", settings, **options)["documents"]["report"]["documents_in"]


def interrupt(stage, text, settings):
    def stop(*given):
        raise Stopped

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(stages.Stages, stage, stop)
        read(text, settings)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("stage", ["documents", "corpus", "finish"])
def test_a_late_file_is_left_out_until_force(text, toy_writer, toy_settings, stage, capsys):
    interrupt(stage, text, toy_settings)
    toy_writer(text / "late.txt", 50, seed=1)
    assert read(text, toy_settings) == read(text, toy_settings) == 100
    assert "late.txt" in capsys.readouterr().err
    assert read(text, toy_settings, force=True) == read(text, toy_settings) == 150


def test_a_changed_file_is_read_anew_only_if_it_was_still_to_be_read(text, toy_writer, toy_settings):
    interrupt("documents", text, toy_settings)
    toy_writer(text / "a.txt", 110)
    interrupt("corpus", text, toy_settings)
    toy_writer(text / "a.txt", 120)
    assert read(text, toy_settings) == 110
    with pytest.raises(RunFolderError, match="files have changed"):  # this is no retry: the run had ended
        read(text, toy_settings)


def test_input_that_was_the_reason_for_a_failure_may_be_added_to(text, toy_writer, toy_settings):
    (text / "a.txt").write_text("Too short.")
    with pytest.raises(InputError, match="too little"):
        read(text, toy_settings)
    toy_writer(text / "late.txt", 100)
    assert read(text, toy_settings) == 101


def test_a_withdrawn_dump_does_not_stop_a_run_that_has_read_it(text, toy_settings):
    class Dumps(Quiet):
        def do_GET(self):
            self.answer(*self.server.reply)

    with serving(Dumps, reply=(200, (text / "a.txt").read_bytes())) as server:
        interrupt("corpus", f"{server.url}/a.txt", toy_settings)
        server.reply = (404,)
        assert read(f"{server.url}/a.txt", toy_settings) == read(f"{server.url}/a.txt", toy_settings) == 100
