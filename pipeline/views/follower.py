"""The process that keeps MLflow up to date beside a job. `views.py` starts it and speaks to it in lines.

In: the run folder and settings as JSON, then `sync` after each change, and `end` or `hurry` for the last.
Out: an empty line for progress, or else what went wrong. It exits with 0 if MLflow has everything.
"""

import gc
import json
import math
import os
import signal
import sys
import threading
import time

from ...infra.errors import WordbreedError
from ...infra.settings import TrackingSettings
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...infra.tracking.client import import_mlflow
from ..report.page import Pace
from .sync import sync

SECONDS_BETWEEN_TRIES = 30
SECONDS_FOR_ROUNDS_IN_A_HURRY = 4  # the rest of the job's patience is for setting the status


class Follower:
    def __init__(self, store: Store, settings: TrackingSettings) -> None:
        self.store, self.settings = store, settings
        self.wanted, self.ending, self.deadline = threading.Event(), False, math.inf

    def listen(self) -> None:
        for line in sys.stdin:
            if line.strip() == "hurry":
                self.deadline = time.monotonic() + SECONDS_FOR_ROUNDS_IN_A_HURRY
            self.ending |= line.strip() != "sync"
            self.wanted.set()
        os._exit(1)  # the job is dead, and the next may be starting

    def follow(self) -> bool:
        pace, delay = Pace(), None
        while True:
            self.wanted.wait(delay)
            self.wanted.clear()
            last, delay = self.ending, None
            try:
                complete = sync(
                    self.store, self.settings, for_job=True, pace=pace, go_on=self._go_on
                ).complete
            except (WordbreedError, OSError) as error:
                print(" ".join(str(error).split()), flush=True)
                complete, delay = False, SECONDS_BETWEEN_TRIES
            if last:
                return complete

    def _go_on(self) -> bool:
        print(flush=True)
        return time.monotonic() < self.deadline


def main() -> None:
    # A scheduler may signal every process of the job, and this one has still to record that.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    uri, settings = json.loads(sys.stdin.readline())
    follower = Follower(open_store(uri), TrackingSettings(**settings))
    threading.Thread(target=follower.listen, daemon=True).start()
    # Collecting garbage among MLflow's modules, and unloading them, would cost more than a short run's syncs.
    gc.disable()
    import_mlflow()
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    os._exit(0 if follower.follow() else 1)


if __name__ == "__main__":
    main()
