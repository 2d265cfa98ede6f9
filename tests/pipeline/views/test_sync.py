import itertools
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

import wordbreed
from wordbreed.infra import activity
from wordbreed.infra.settings import TrackingSettings
from wordbreed.infra.storage import lock
from wordbreed.infra.tracking.client import Tracker, TrackingError, import_mlflow, log_evaluation
from wordbreed.infra.tracking.database import uri_of
from wordbreed.pipeline.run_folder.progress import read_progress, write_progress
from wordbreed.pipeline.views.dashboard import catch_up
from wordbreed.pipeline.views.sync import sync

EMBEDDED = TrackingSettings()


class Killed(BaseException):
    pass


def kill_after(monkeypatch, writes):
    """MLflow takes so many writes, and then the sync dies."""
    counter = itertools.count(1)

    def dying(method):
        def write(*arguments, **named):
            result = method(*arguments, **named)
            if next(counter) == writes:
                raise Killed
            return result

        return write

    for name in ("create", "log", "set_status"):
        monkeypatch.setattr(Tracker, name, dying(getattr(Tracker, name)))


def test_a_child_has_its_settings_parent_curve_speed_and_fate(recorded, tracked):
    run = recorded()
    sync(run.store, EMBEDDED)
    sync(run.store, EMBEDDED)
    found = tracked(run.database)
    found.assert_complete(run.rounds)
    children = {child.data.params["name"]: child for child in found.children}
    [parent] = found.parents
    assert {child.data.tags["mlflow.parentRunId"] for child in found.children} == {parent.info.run_id}
    assert {name for name, child in children.items() if child.data.metrics["won"]} == {
        finished["winners"][0] for finished in run.rounds
    }
    child, record = children["2.1"].data, run.rounds[1]["candidates"][1]
    assert child.params["parent"] == run.rounds[0]["winners"][0]
    assert {name: float(child.params[name]) for name in record["genes"]} == record["genes"]
    assert (child.metrics["validation_loss"], child.metrics["windows_per_second"]) == (record["loss"], 500)
    assert children["2.merged"].data.params["merged_from"] == "2.0 2.1"
    assert children["3.2"].info.status == "FAILED"
    assert (parent.data.params["train.negatives"], parent.data.params["train.windows"]) == ("16", "3000")
    artifacts = {each.path for each in found.client.list_artifacts(parent.info.run_id)}
    assert artifacts == {"report.html", "family-tree.svg", "loss.svg", "hyperparameters.svg"}


def test_each_point_arrives_once_wherever_the_sync_is_killed(recorded, tracked, tmp_path):
    for writes in itertools.count(1):
        run = recorded(tmp_path / str(writes), variants=1, rounds=2)
        with pytest.MonkeyPatch.context() as patch:
            kill_after(patch, writes)
            try:
                sync(run.store, EMBEDDED)
                break
            except Killed:
                pass
        sync(run.store, EMBEDDED)
        tracked(run.database).assert_complete(run.rounds)
    assert writes > 12


def test_syncs_at_the_same_time_take_turns(recorded, tracked):
    run = recorded(fresh=True)
    threads = [threading.Thread(target=sync, args=(run.store, EMBEDDED)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    tracked(run.database).assert_complete(run.rounds)


def test_the_run_that_shows_the_preparation_goes_on_to_show_the_training(recorded, tracked, monkeypatch):
    run = recorded(played=0)
    training, run.manifest.training = run.manifest.training, None
    run.end("running")
    monkeypatch.setattr(
        activity, "current", activity.Activity("documents", "Reading `a`", 0.25, 600, "2 cores")
    )
    write_progress(run.store)
    with lock.hold(run.store, 1):
        sync(run.store, EMBEDDED)
    [preparing] = tracked(run.database).parents
    assert preparing.data.tags["activity"] == "Reading the text: reading `a`, 25% done, 10 min left"
    assert "`Reading the text: reading 'a', 25% done" in preparing.data.tags["mlflow.note.content"]
    assert (preparing.info.status, preparing.data.tags["hardware"]) == ("RUNNING", "2 cores")
    for _ in range(2):  # its job has been killed, and it grows no older
        sync(run.store, EMBEDDED)
        [killed] = tracked(run.database).parents
        assert killed.info.end_time == round(1000 * read_progress(run.store)["updated"])
    assert (killed.data.tags["outcome"], "activity" in killed.data.tags) == ("killed", False)
    run.manifest.training = training
    run.play()
    run.end("finished")
    sync(run.store, EMBEDDED)
    found = tracked(run.database)
    found.assert_complete(run.rounds)
    assert found.parents[0].info.run_id == preparing.info.run_id


@pytest.mark.parametrize("deleted", ["parent", "every run", "experiment", "tags", "child"])
def test_whatever_is_deleted_in_the_ui_nothing_is_doubled(recorded, tracked, deleted):
    run = recorded(variants=1, played=1)
    sync(run.store, EMBEDDED)
    found = tracked(run.database)
    [parent], client = found.parents, found.client
    runs = {"parent": [parent], "every run": [parent, *found.children], "child": found.children}
    for each in runs.get(deleted, []):
        client.delete_run(each.info.run_id)
    if deleted == "experiment":
        client.delete_experiment(parent.info.experiment_id)
    for key in parent.data.tags if deleted == "tags" else ():
        if not key.startswith("mlflow."):  # which the UI hides
            client.delete_tag(parent.info.run_id, key)
    run.play()
    run.end("finished")
    sync(run.store, EMBEDDED)
    found = tracked(run.database)
    if deleted == "child":
        assert [each.info.run_name for each in found.children] == ["round 2, variant 0"]
    else:
        found.assert_complete(run.rounds)
    assert found.parents[0].info.run_id == parent.info.run_id


@pytest.mark.parametrize("written_by", ["an earlier MLflow", "a later MLflow"])
def test_a_store_of_another_mlflow_is_upgraded_or_rebuilt(recorded, tracked, tmp_path, written_by):
    run = recorded(variants=1, rounds=1)
    sync(run.store, EMBEDDED)
    client = tracked(run.database).client
    client.create_run(client.create_experiment("the user's own"))
    moved = Path(shutil.copytree(run.store.root, tmp_path / "later"))  # which MLflow has not got open
    if written_by == "an earlier MLflow":
        from alembic import command
        from mlflow.store.db.utils import _get_alembic_config

        command.downgrade(_get_alembic_config(uri_of(moved / "mlflow.db")), "-1")
    else:
        with closing(sqlite3.connect(moved / "mlflow.db")) as database, database:
            database.execute("UPDATE alembic_version SET version_num = 'ffffffffffff'")
    catch_up(moved)
    found = tracked(moved / "mlflow.db")
    found.assert_complete(run.rounds)
    upgraded = found.client.get_experiment_by_name("the user's own") is not None
    assert (upgraded, len(list(moved.glob("kept-*")))) == (
        (True, 0) if "earlier" in written_by else (False, 1)
    )


def test_the_status_follows_the_job(recorded, tracked):
    run = recorded(played=1)

    def status():
        sync(run.store, EMBEDDED)
        return tracked(run.database).statuses

    with lock.hold(run.store, 1):
        assert status() == ["RUNNING"]
    assert status() == ["KILLED"]  # the manifest says running, but no job has the lock
    run.end("failed", "The disk is full.")
    assert status() == ["FAILED"]
    assert tracked(run.database).parents[0].data.tags["message"] == "The disk is full."
    run.end("running")
    with lock.hold(run.store, 1):
        assert status() == ["RUNNING"]
    run.end("stopped")
    assert status() == ["KILLED"]
    run.play()
    run.play()
    run.end("finished")
    assert status() == ["FINISHED"]
    tracked(run.database).assert_complete(run.rounds)


def test_a_replaced_training_is_not_left_running(recorded, tracked):
    old = recorded(played=1)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed), lock.hold(old.store, 1):
        kill_after(patch, 4)
        sync(old.store, EMBEDDED)
    assert sorted(tracked(old.database).running) == ["round 1, variant 0", "run"]
    new = recorded(fingerprint="f2")
    sync(new.store, EMBEDDED)
    found = tracked(new.database)
    assert (found.statuses, found.running) == (["FINISHED", "KILLED"], [])


def test_a_sync_cut_short_still_sets_the_status(recorded, tracked):
    run = recorded(played=2)
    run.end("stopped")
    answers = iter([True, False])
    assert not sync(run.store, EMBEDDED, go_on=lambda: next(answers)).complete
    tracked(run.database).assert_complete(run.rounds[:1], "KILLED")


def test_a_moved_folder_keeps_its_runs_and_artifacts(recorded, tracked, tmp_path):
    run = recorded()
    sync(run.store, EMBEDDED)
    before = tracked(run.database).parents[0].info.run_id
    moved = Path(shutil.move(run.store.root, tmp_path / "50% of #2? é'"))
    subprocess.run([sys.executable, "-m", "wordbreed", "sync", moved], check=True)
    found = tracked(moved / "mlflow.db")
    found.assert_complete(run.rounds)
    artifacts = moved / "mlartifacts" / before / "artifacts"
    assert found.parents[0].info.artifact_uri == artifacts.as_uri()
    assert "50% of #2? é" in (artifacts / "report.html").read_text("utf-8")
    assert found.parents[0].data.tags["folder"] == str(moved)
    assert not run.store.root.exists()


def test_a_damaged_store_is_set_aside_and_rebuilt(recorded, tracked):
    run = recorded()
    run.database.write_bytes(run.database.read_bytes()[:5000])
    sync(run.store, EMBEDDED)
    tracked(run.database).assert_complete(run.rounds)
    assert [path.stat().st_size for path in run.store.root.glob("kept-*-mlflow.db")] == [5000]


def test_credentials_reach_neither_mlflow_nor_the_report(recorded):
    run = recorded()
    run.manifest.sources = ["https://ann:hunter2@example.org/a.txt", "https://example.org/b?sig=hunter2"]
    run.end("finished")
    catch_up(run.store.uri)
    views = [run.database, *run.store.root.rglob("*.html")]
    assert len(views) == 3
    for path in views:
        assert b"example.org/a.txt" in path.read_bytes()
        assert b"hunter2" not in path.read_bytes()


def test_a_run_on_s3_has_a_local_store_and_its_report_in_the_bucket(recorded, tracked, s3_bucket):
    run = recorded(f"{s3_bucket}/run")
    catch_up(run.store.uri)
    tracked(run.database).assert_complete(run.rounds)
    assert "report.html" in run.store.names()
    assert not [name for name in run.store.names() if "mlflow" in name]


def test_the_variable_names_the_store_unless_the_setting_does(recorded, tracked, tmp_path, monkeypatch):
    run = recorded()
    by_variable, by_setting = (shutil.copy(run.database, tmp_path / name) for name in ("a.db", "b.db"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri_of(by_variable))
    sync(run.store, TrackingSettings(uri=uri_of(by_setting)))
    assert [len(tracked(each).parents) for each in (by_setting, by_variable, run.database)] == [1, 0, 0]
    sync(run.store, EMBEDDED)
    assert [len(tracked(each).parents) for each in (by_variable, run.database)] == [1, 0]


def test_a_running_jobs_shared_store_is_left_to_it(recorded, tracked):
    run = recorded(played=1)
    with lock.hold(run.store, 1):
        sync(run.store, TrackingSettings(uri=uri_of(run.database)))
    assert tracked(run.database).parents == []


def test_an_evaluation_is_a_finished_run(recorded, tracked):
    database = recorded().database
    log_evaluation(uri_of(database), "https://ann:hunter2@example.org/v.txt", {"words": "3"}, {"a/b": 0.5})
    [run] = tracked(database).parents
    assert (run.info.run_name, run.info.status) == ("https://example.org/v.txt", "FINISHED")
    assert (run.data.params, run.data.metrics) == ({"words": "3"}, {"a/b": 0.5})
    with pytest.raises(TrackingError, match="Cannot update MLflow at nonsense://x"):
        log_evaluation("nonsense://x", "v", {}, {})


@pytest.mark.parametrize("where", ["the run's own store", "a server"])
def test_a_version_on_a_disk_is_registered_and_again_if_it_is_deleted(
    recorded, dashboard, toy_text, toy_settings, tmp_path, monkeypatch, where
):
    host = recorded(tmp_path / "run", played=0)
    (tmp_path / "run" / "run.json").unlink()
    settings = toy_settings | {"breeding.rounds": 1, "breeding.variants": 1, "tracking.model": "words"}
    release = wordbreed.run(toy_text, tmp_path / "run", settings, publish=tmp_path / "vectors")["release"]
    if where == "a server":
        host = recorded(tmp_path / "host", variants=1, rounds=1)
    with dashboard(host.store.root) if where == "a server" else nullcontext() as served:
        if served:
            address, token = served.url.partition("#")[0].split("/?token=")
            monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
            monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", token)
        client = import_mlflow().MlflowClient(*[uri_of(host.database)] * 2)
        for number in (1, 2):
            catch_up(tmp_path / "run")
            catch_up(tmp_path / "run")
            current = client.get_model_version_by_alias("words", "current")
            assert (int(current.version), current.tags["folder"]) == (number, release["folder"])
            client.delete_model_version("words", current.version)
