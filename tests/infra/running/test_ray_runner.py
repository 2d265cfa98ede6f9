import os
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from wordbreed.infra import stopping
from wordbreed.infra.errors import InputError, SettingsError, Stopped, WordbreedError
from wordbreed.infra.running.ray_runner import open_runner
from wordbreed.infra.running.ray_session import ray_session
from wordbreed.infra.running.runner import Advance, Checkpoint, Finished, Notice, Runner, Unit
from wordbreed.infra.settings import ClusterSettings
from wordbreed.infra.storage.opening import open_store


@pytest.fixture(scope="module")
def ray():
    with ray_session(None, 2) as ray:
        ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
        yield ray


def on_ray(folder, units, **settings):
    with open_runner(open_store(folder), 2, settings=ClusterSettings(**settings)) as runner:
        return runner.run("Test", [*units, Unit("other", square, (0,))])[:-1]


def square(task, number):
    return {"square": number**2}


def count_to_three(task, fault, marker):
    """Saves after each number, and fails after the first unless `marker` exists."""
    first = task.checkpoint["count"] if task.checkpoint else 0
    for count in range(first + 1, 4):
        with task.store.create("count", ".txt") as draft:
            draft.path.write_text(str(count))
        yield Checkpoint({"file": draft.name, "count": count})
        if not Path(marker).exists():
            Path(marker).touch()
            time.sleep(0.5)
            os.kill(os.getpid(), signal.SIGKILL) if fault == "dies" else time.sleep(600)
    yield Finished({"first": first})


def die(task):
    os.kill(os.getpid(), signal.SIGKILL)


def reject(task):
    raise InputError("a.txt is odd")


def wait_for_stop(task, marker):
    Path(marker).touch()
    while not task.stopping():
        yield Advance(0.5)
        time.sleep(0.1)
    yield Checkpoint({"file": "none"})


def test_finished_units_are_not_run_again(tmp_path):
    runner = Runner(open_store(tmp_path))
    assert runner.run("Test", [Unit("a", square, (3,))]) == [{"square": 9}]
    assert runner.run("Test", [Unit("a", reject), Unit("b", square, (2,))]) == [{"square": 9}, {"square": 4}]


@pytest.mark.parametrize("fault", ["dies", "hangs"])
def test_a_lost_or_hung_worker_goes_on_from_its_checkpoint(ray, tmp_path, fault):
    unit = Unit("count", count_to_three, (fault, tmp_path / "failed"))
    assert on_ray(tmp_path, [unit], hang_seconds=3) == [{"first": 1}]
    assert [path.read_text() for path in tmp_path.glob("count-*.txt")] == ["3"]


def test_a_unit_with_patience_is_not_taken_for_hung(ray, tmp_path):
    unit = Unit("slow", lambda task: time.sleep(1.5) or {}, patience=30)
    assert on_ray(tmp_path, [unit], hang_seconds=0.5, retries=0) == [{}]


def test_retries_are_bounded(ray, tmp_path):
    with pytest.raises(WordbreedError, match="used its 1 retries"):
        on_ray(tmp_path, [Unit("doomed", die)], retries=1)


def test_a_workers_error_reaches_the_user_as_it_is(ray, tmp_path):
    with pytest.raises(InputError, match=r"^a\.txt is odd$"):
        on_ray(tmp_path, [Unit("bad", reject)])


def test_a_workers_warning_reaches_the_user_once(ray, tmp_path, capsys):
    def warn(task):
        yield Notice("engine", "No C compiler.")
        yield Finished({})

    on_ray(tmp_path, [Unit(name, warn) for name in "ab"])
    assert capsys.readouterr().err.count("Warning: No C compiler.") == 1


def test_a_request_that_no_node_can_meet_fails_at_once(ray, tmp_path):
    started = time.monotonic()  # the clock is below `hang_seconds` on a machine that has just booted
    with pytest.raises(SettingsError, match="No node has 99 CPUs"):
        on_ray(tmp_path, [Unit("large", square, (1,), cpus=99)], hang_seconds=started + 60)
    assert time.monotonic() < started + 60


def test_sigterm_lets_workers_save(ray, tmp_path):
    def terminate():
        while not (tmp_path / "began").exists():
            time.sleep(0.1)
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=terminate, daemon=True).start()
    with pytest.raises(Stopped, match="SIGTERM"), stopping.on_signals():
        on_ray(tmp_path, [Unit("long", wait_for_stop, (tmp_path / "began",))])
    assert (tmp_path / "long.checkpoint.json").exists()
    assert not (tmp_path / "long.json").exists()
