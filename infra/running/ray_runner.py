"""The runner on Ray.

Each unit is a Ray task that streams its events to the driver, which alone commits. Ray holds no state:
when a worker is lost or silent, the driver submits the unit again from its last checkpoint.
"""

import os
import time
import uuid
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .. import stopping
from ..errors import SettingsError, Unavailable, WordbreedError
from ..messages import duration, say
from ..records import Record
from ..settings import ClusterSettings
from ..storage.store import Store
from .ray_session import autoscaler_nodes, ray_session
from .runner import STOP_FLAGS, Checkpoint, Event, Finished, Node, Runner, Task, Unit, this_machine

POLL_SECONDS = 0.25
SECONDS_TO_SAVE = 20
MOST_SUBMITTED = 2048
SECONDS_BETWEEN_NODE_CHECKS = 5
# Ray would hide the other GPUs from each task, but CUDA looks only once in a process, so a reused worker
# would stay on its first GPU. Here every GPU stays visible, and a unit selects the one that it was given.
ALL_GPUS_VISIBLE = {"env_vars": {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}}


@dataclass
class Attempt:
    unit: Unit
    failures: int
    heard: float | None = None  # None while it waits in Ray's queue


def _work(unit: Unit, store: Store, checkpoint: Record | None, stop_flag: str) -> Iterator[Any]:
    task = Task(
        store, checkpoint, lambda: store.read(stop_flag) is not None, _given_gpu() if unit.gpus else 0
    )
    try:
        yield from unit.events(task)
    except (WordbreedError, OSError, MemoryError) as error:
        yield error  # as a value, so that the user sees its message and not Ray's traceback


def _given_gpu() -> int:
    """Ray names a GPU as CUDA_VISIBLE_DEVICES does, if the node has that set, and CUDA counts within it."""
    import ray

    given, visible = str(ray.get_gpu_ids()[0]), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",").index(given) if visible else int(given)


class RayRunner(Runner):
    def __init__(self, store: Store, address: str | None, workers: int, settings: ClusterSettings) -> None:
        super().__init__(store)
        self.address, self.workers, self.settings = address, workers, settings
        self.can_grow = bool(address)
        self._nodeless_since: float | None = None
        self.stop_flag = f"{STOP_FLAGS}/{uuid.uuid4().hex}"
        self.cleanup = ExitStack()

    @cached_property
    def ray(self) -> Any:
        """Started on first use, so that a job with nothing left to do does not wait for it."""
        here = this_machine()
        return self.cleanup.enter_context(ray_session(self.address, self.workers or here.cpus, here.gpus))

    @cached_property
    def _remote_work(self) -> Any:
        return self.ray.remote(max_retries=0)(_work)

    def nodes(self) -> list[Node]:
        if not self.address:
            machine = this_machine()
            return [Node(self.workers or machine.cpus, machine.gpus)]
        return [_node(each["Resources"]) for each in self.ray.nodes() if each["Alive"]]

    def most_nodes(self) -> list[Node]:
        alive = self.nodes()
        planned = Counter(map(_node, autoscaler_nodes())) if self.address else Counter()
        return list((Counter(alive) | planned).elements())

    def _execute(self, units: Sequence[Unit]) -> Iterator[tuple[Unit, Event]]:
        alone = len(units) <= 1 and not any(unit.gpus for unit in units)
        if not units or (alone and not self.address and "ray" not in vars(self)):
            yield from super()._execute(units)
            return
        waiting = deque(Attempt(unit, 0) for unit in units)
        running: dict[Any, Attempt] = {}
        stop_by, next_check, self._nodeless_since = None, time.monotonic(), None
        try:
            while waiting or running:
                if stopping.requested() and stop_by is None:
                    self.store.replace(self.stop_flag, {})
                    stop_by = time.monotonic() + SECONDS_TO_SAVE
                if stop_by and (time.monotonic() > stop_by or not any(a.heard for a in running.values())):
                    return
                if time.monotonic() >= next_check:
                    self._check_placement([*waiting, *running.values()])
                    next_check = time.monotonic() + min(
                        SECONDS_BETWEEN_NODE_CHECKS, self.settings.node_seconds
                    )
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
        on_gpu = {"num_gpus": unit.gpus, "runtime_env": ALL_GPUS_VISIBLE} if unit.gpus else {}
        placed = self._remote_work.options(num_cpus=unit.cpus, name=stage, **on_gpu)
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
        """Ray would wait for ever on a request that no node can meet. An autoscaler needs it to wait."""
        nodes = self.nodes()
        unmet = [
            f"{cpus} CPUs and {gpus:g} GPUs"
            for cpus, gpus in {(attempt.unit.cpus, attempt.unit.gpus) for attempt in attempts}
            if not any(node.cpus >= cpus and node.gpus >= gpus for node in nodes)
        ]
        if not unmet:
            self._nodeless_since = None
            return
        lack, allowed = f"No node has {unmet[0]} for a unit of work.", self.settings.node_seconds
        if not self.can_grow:
            raise SettingsError(f"{lack} Change workers, train.threads or train.device.")
        if self._nodeless_since is None:
            self._nodeless_since = time.monotonic()
            say(f"{lack} Waiting up to {duration(allowed)} for the cluster to add one.", event="waiting")
        elif time.monotonic() - self._nodeless_since >= allowed:
            raise Unavailable(
                f"{lack} None joined in {duration(allowed)} (cluster.node_seconds). The work so far is "
                "saved: add such a node, and run the same command to go on."
            )


def _node(resources: Mapping[str, float]) -> Node:
    return Node(int(resources.get("CPU", 0)), resources.get("GPU", 0.0))


@contextmanager
def open_runner(
    store: Store, workers: int = 0, address: str | None = None, settings: ClusterSettings | None = None
) -> Iterator[Runner]:
    """A runner on the cluster at `address`, or on `workers` cores here (0: all of them)."""
    if not address and (workers or this_machine().cpus) == 1:
        yield Runner(store)
        return
    runner = RayRunner(store, address, workers, settings or ClusterSettings())
    with runner.cleanup:
        yield runner
