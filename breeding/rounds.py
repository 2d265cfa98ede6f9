"""The rounds, as the driver runs them: children, training, selection, commit, pruning.

The driver holds only the last round's record, so it resumes from that and its memory stays flat.
A single model is the same loop with one variant.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import cast

from ..data.corpus.prepared import Corpus
from ..infra.errors import WordbreedError
from ..infra.messages import progress
from ..infra.records import Record
from ..infra.running.runner import Notice, Runner, Unit
from ..lm.validation import paired_difference
from .genes import FIRST_STRIDE, Child, Genes, children, next_stride, search_space
from .history import VERSION, Candidate, FinishedRound, read_rounds, round_folder, winners
from .neighbours import watched_neighbours
from .placement import Placement, Placer
from .plan import Plan
from .schedule import Round
from .settings import RATES
from .workers import Assignment, initialise, train_variant


class Rounds:
    def __init__(self, plan: Plan, runner: Runner, checkpoint_seconds: float) -> None:
        self.plan, self.runner, self.store = plan, runner, runner.store
        self.checkpoint_seconds = checkpoint_seconds
        self.corpus = Corpus(self.store, plan.corpus)
        self.space = search_space(plan.breeding.space, plan.model, plan.train)
        self.placer = Placer(runner, plan.model, self.corpus.sizes[-1], plan.train)
        self.last: FinishedRound | None = None
        for finished in read_rounds(self.store, plan.folder):
            self.last = finished

    def play(self) -> Iterator[FinishedRound]:
        """Run the rounds that are left, yielding each one's record once it is committed."""
        plan, done = self.plan, self.last["number"] if self.last else 0
        self._prune()
        if done == len(plan.rounds):
            return
        costs = [(each.end - each.start) * plan.variants(each) for each in plan.rounds]
        with progress("Training", sum(costs[:done]) / sum(costs)) as show:

            def show_part(index: int, part: float) -> None:
                show((sum(costs[:index]) + part * costs[index]) / sum(costs))

            for planned in plan.rounds[done:]:
                record = self._round(planned, partial(show_part, planned.number - 1))
                name = f"{round_folder(plan.folder, planned.number)}.json"
                self.last = cast(FinishedRound, self.store.commit(name, dict(record)))
                self._prune()
                yield self.last

    def _round(self, planned: Round, show: Callable[[float], None]) -> FinishedRound:
        plan, started, number = self.plan, time.time(), planned.number
        parents = winners(self.last) if self.last else [self._first_parent()]
        genes = [replace(plan.first_genes, **parent["genes"]) for parent in parents]
        stride = self.last["stride"] if self.last else FIRST_STRIDE
        brood = [Child(rank, each) for rank, each in enumerate(genes)]
        if planned.searches:
            brood = children(genes, plan.breeding.variants, self.space, planned, stride, plan.random(number))
        windows = plan.train.windows * (planned.end - planned.start)
        placement = self.placer.place(len(brood), plan.batch(planned), windows)
        self.runner.tell(Notice("placement", f"Training {placement.describe()}.", "info"))
        candidates = self._train(planned, brood, parents, placement, show)

        # A tie goes to the earliest, which is the unchanged child.
        best = sorted(
            (each for each in candidates if each["loss"] is not None), key=lambda each: each["loss"]
        )
        if not best:
            kept = f"Round {number - 1} is intact in {self.store.uri}. " if self.last else ""
            remedy = "Lower train.vector_rate and train.dense_rate."
            raise WordbreedError(f"Every variant diverged in round {number}. {kept}{remedy}")
        # The first round favours high learning rates, so the second may still have to lower them.
        size, on_rates = plan.dictionary(planned), planned.searches == RATES and number > 1
        return {
            "version": VERSION,
            "number": number,
            "dictionary": size - 2,
            "device": placement.device,
            "hardware": placement.describe(),
            "fallback": placement.fallback,
            "candidates": [_compared(each, candidates[0]) for each in candidates],
            "winners": [candidate["name"] for candidate in best[: plan.breeding.winners]],
            "stride": next_stride(stride, genes[0], Genes(**best[0]["genes"])) if on_rates else stride,
            "neighbours": watched_neighbours(self.corpus, best[0]["file"], size, plan.breeding.watch),
            "started": min(started, *(candidate["started"] for candidate in candidates)),
            "finished": time.time(),
        }

    def _first_parent(self) -> Candidate:
        name = f"{round_folder(self.plan.folder, 0)}/founder"
        [record] = self.runner.run("", [Unit(name, initialise, (name, self.plan))], lambda _: None)
        return cast(Candidate, {**record, "name": None, "genes": {}})

    def _train(
        self,
        planned: Round,
        brood: list[Child],
        parents: list[Candidate],
        placement: Placement,
        show: Callable[[float], None],
    ) -> list[Record]:
        plan = replace(
            self.plan, train=replace(self.plan.train, device=placement.device, threads=placement.cpus)
        )
        units, described = [], []
        for variant, child in enumerate(brood):
            name, parent = f"{round_folder(plan.folder, planned.number)}/{variant}", parents[child.parent]
            assignment = Assignment(name, plan, planned, child.genes, parent["file"], self.checkpoint_seconds)
            units.append(
                Unit(
                    name,
                    train_variant,
                    (assignment,),
                    cpus=placement.cpus,
                    gpus=placement.gpus,
                    members=placement.members,
                )
            )
            described.append(
                {
                    "name": f"{planned.number}.{variant}",
                    "kind": "mutated" if variant and planned.searches else "unchanged",
                    "parent": parent["name"],
                    "genes": asdict(child.genes),
                }
            )
        return [
            each | record for each, record in zip(described, self.runner.run("", units, show), strict=True)
        ]

    def _prune(self) -> None:
        """Once a round is committed, only its winners' checkpoints are ever read again."""
        if self.last:
            kept = {winner["file"] for winner in winners(self.last)}
            for number in (self.last["number"] - 1, self.last["number"]):
                names = self.store.written(round_folder(self.plan.folder, number))
                self.store.delete(*(name for name in names if name not in kept))


def _compared(candidate: Record, unchanged: Record) -> Candidate:
    """Replace a candidate's loss on each part by its difference from the unchanged child."""
    known = candidate["loss"] is not None and unchanged["loss"] is not None
    difference, error = paired_difference(candidate["parts"], unchanged["parts"]) if known else (None, None)
    rest = {key: value for key, value in candidate.items() if key != "parts"}
    return cast(Candidate, {**rest, "difference": difference, "standard_error": error})
