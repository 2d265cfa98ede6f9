"""The runner on Ray.

Each unit is a Ray task that streams its events to the driver, which alone commits. Ray holds no state:
when a worker is lost or silent, the driver submits the unit again from its last checkpoint.
"""

import os
import socket
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .. import outages, stopping
from ..errors import SettingsError, Unavailable, WordbreedError
from ..messages import duration, say, say_waiting
from ..records import Record
from ..settings import ClusterSettings
from ..storage.store import Store
from .groups import Member, MemberLost
from .machine import Node, this_machine
from .ray_session import autoscaler_nodes, ray_session
from .runner import STOP_FLAGS, Checkpoint, Event, Finished, Runner, Task, Unit

POLL_SECONDS = 0.25
SECONDS_TO_SAVE, SECONDS_BETWEEN_LOOKS = 20, 2
SECONDS_TO_FINISH = 5  # for a group's other members, once the first has
MOST_SUBMITTED = 2048
SECONDS_BETWEEN_NODE_CHECKS = 5
# Ray would hide the other GPUs from each task, but CUDA looks only once in a process, so a reused worker
# would stay on its first GPU. Here every GPU stays visible, and a unit selects the one that it was given.
ALL_GPUS_VISIBLE = {"env_vars": {"RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES": "1"}}


@dataclass(eq=False)
class Attempt:
    unit: Unit
    failures: int = 0
    heard: float | None = None  # None while it waits in Ray's queue
    checkpoint: Record | None = None
    streams: list[Any] = field(default_factory=list)  # of each member's events
    group: Any = None  # Ray's placement group, which starts all the members or none


@dataclass(frozen=True)
class Listening:
    """From a group's first member: where the others can find it."""

    address: tuple[str, int]


def _work(
    unit: Unit,
    store: Store,
    checkpoint: Record | None,
    stop_flag: str,
    rank: int,
    meeting: Any,
    settings: ClusterSettings,
) -> Iterator[Any]:
    import ray

    member = None
    if unit.members > 1:
        host = ray.util.get_node_ip_address()
        listener = None if rank else socket.create_server((host, 0))
        if listener:
            yield Listening(meeting := (host, listener.getsockname()[1]))
        member = Member(rank, unit.members, host, meeting, settings.hang_seconds, listener)
    gpu = _given_gpu() if unit.gpus else 0
    try:
        with outages.patience(settings.outage_seconds), _watching(store, stop_flag) as told_to_stop:
            yield from unit.events(Task(store, checkpoint, told_to_stop, gpu, member))
    except (WordbreedError, OSError, MemoryError) as error:
        yield error  # as a value, so that the user sees its message and not Ray's traceback


@contextmanager
def _watching(store: Store, flag: str) -> Iterator[Callable[[], bool]]:
    """Whether the flag has been seen. A thread looks for it, so that training never waits for S3."""
    seen, ended = threading.Event(), threading.Event()

    def watch() -> None:
        while not ended.wait(SECONDS_BETWEEN_LOOKS):
            with suppress(WordbreedError, OSError):
                if store.exists(flag):
                    seen.set()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield seen.is_set
    finally:
        ended.set()


def _given_gpu() -> int:
    """Ray names a GPU as CUDA_VISIBLE_DEVICES does, if the node has that set, and CUDA counts within it."""
    import ray

    given, visible = str(ray.get_gpu_ids()[0]), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",").index(given) if visible else int(given)


class RayRunner(Runner):
    def __init__(self, store: Store, address: str | None, workers: int, settings: ClusterSettings) -> None:
        super().__init__(store, workers)
        self.address, self.settings = address, settings
        self.can_grow = bool(address)
        # An embedded Ray is itself held to `workers`; a queue there keeps its workers busy.
        self.most_at_once = workers if address and workers else MOST_SUBMITTED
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
            return super().nodes()
        return [_node(each["Resources"]) for each in self.ray.nodes() if each["Alive"]]

    def most_nodes(self) -> list[Node]:
        alive = self.nodes()
        planned = Counter(map(_node, autoscaler_nodes())) if self.address else Counter()
        return list((Counter(alive) | planned).elements())

    def _execute(self, units: Sequence[Unit]) -> Iterator[tuple[Unit, Event]]:
        alone = len(units) <= 1 and not any(unit.gpus or unit.members > 1 for unit in units)
        if not units or (alone and not self.address and "ray" not in vars(self)):
            yield from super()._execute(units)
            return
        waiting, running = deque(map(Attempt, units)), list[Attempt]()
        stop_by, next_check, self._nodeless_since = None, time.monotonic(), None
        try:
            while waiting or running:
                if stopping.requested() and stop_by is None:
                    self.store.replace(self.stop_flag, {})
                    stop_by = time.monotonic() + SECONDS_TO_SAVE
                if stop_by and (time.monotonic() > stop_by or not any(each.heard for each in running)):
                    return
                if time.monotonic() >= next_check:
                    self._check_placement(running, waiting)
                    next_check = time.monotonic() + min(
                        SECONDS_BETWEEN_NODE_CHECKS, self.settings.node_seconds
                    )
                while waiting and not stop_by and len(running) < self.most_at_once:
                    running.append(self._start(waiting.popleft()))
                yield from self._receive(running, waiting)
        finally:
            for attempt in list(running):
                self._end(attempt, running)

    def _start(self, attempt: Attempt) -> Attempt:
        """Submit a unit's first member. The others follow once it says where it listens."""
        unit, attempt.checkpoint = attempt.unit, self._checkpoint(attempt.unit)
        if unit.members > 1:
            bundle = {"CPU": unit.cpus} | ({"GPU": unit.gpus} if unit.gpus else {})
            attempt.group = self.ray.util.placement_group([bundle] * unit.members, "PACK")
        self._submit(attempt, None)
        return attempt

    def _submit(self, attempt: Attempt, meeting: tuple[str, int] | None) -> None:
        unit, rank = attempt.unit, len(attempt.streams)
        # Ray keeps counters for each task name for as long as it runs, so the name is only the stage's.
        options: Record = {"num_cpus": unit.cpus, "name": unit.name.partition("/")[0]}
        if unit.gpus:
            options |= {"num_gpus": unit.gpus, "runtime_env": ALL_GPUS_VISIBLE}
        if attempt.group:
            strategy = self.ray.util.scheduling_strategies.PlacementGroupSchedulingStrategy
            options["scheduling_strategy"] = strategy(attempt.group, rank)
        given = unit, self.store, attempt.checkpoint, self.stop_flag, rank, meeting, self.settings
        attempt.streams.append(self._remote_work.options(**options).remote(*given))

    def _end(self, attempt: Attempt, running: list[Attempt], *, kill: bool = True) -> None:
        running.remove(attempt)
        for stream in attempt.streams if kill else ():
            self.ray.cancel(stream, force=True)
        if attempt.group:
            if not kill:  # removing a group kills its busy workers, and new ones take seconds to start
                ends = [stream.completed() for stream in attempt.streams]
                self.ray.wait(ends, num_returns=len(ends), timeout=SECONDS_TO_FINISH)
            self.ray.util.remove_placement_group(attempt.group)

    def _receive(self, running: list[Attempt], waiting: deque[Attempt]) -> Iterator[tuple[Unit, Event]]:
        owners = {stream: attempt for attempt in running for stream in attempt.streams}
        ready, _ = self.ray.wait(list(owners), timeout=POLL_SECONDS)
        if not ready:
            self._retry_hung(running, waiting)
            return
        [stream], loss = ready, None
        attempt = owners[stream]
        first = stream is attempt.streams[0]
        try:
            event = self.ray.get(next(stream))
        except StopIteration:  # the first member saved and stopped, or another is done
            self._end(attempt, running, kill=bool(attempt.group)) if first else attempt.streams.remove(stream)
            return
        except self.ray.exceptions.RayTaskError:
            raise
        except self.ray.exceptions.RayError as error:
            loss = f"lost its worker ({type(error).__name__})"
        if loss or isinstance(event, MemberLost):
            if loss or first:  # when the first member ends, the others lose it, and that is no fault
                self._end(attempt, running)
                self._retry(attempt, loss or f"lost a member of its group ({event})", waiting)
            return
        if isinstance(event, Exception):
            raise event
        attempt.heard = time.monotonic()
        if isinstance(event, Listening):
            for _ in range(1, attempt.unit.members):
                self._submit(attempt, event.address)
        elif first:
            attempt.failures *= not isinstance(event, Checkpoint)
            if isinstance(event, Finished):
                self._end(attempt, running, kill=False)
            yield attempt.unit, event

    def _retry_hung(self, running: list[Attempt], waiting: deque[Attempt]) -> None:
        for attempt in list(running):
            allowed = self.settings.hang_seconds + attempt.unit.patience
            if attempt.heard and time.monotonic() - attempt.heard > allowed:
                self._end(attempt, running)
                self._retry(attempt, "hung (see cluster.hang_seconds)", waiting)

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

    def _check_placement(self, running: list[Attempt], waiting: deque[Attempt]) -> None:
        """Ray would wait for ever on a request that no node can meet. An autoscaler needs it to wait."""
        nodes = self.nodes()
        for attempt in [each for each in running if each.group and not each.heard]:
            room = max(sum(node.room(attempt.unit.cpus, attempt.unit.gpus) for node in nodes), 1)
            if room < attempt.unit.members:  # a group goes on with the nodes that remain
                self._end(attempt, running)
                waiting.appendleft(Attempt(replace(attempt.unit, members=room), attempt.failures))
        unmet = [
            f"{cpus} CPUs and {gpus:g} GPUs"
            for cpus, gpus in {(each.unit.cpus, each.unit.gpus) for each in (*waiting, *running)}
            if not any(node.room(cpus, gpus) for node in nodes)
        ]
        if not unmet:
            self._nodeless_since = None
            return
        lack, allowed = f"No node has {unmet[0]} for a unit of work.", self.settings.node_seconds
        if not self.can_grow:
            raise SettingsError(f"{lack} Change workers, train.threads or train.device.")
        if self._nodeless_since is None:
            self._nodeless_since = time.monotonic()
            say_waiting(f"{lack} Waiting up to {duration(allowed)} for the cluster to add one.")
        elif time.monotonic() - self._nodeless_since >= allowed:
            raise Unavailable(
                f"{lack} None joined in {duration(allowed)} (cluster.node_seconds). The work so far is "
                "saved: add such a node, and run the same command to go on."
            )


def _node(resources: Mapping[str, float]) -> Node:
    return Node(int(resources.get("CPU", 0)), resources.get("GPU", 0.0))


@contextmanager
def open_runner(
    store: Store,
    workers: int = 0,
    address: str | None = None,
    settings: ClusterSettings | None = None,
    threads: int = 0,
    *,
    here: bool = False,
) -> Iterator[Runner]:
    """A runner on the cluster at `address`, or on `workers` cores here (0: all of them).

    With `here`, or one core, units run in this process, and no Ray is started. One may still have `threads`.
    """
    if here or (not address and (workers or this_machine().cpus) == 1):
        yield Runner(store, min(workers and max(workers, threads), this_machine().cpus))
        return
    runner = RayRunner(store, address, workers, settings or ClusterSettings())
    with runner.cleanup:
        yield runner
