"""Keeping MLflow and `report.html` up to date with a job's records, without the job waiting or failing.

MLflow is written by another process, `follower.py`. The report and the job's sign of life are written by a
thread of this one, because only the holder of the lease may write to the run folder.
"""

import json
import math
import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from ...infra import stopping
from ...infra.errors import BusyError, WordbreedError
from ...infra.messages import redact, say
from ...infra.settings import TrackingSettings
from ...infra.storage.store import Store
from ..report.page import Pace, Report
from ..run_folder.manifest import Manifest
from ..run_folder.progress import clear_progress, write_progress

SECONDS_AFTER_A_STOP = 8
SECONDS_OF_SILENCE = 60
FIRST_BEAT, SECONDS_BETWEEN_BEATS = 2.0, 10.0
SECONDS_OF_A_SHORT_PREPARATION = 30  # which starting MLflow would slow by a large share


class Views:
    def __init__(self, store: Store, settings: TrackingSettings) -> None:
        self.store, self.settings = store, settings
        self.report, self.mlflow = _ReportWriter(store, self._beat), _FollowerProcess(store, settings)
        self.needs_sync, self.began = False, time.monotonic()

    def __enter__(self) -> "Views":
        # A killed job is RUNNING in MLflow, even if this job trains nothing.
        earlier = Manifest.find(self.store)
        self.needs_sync = bool(earlier and earlier.state == "running")
        self.report.start()
        return self

    def refresh(self) -> None:
        """The records have changed. Returns at once."""
        with stopping.deferred():  # so that the process is never left half started
            self._sync()
        stopping.raise_if_requested()

    def _beat(self) -> None:
        if self.needs_sync or time.monotonic() - self.began >= SECONDS_OF_A_SHORT_PREPARATION:
            self._sync()

    def _sync(self) -> None:
        self.needs_sync = True
        if self.settings.enabled:
            self.mlflow.tell("sync")

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            if not isinstance(error, BusyError):  # if it is, the folder and its views are another job's
                with stopping.deferred():
                    self._finish()
        finally:
            self.report.abandon()
            with self.mlflow.telling:
                self.mlflow.ended = True
                self.mlflow.kill()
        if error is None:
            stopping.raise_if_requested()

    def _finish(self) -> None:
        """Wait for as long as the views make progress, but only briefly once the job is told to stop."""
        self.report.end()
        self.mlflow.ended = True
        syncing, deadline = self.settings.enabled and self.needs_sync, math.inf
        if syncing:
            self.mlflow.tell("end")
        began = time.monotonic()
        while self.report.is_alive() or self.mlflow.is_alive():
            now = time.monotonic()
            if stopping.requested() and deadline == math.inf:
                deadline = now + SECONDS_AFTER_A_STOP
                if self.mlflow.is_alive():
                    self.mlflow.tell("hurry")
            if now > min(deadline, max(began, self.mlflow.heard) + SECONDS_OF_SILENCE):
                break
            time.sleep(0.01)
        if syncing:
            self.mlflow.conclude()


class _ReportWriter(threading.Thread):
    """Writes the job's sign of life and the report: soon after the start, then at a steady beat."""

    def __init__(self, store: Store, after_beat: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.store, self.after_beat, self.ending = store, after_beat, threading.Event()
        self.abandoned = False

    def end(self) -> None:
        self.ending.set()

    def abandon(self) -> None:
        self.abandoned = True
        self.end()

    def run(self) -> None:
        pace, seconds = Pace(), FIRST_BEAT
        while not self.ending.wait(seconds):
            seconds = min(2 * seconds, SECONDS_BETWEEN_BEATS)
            with suppress(WordbreedError, OSError):  # the job's own writes report it, if it lasts
                write_progress(self.store)
                self.after_beat()
                if not pace.left():
                    with pace.timing():
                        self._write_report()
        try:
            if not self.abandoned:
                self._write_report()
                clear_progress(self.store)
        except (WordbreedError, OSError) as error:
            if not self.abandoned:
                say(f"The report was not written: {error}", event="report", level="warning")

    def _write_report(self) -> None:
        report = Report(self.store, alive=True)
        if not self.abandoned:
            report.write()


class _FollowerProcess:
    def __init__(self, store: Store, settings: TrackingSettings) -> None:
        self.store, self.settings = store, settings
        self.process: subprocess.Popen[bytes] | None = None
        self.reader: threading.Thread | None = None
        self.heard, self.warned, self.ended = 0.0, False, False
        self.telling = threading.Lock()  # both the job and the report's thread do

    def is_alive(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def tell(self, word: str) -> None:
        try:
            with self.telling:
                if word == "sync" and self.ended:
                    return
                self.ended = word != "sync"
                if not self.is_alive() and word != "hurry":
                    self._start()
                self._send(word)
        except BrokenPipeError:
            pass  # it has just ended: it is started again, or its exit code tells
        except OSError as error:
            self._warn(f"Cannot start the sync to MLflow ({error}).")

    def conclude(self) -> None:
        if self.reader and not self.is_alive():
            self.reader.join()
        code = self.process.poll() if self.process else 1
        if code != 0:
            self._warn("MLflow is not up to date.")
        elif self.warned:
            say("MLflow has caught up.", event="tracking")

    def kill(self) -> None:
        if self.process and self.process.stdin:
            self.process.kill()
            self.process.wait()
            with suppress(OSError):
                self.process.stdin.close()

    def _start(self) -> None:
        self.kill()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.follower"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
                "OPENBLAS_NUM_THREADS": "1",
            },
            start_new_session=True,
        )
        self.reader = threading.Thread(target=self._read, args=(self.process,), daemon=True)
        self.reader.start()
        # Not as arguments, which every user of the machine can read: the URI may hold a password.
        self._send(json.dumps([self.store.uri, asdict(self.settings)]))

    def _send(self, line: str) -> None:
        assert self.process and self.process.stdin
        self.process.stdin.write(f"{line}\n".encode())

    def _read(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        with process.stdout:
            for line in process.stdout:
                self.heard = time.monotonic()
                if trouble := line.decode(errors="replace").strip():
                    self._warn(trouble)

    def _warn(self, trouble: str) -> None:
        if not self.warned:
            self.warned = True
            command = f"wordbreed sync {shlex.quote(redact(self.store.uri))}"
            say(f"{trouble} No work is lost: `{command}` catches up.", event="tracking", level="warning")
