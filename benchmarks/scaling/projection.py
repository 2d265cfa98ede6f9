"""A projection of `wordbreed train` onto more cores and nodes than this machine has.

    python -m benchmarks.scaling.projection

Each thread's real work runs in turn on one core, and each phase is charged its slowest thread. All else is
charged in full. With several nodes, one node's share runs, and its packets take their time on the link. The
run has the batch and the dictionary of the real one but fewer steps, and their time is scaled up. Shared
caches, memory bandwidth and a network's latency are not modelled.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from unittest import mock

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import wordbreed
from benchmarks.common import cached, print_table
from benchmarks.prepared import prepared, scratch_copy, training_version
from wordbreed.breeding import workers
from wordbreed.infra import threads as sharing
from wordbreed.infra.running import groups, ray_runner, runner
from wordbreed.infra.running.machine import Node
from wordbreed.lm import engines, trainer
from wordbreed.lm.budget import default_batch
from wordbreed.lm.cpu import engine, step
from wordbreed.lm.cpu.buffers import groups_in_slice
from wordbreed.lm.cpu.scheduling import DONE, new_counters
from wordbreed.pipeline import stages

# The default budget, and each case's nodes, cores in a node and bits a second.
CASES = {
    "`enwiki`": (169e6, [(1, 1, 0), (1, 2, 0), (2, 1, 1e9), (1, 16, 0)]),
    "The paper's 852M words": (870e6, [(1, 1, 0), (1, 64, 0), (4, 64, 1e10)]),
}
WINDOWS_RUN = 40e6


class Projection:
    def __init__(self, nodes: int, bits_a_second: float) -> None:
        self.nodes, self.bits_a_second = nodes, bits_a_second
        self.saved = self.in_steps = self.link_free = 0.0

    def now(self) -> float:
        return time.process_time() - self.saved

    def in_turn(self, parts: list[Callable[[], object]]) -> None:
        seconds = [self.seconds_of(part) for part in parts]
        self.saved += sum(seconds) - max(seconds)

    def seconds_of(self, work: Callable[[], object]) -> float:
        started = self.now()
        work()
        return self.now() - started

    def in_parts(self, threads: int, size: int, function: Callable, least: int = sharing.LEAST) -> None:
        self.in_turn([partial(function, *part) for part in sharing.parts_of(threads, size, least)])

    def run_phases(self, net, sums, totals, work, phases, _, windows, negatives, rates, adaptive, losses, __):
        threads, group = len(sums.common), windows.shape[1] // negatives.shape[1]
        in_slice = groups_in_slice(group)
        edges = np.linspace(0, -(-negatives.shape[1] // in_slice), threads + 1).round().astype(int).tolist()

        def run(number: int, phase: int, thread: int, first: int, last: int) -> int:
            now, counters = slice(number, number + 1), new_counters(1)
            own_groups = slice(first * in_slice, last * in_slice)
            own_windows = slice(own_groups.start * group, own_groups.stop * group)
            batch = windows[now, own_windows], negatives[now, own_groups], rates[now], adaptive
            own_losses = losses[now, slice(first, last) if len(rates) else own_windows]
            step.run_phases(net, sums, totals, work, np.array([phase]), counters, *batch, own_losses, thread)
            return counters[0, DONE]

        for number in range(len(windows)):
            for phase in phases:
                if phase == step.SLICES:
                    self.in_turn(
                        [partial(run, number, phase, at, *each) for at, each in enumerate(pairwise(edges))]
                    )
                else:  # its items are small, and threads claim them one by one
                    started = self.now()
                    items = run(number, phase, 0, 0, edges[-1])
                    self.saved += (self.now() - started) * (1 - -(-items // threads) / items if items else 0)

    def gather(self, packet: np.ndarray) -> Callable[[], list[np.ndarray]]:
        """This node's packet stands in for each of the others'. The link carries one swap at a time."""
        self.link_free = (
            max(self.link_free, self.now()) + 8 * (self.nodes - 1) * len(packet) / self.bits_a_second
        )
        packets, arrival = [packet.copy() for _ in range(self.nodes)], self.link_free

        def wait() -> list[np.ndarray]:
            self.saved -= max(arrival - self.now(), 0)
            return packets

        return wait

    def export(self, write: Callable, *arguments: object) -> object:
        """Its threads share Python's lock, so it is charged its time on the cores that are here."""
        started, before = time.perf_counter(), self.now()
        card = write(*arguments)
        self.saved += self.now() - before - (time.perf_counter() - started)
        return card

    def take_steps(self, take: Callable, *arguments: object) -> np.ndarray:
        started = self.now()
        losses = take(*arguments)
        self.in_steps += self.now() - started
        return losses


def project(
    windows: float, nodes: int, cores: int, bits_a_second: float, windows_run: float = WINDOWS_RUN
) -> dict:
    projection, take = Projection(nodes, bits_a_second), trainer.Trainer._take_steps
    users = [
        each
        for name, each in sys.modules.items()
        if name.startswith("wordbreed.") and hasattr(each, "in_parts")
    ]
    patches = [(each, "in_parts", projection.in_parts) for each in users if each is not engine]
    patches += [
        (engine, "in_parts", lambda *given, least: given[2](0, 0)),
        (ray_runner, "this_machine", lambda: Node(cores, 0)),
        (runner, "this_machine", lambda: Node(cores, 0)),
        (stages, "this_machine", lambda: Node(cores, 0)),
        (stages, "write_run_export", partial(projection.export, stages.write_run_export)),
        (engine, "run_phases", projection.run_phases),
        (trainer.Trainer, "_take_steps", lambda *given: projection.take_steps(take, *given)),
    ]
    with ExitStack() as stack:
        if nodes > 1:
            share = groups.Member(0, nodes, "", ("", 0), 0)
            patches += [
                (engines, "gather_packets", projection.gather),
                (workers, "Trainer", lambda *given: trainer.Trainer(*given[:-1], share)),
            ]
        for patch in patches:
            stack.enter_context(mock.patch.object(*patch))
        run = stack.enter_context(scratch_copy(prepared()))
        settings = {"train.windows": int(windows_run), "train.batch": default_batch(windows, 32)}
        settings |= {
            "workers": 0,
            "train.threads": cores,
            "tracking.enabled": False,
            "train.dense_rate": 0.01,
        }
        seconds = projection.seconds_of(lambda: wordbreed.train(run, settings))
    return {"steps": projection.in_steps * windows / windows_run, "rest": seconds - projection.in_steps}


if __name__ == "__main__":
    with scratch_copy(prepared("reuters21578")) as small:  # compiles and imports
        wordbreed.train(small, {"train.windows": 1_000_000, "tracking.enabled": False})
    rows = []
    for title, (budget, cases) in CASES.items():
        found = [
            cached("projection", [training_version(), budget, each], partial(project, budget, *each))
            for each in cases
        ]
        for (nodes, cores, _), row in zip(cases, found, strict=True):
            seconds, one_core = sum(row.values()), found[0]
            gains = sum(one_core.values()) / seconds, one_core["steps"] / row["steps"]
            rows.append([title, nodes, cores, f"{seconds:,.0f}", *(f"{each:.1f}" for each in gains)])
    print_table(["Corpus", "Nodes", "Cores in each", "Seconds", "Speed-up", "Of the steps alone"], rows)
