"""The runner on Ray.

Each unit is a Ray task that streams its events to the driver, which alone commits. Ray holds no state:
when a worker is lost or silent, the driver submits the unit again from its last checkpoint.
"""

import math
import time
import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from . import stopping
from .errors import SettingsError, WordbreedError
from .messages import say
from .ray_session import ray_session
from .records import Record
from .runner import Checkpoint, Event, Finished, Node, Runner, Task, Unit, this_machine
from .settings import ClusterSettings
from .store import Store

POLL_SECONDS = 0.25
SECONDS_TO_SAVE = 20
MOST_SUBMITTED = 2048
STOP_FLAGS = ".stop"


@dataclass
class Attempt:
    unit: Unit
    failures: int
    heard: float | None = None  # None while it waits in Ray's queue


def _work(unit: Unit, store: Store, checkpoint: Record | None, stop_flag: str) -> Iterator[Any]:
    try:
        yield from unit.events(Task(store, checkpoint, lambda: store.read(stop_flag) is not None))
    except (WordbreedError, OSError) as error:
        yield error  # as a value, so that the user sees its message and not Ray's traceback


class RayRunner(Runner):
    def __init__(self, store: Store, address: str | None, workers: int, settings: ClusterSettings) -> None:
        super().__init__(store)
        self.address, self.workers, self.settings = address, workers, settings
        self.stop_flag = f"{STOP_FLAGS}/{uuid.uuid4().hex}"
        self.cleanup = ExitStack()

    @cached_property
    def ray(self) -> Any:
        """Started on first use, so that a job with nothing left to do does not wait for it."""
        return self.cleanup.enter_context(ray_session(self.address, self.workers or this_machine().cpus))

    @cached_property
    def _remote_work(self) -> Any:
        return self.ray.remote(max_retries=0)(_work)

    def nodes(self) -> list[Node]:
        if not self.address:
            machine = this_machine()
            return [Node(self.workers or machine.cpus, machine.gpus)]
        resources = [node["Resources"] for node in self.ray.nodes() if node["Alive"]]
        return [Node(int(node.get("CPU", 0)), node.get("GPU", 0.0)) for node in resources]

    def _execute(self, units: Sequence[Unit]) -> Iterator[tuple[Unit, Event]]:
        if not self.address and "ray" not in vars(self) and len(units) <= 1:
            yield from super()._execute(units)
            return
        waiting = deque(Attempt(unit, 0) for unit in units)
        running: dict[Any, Attempt] = {}
        stop_by, checked = None, -math.inf  # not 0: the clock starts when the machine does
        try:
            while waiting or running:
                if stopping.requested() and stop_by is None:
                    self.store.replace(self.stop_flag, {})
                    stop_by = time.monotonic() + SECONDS_TO_SAVE
                if stop_by and (time.monotonic() > stop_by or not any(a.heard for a in running.values())):
                    return
                if time.monotonic() - checked > self.settings.hang_seconds:
                    self._check_placement([*waiting, *running.values()])
                    checked = time.monotonic()
                while waiting and not stop_by and len(running) < self._most_submitted():
                    attempt = waiting.popleft()
                    running[self._submit(attempt.unit)] = attempt
                yield from self._receive(running, waiting)
        finally:
            for stream in running:
                self.ray.cancel(stream, force=True)

    def _most_submitted(self) -> int:
        # An embedded Ray is itself held to `workers`; a queue there keeps its workers busy.
        return self.workers if self.address and self.workers else MOST_SUBMITTED

    def _submit(self, unit: Unit) -> Any:
        stage = unit.name.partition("/")[0]  # Ray keeps counters for each task name for as long as it runs
        placed = self._remote_work.options(num_cpus=unit.cpus, num_gpus=unit.gpus, name=stage)
        return placed.remote(unit, self.store, self._checkpoint(unit), self.stop_flag)

    def _receive(self, running: dict[Any, Attempt], waiting: deque[Attempt]) -> Iterator[tuple[Unit, Event]]:
        ready, _ = self.ray.wait(list(running), timeout=POLL_SECONDS)
        for stream in ready:
            attempt = running[stream]
            try:
                event = self.ray.get(next(stream))
            except StopIteration:  # it saved and stopped
                del running[stream]
                continue
            except self.ray.exceptions.RayTaskError:
                raise
            except self.ray.exceptions.RayError as error:
                self._retry(running.pop(stream), f"lost its worker ({type(error).__name__})", waiting)
                continue
            if isinstance(event, Exception):
                raise event
            attempt.heard = time.monotonic()
            if isinstance(event, Checkpoint):
                attempt.failures = 0
            elif isinstance(event, Finished):
                del running[stream]
            yield attempt.unit, event
        if not ready:
            self._retry_hung(running, waiting)

    def _retry_hung(self, running: dict[Any, Attempt], waiting: deque[Attempt]) -> None:
        for stream, attempt in list(running.items()):
            allowed = self.settings.hang_seconds + attempt.unit.patience
            if attempt.heard and time.monotonic() - attempt.heard > allowed:
                self.ray.cancel(stream, force=True)
                self._retry(running.pop(stream), "hung (see cluster.hang_seconds)", waiting)

    def _retry(self, attempt: Attempt, what: str, waiting: deque[Attempt]) -> None:
        if stopping.requested():
            return
        name = attempt.unit.name
        if attempt.failures >= self.settings.retries:
            raise WordbreedError(
                f"{name} {what}, and has used its {self.settings.retries} retries. Check the nodes' "
                "memory and logs, then run the same command to go on."
            )
        say(f"{name} {what}; trying again.", event="retry", level="warning", unit=name)
        waiting.appendleft(Attempt(attempt.unit, attempt.failures + 1))

    def _check_placement(self, attempts: Sequence[Attempt]) -> None:
        """Ray would wait for ever on a request that no node can meet."""
        nodes = self.nodes()
        for cpus, gpus in {(attempt.unit.cpus, attempt.unit.gpus) for attempt in attempts}:
            if not any(node.cpus >= cpus and node.gpus >= gpus for node in nodes):
                raise SettingsError(
                    f"No node has {cpus} CPUs and {gpus:g} GPUs for a unit of work. "
                    "Add such a node, or change workers, train.threads or train.device."
                )


@contextmanager
def open_runner(
    store: Store, workers: int = 0, address: str | None = None, settings: ClusterSettings | None = None
) -> Iterator[Runner]:
    """A runner on the cluster at `address`, or on `workers` cores here (0: all of them)."""
    if not address and (workers or this_machine().cpus) == 1:
        yield Runner(store)
        return
    store.delete(*store.names(STOP_FLAGS))
    runner = RayRunner(store, address, workers, settings or ClusterSettings())
    with runner.cleanup:
        yield runner
