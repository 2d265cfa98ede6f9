"""A real job, watched in a browser while it runs, and as it is stopped and killed."""

import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

from wordbreed.pipeline.run_folder.status import status, summary

SETTINGS = [
    "workers=1",
    "train.device=cpu",
    "breeding.variants=2",
    "breeding.rounds=2",
    f"train.windows={10**11}",
]
# The driver must not import MLflow. It beats faster than by default, and mostly sleeps.
DRIVER = """
import runpy, sys, time
sys.modules["mlflow"] = None
from wordbreed.infra.running.runner import Unit
from wordbreed.pipeline.views import updating
updating.FIRST_BEAT = updating.SECONDS_BETWEEN_BEATS = 1
def events(unit, task, real=Unit.events):
    for event in real(unit, task):
        yield event
        time.sleep(2 if getattr(event, "loss", None) else 0)
Unit.events = events
runpy.run_module("wordbreed", run_name="__main__")
"""


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not (result := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


@contextmanager
def running(text, out):
    command = [
        sys.executable,
        "-c",
        DRIVER,
        "run",
        text,
        "--out",
        out,
        *(f"--set={each}" for each in SETTINGS),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        try:
            yield job
        finally:
            job.kill()


def test_a_job_is_seen_alive_then_stopped_and_then_killed(
    recorded, tracked, dashboard, page, toy_text, tmp_path
):
    out = recorded(played=0).store.root  # for its MLflow store, which is slow to create
    (out / "run.json").unlink()

    def parent():
        return next(iter(tracked(out / "mlflow.db").parents), None)

    with running(toy_text, out) as job:
        wait_until(lambda: parent() and "live_loss/variant_0" in parent().data.metrics)
        assert re.fullmatch(r"Training: 0% done, [\d.]+ \w+ left", parent().data.tags["activity"])
        assert re.search(
            r"Last sign of life: .*\n.*\nTraining: .*\n.*1 core.*\n.*variant 0: 0% done", summary(status(out))
        )
        with dashboard(out) as served:
            page.clock.install()
            page.goto(served.report_url)
            assert page.locator(".state").inner_text() == "running"
            assert re.search(
                r"(?s)0% done.* left.* s ago.*1 core.*variant 0\s+0%\s+\d\.\d{4}",
                page.locator("#now").inner_text(),
            )
            for width in (400, 1280):
                page.set_viewport_size({"width": width, "height": 900})
                assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            heard = int(page.locator("#now").get_attribute("data-heard"))
            wait_until(lambda: status(out)["last_sign_of_life"] > heard + 1)
            with page.expect_navigation():  # it reloads itself
                page.clock.fast_forward(11_000)
            assert int(page.locator("#now").get_attribute("data-heard")) > heard

            job.send_signal(signal.SIGTERM)
            assert (job.wait(60), "Warning" in job.stderr.read()) == (75, False)
            assert (parent().info.status, parent().data.tags["outcome"]) == ("KILLED", "stopped")

            with running(toy_text, out) as job:
                wait_until(
                    lambda: (
                        (status(out)["progress"] or {}).get("variants") and parent().info.status == "RUNNING"
                    )
                )
                wait_until(lambda: "data-heard" in (out / "report.html").read_text("utf-8"))
                followers = psutil.Process(job.pid).children()
            assert followers and not psutil.wait_procs(followers, 20)[1]
            wait_until(lambda: parent().data.tags["outcome"] == "killed")  # the open dashboard has noticed
            assert parent().info.status == "KILLED"
            page.goto(served.report_url)
            assert page.locator("#outcome").inner_text().startswith("Killed while training.")
    # The killed job's own page still says that it is running, until it has grown old.
    page.goto((out / "report.html").as_uri())
    page.clock.set_system_time(status(out)["last_sign_of_life"])
    page.reload()
    assert page.locator(".state").inner_text() == "running" and page.locator("#silence").is_hidden()
    page.clock.set_system_time(time.time() + 300)
    page.get_by_text("no sign of life").wait_for()
    assert page.locator("#silence").is_visible()
