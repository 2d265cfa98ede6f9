"""Units of work, and the one runner that every stage hands them to.

A unit is `function(task, *args)`. It writes its outputs with `task.store.create` and returns a record,
which the driver commits; a unit whose record exists is skipped. A long unit is a generator instead: it
yields `Advance`, `Notice` and `Checkpoint` on its way, and `Finished` at its end.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from .. import activity, stopping
from ..messages import progress, say
from ..records import Record
from ..storage.store import Store
from .groups import Member
from .machine import Node, describe_nodes, this_machine

STOP_FLAGS = ".stop"  # the folder in which a driver tells its workers to save and stop


@dataclass(frozen=True)
class Task:
    """What a running unit knows of its surroundings."""

    store: Store
    checkpoint: Record | None = None
    stopping: Callable[[], bool] = stopping.requested
    gpu: int = 0  # the index of its GPU among those that the process can see
    member: Member | None = None  # if several processes run the unit together


@dataclass(frozen=True)
class Advance:
    fraction: float
    loss: float | None = None  # of the latest steps, for the views


@dataclass(frozen=True)
class Notice:
    """A message for the user, who does not see what a worker prints. A job shows each one once."""

    event: str
    message: str
    level: str = "warning"


@dataclass(frozen=True)
class Checkpoint:
    """Where a retry should start. `record["file"]` is deleted once a later checkpoint stands."""

    record: Record


@dataclass(frozen=True)
class Finished:
    record: Record


Event = Advance | Notice | Checkpoint | Finished


@dataclass(frozen=True)
class Unit:
    name: str  # its record is `<name>.json`, so the name includes its fingerprint
    function: Callable[..., Record | Iterator[Event]]
    args: tuple[Any, ...] = ()
    weight: float = 1.0  # its size beside the other units, for the progress bar
    cpus: int = 1
    gpus: float = 0.0
    members: int = (
        1  # processes, each with those resources. It may get fewer, and the first one speaks for all
    )
    patience: float = 0.0  # further seconds of silence before it counts as hung

    @property
    def saves_on_stop(self) -> bool:
        return inspect.isgeneratorfunction(self.function)

    def events(self, task: Task) -> Iterator[Event]:
        yield Advance(0.0)
        result = self.function(task, *self.args)
        if isinstance(result, dict):
            yield Finished(result)
        else:
            yield from result


class Runner:
    """Runs units one after another in this process. `RayRunner` runs them side by side."""

    can_grow = False
    """Whether nodes may join while the job runs."""
    most_at_once = 1
    """How many processes can run units at the same time."""

    def __init__(self, store: Store, workers: int = 0) -> None:
        self.store, self.workers = store, workers
        self._shown: set[Notice] = set()

    def nodes(self) -> list[Node]:
        """The machines that units can run on."""
        machine = this_machine()
        return [Node(self.workers or machine.cpus, machine.gpus)]

    def most_nodes(self) -> list[Node]:
        """The machines that there would be if an autoscaler added all that it may."""
        return self.nodes()

    def call(self, unit: Unit) -> Record:
        """Run a unit whose result holds only for now, such as a timing, and store nothing."""
        results = [event.record for _, event in self._execute([unit]) if isinstance(event, Finished)]
        stopping.raise_if_requested()
        return results[0]

    def tell(self, notice: Notice) -> None:
        if notice.event == "placement":
            activity.current.placement = notice.message
        if notice not in self._shown:
            self._shown.add(notice)
            say(notice.message, event=notice.event, level=notice.level)

    def run(
        self, title: str, units: Sequence[Unit], show: Callable[[float], None] | None = None
    ) -> list[Record]:
        """Every unit's record, in order. `show` takes the fraction done, in place of a bar of its own."""
        records = {unit.name: self.store.record(f"{unit.name}.json") for unit in units}
        pending = [unit for unit in units if records[unit.name] is None]
        total = sum(unit.weight for unit in units) or 1.0
        done = 1 - sum(unit.weight for unit in pending) / total
        fractions = {unit.name: 0.0 for unit in pending}
        saving = any(unit.saves_on_stop for unit in pending)
        if pending:
            activity.current.hardware = describe_nodes(self.nodes())
        losses: dict[str, tuple[float, float]] = {}
        with (
            nullcontext(show) if show else progress(title, done) as advance,
            stopping.deferred() if saving else nullcontext(),
        ):
            for unit, event in self._execute(pending):
                if isinstance(event, Notice):
                    self.tell(event)
                    continue
                if isinstance(event, Checkpoint):
                    self._keep_checkpoint(unit, event.record)
                    continue
                if isinstance(event, Finished):
                    records[unit.name] = self.store.commit(f"{unit.name}.json", event.record)
                fraction = event.fraction if isinstance(event, Advance) else 1.0
                done += (fraction - fractions[unit.name]) * unit.weight / total
                fractions[unit.name] = fraction
                advance(done)
                if isinstance(event, Advance) and event.loss is not None:
                    losses[unit.name], activity.current.units = (fraction, event.loss), losses
                elif unit.name in losses:
                    losses[unit.name] = fraction or losses[unit.name][0], losses[unit.name][1]
        stopping.raise_if_requested()
        return [records[unit.name] or {} for unit in units]

    def _execute(self, units: Sequence[Unit]) -> Iterator[tuple[Unit, Event]]:
        for unit in units:
            stopping.raise_if_requested()
            for event in unit.events(Task(self.store, self._checkpoint(unit))):
                yield unit, event

    def _checkpoint(self, unit: Unit) -> Record | None:
        return self.store.record(f"{unit.name}.checkpoint.json") if unit.saves_on_stop else None

    def _keep_checkpoint(self, unit: Unit, record: Record) -> None:
        earlier = self._checkpoint(unit)
        self.store.replace(f"{unit.name}.checkpoint.json", record)
        if earlier and earlier["file"] != record["file"]:
            self.store.delete(earlier["file"])
