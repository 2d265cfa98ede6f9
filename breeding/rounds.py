"""The rounds, as the driver runs them: children, training, merging, selection, commit, pruning.

The driver holds only the last round's record, so it resumes from that and its memory stays flat.
One lineage is the same loop with one variant.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace

from ..data.corpus.prepared import Corpus
from ..infra.errors import WordbreedError
from ..infra.messages import progress
from ..infra.records import Record
from ..infra.running.runner import Notice, Runner, Unit
from .genes import FIRST_STRIDE, Genes, children, next_stride, search_space
from .history import MERGED, VERSION, read_rounds, round_folder, winners
from .neighbours import watched_neighbours
from .placement import Placer
from .plan import Plan
from .selection import compare, indifferent_to_higher_rates, ranked
from .workers import found_lineage, merge_siblings, train_variant

# A sibling whose loss is this much above the best one's would only spoil a merger.
MERGE_WITHIN = 1.1


class Rounds:
    def __init__(self, plan: Plan, runner: Runner, checkpoint_seconds: float) -> None:
        self.plan, self.runner, self.store = plan, runner, runner.store
        self.checkpoint_seconds = checkpoint_seconds
        self.corpus = Corpus(self.store, plan.corpus)
        self.space = search_space(plan.breeding.space, plan.first_genes)
        self.last: Record | None = None
        for finished in read_rounds(self.store, plan.folder):
            self.last = finished

    def play(self) -> Iterator[Record]:
        """Run the rounds that are left, yielding each one's record once it is committed."""
        total, done = self.plan.breeding.rounds, self.last["number"] if self.last else 0
        self._prune()
        if done == total:
            return
        plan = self.plan
        placer = Placer(self.runner, plan.model, plan.train, self.corpus.sizes[-1])
        with progress("Training", done / total) as show:
            for number in range(done + 1, total + 1):
                self.placement = placer.place(plan.breeding.variants, plan.train.windows / total)
                self.runner.tell(Notice("placement", f"Training {self.placement.describe()}.", "info"))
                placed = replace(plan.train, device=self.placement.device, threads=self.placement.cpus)
                self.plan = replace(plan, train=placed)
                record = self._round(number, lambda part, before=number - 1: show((before + part) / total))  # type: ignore[misc]
                self.last = self.store.commit(f"{round_folder(self.plan.folder, number)}.json", record)
                self._prune()
                yield self.last

    def _round(self, number: int, show: Callable[[float], None]) -> Record:
        plan, started = self.plan, time.time()
        parents = winners(self.last) if self.last else [self._founder()]
        stride = self.last["stride"] if self.last else FIRST_STRIDE
        candidates = self._train(number, parents, stride, show)
        remaining, after_merger = 1 - number / plan.breeding.rounds, parents[0].get("kind") == MERGED
        candidates = [compare(each, candidates[0], remaining, after_merger) for each in candidates]
        indifferent = indifferent_to_higher_rates(candidates)
        if not ranked(candidates):
            kept = f"Round {number - 1} is intact in {self.store.uri}. " if self.last else ""
            raise WordbreedError(
                f"Every variant diverged in round {number}. {kept}"
                "Lower train.vector_rate and train.dense_rate."
            )
        if merged := self._merge(number, parents, ranked(candidates)):
            candidates.append(compare(merged, candidates[0], remaining, after_merger))
        best = ranked(candidates)[: plan.breeding.winners]
        return {
            "version": VERSION,
            "number": number,
            "dictionary": plan.dictionary(number) - 2,
            "device": self.placement.device,
            "hardware": self.placement.describe(),
            "fallback": self.placement.fallback,
            "candidates": [
                {key: value for key, value in each.items() if key != "parts"} for each in candidates
            ],
            "winners": [candidate["name"] for candidate in best],
            "stride": next_stride(
                stride, Genes(**parents[0]["genes"]), Genes(**best[0]["genes"]), indifferent
            ),
            "neighbours": watched_neighbours(
                self.corpus, best[0]["file"], plan.dictionary(number), plan.breeding.watch
            ),
            "started": min(started, *(candidate["started"] for candidate in candidates)),
            "finished": time.time(),
        }

    def _founder(self) -> Record:
        name = f"{round_folder(self.plan.folder, 0)}/founder"
        record = self._run_alone(Unit(name, found_lineage, (name, self.plan)))
        return {**record, "name": None, "genes": asdict(self.plan.first_genes)}

    def _train(
        self, number: int, parents: list[Record], stride: float, show: Callable[[float], None]
    ) -> list[Record]:
        plan, placement = self.plan, self.placement
        genes = [Genes(**parent["genes"]) for parent in parents]
        brood = children(genes, plan.breeding.variants, self.space, stride, number, plan.random(number))
        units, described = [], []
        for variant, child in enumerate(brood):
            name, parent = f"{round_folder(plan.folder, number)}/{variant}", parents[child.parent]
            arguments = (name, plan, number, variant, child.genes, parent["file"], self.checkpoint_seconds)
            units.append(
                Unit(
                    name,
                    train_variant,
                    arguments,
                    cpus=placement.cpus,
                    gpus=placement.gpus,
                    members=placement.members,
                )
            )
            described.append(
                {
                    "name": f"{number}.{variant}",
                    "kind": "mutated" if variant else "unchanged",
                    "parent": parent["name"],
                    "genes": asdict(child.genes),
                }
            )
        return [
            each | record for each, record in zip(described, self.runner.run("", units, show), strict=True)
        ]

    def _merge(self, number: int, parents: list[Record], ranking: list[Record]) -> Record | None:
        lead = ranking[0]
        parent = next(parent for parent in parents if parent["name"] == lead["parent"])
        siblings = [
            each
            for each in ranking
            if each["parent"] == lead["parent"]
            and each["genes"]["dimensions"] == parent["genes"]["dimensions"]
            and each["loss"] <= lead["loss"] * MERGE_WITHIN
        ]
        if not self.plan.breeding.merge or len(siblings) < 2 or siblings[0] is not lead:
            return None
        name = f"{round_folder(self.plan.folder, number)}/{MERGED}"
        arguments = (name, self.plan, number, parent["file"], [each["file"] for each in siblings])
        record = self._run_alone(
            Unit(name, merge_siblings, arguments, cpus=self.placement.cpus, gpus=self.placement.gpus)
        )
        sources = [each["name"] for each in siblings]
        return {**lead, **record, "name": f"{number}.{MERGED}", "kind": MERGED, "sources": sources}

    def _run_alone(self, unit: Unit) -> Record:
        return self.runner.run("", [unit], lambda _: None)[0]

    def _prune(self) -> None:
        """Once a round is committed, only its winners' checkpoints are ever read again."""
        if self.last:
            kept = {winner["file"] for winner in winners(self.last)}
            for number in (self.last["number"] - 1, self.last["number"]):
                names = self.store.written(round_folder(self.plan.folder, number))
                self.store.delete(*(name for name in names if name not in kept))
