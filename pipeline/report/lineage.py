"""The little that the report draws from each round's record, and the words for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...breeding.history import Candidate, FinishedRound, Training, read_rounds
from ...infra.records import Record
from ...infra.storage.store import Store
from ..run_folder.status import describe_value, variant_name

MOST_CANDIDATES = 20_000  # beyond this a browser crawls, so only winners are drawn


@dataclass(eq=False)
class DrawnCandidate:
    name: str
    label: str
    parent: "DrawnCandidate | None"
    loss: float | None
    genes: Record
    changes: dict[str, tuple[object, object]]
    """Each hyperparameter that it changed, by its label, with the parent's value and its own."""
    won: bool
    windows: int
    sources: tuple[str, ...] = ()
    """The names of those that it merges, in runs that merged."""

    def describe_changes(self) -> str:
        changes = ", ".join(
            f"{name} from {describe_value(old)} to {describe_value(new)}"
            for name, (old, new) in self.changes.items()
        )
        merges = f"combined the updates of {self.describe_sources()}"
        done = [merges] * bool(self.sources) + [f"changed {changes}"] * bool(changes)
        return ", and ".join(done) or "changed nothing"

    def describe_sources(self) -> str:
        return f"variants {', '.join(variant_name(each).removeprefix('variant ') for each in self.sources)}"


class DrawnRound(NamedTuple):
    number: int
    words: int
    seconds: float
    candidates: list[DrawnCandidate]
    best: DrawnCandidate
    why: str
    neighbours: list[list[str]]

    @property
    def windows(self) -> int:
        """Of the winner or, if it is a merged model, of its first source."""
        return self.best.windows or self.candidates[0].windows


def gene_label(name: str) -> str:
    return name.replace("_", " ")


def only_winners(training: Training) -> bool:
    return bool(training["rounds"] * training["variants"] > MOST_CANDIDATES)


def read_lineage(store: Store, training: Training) -> Iterator[DrawnRound]:
    parents: dict[str | None, DrawnCandidate] = {}
    for finished in read_rounds(store, training["folder"]):
        drawn: dict[str | None, DrawnCandidate] = {
            each["name"]: _candidate(each, parents.get(each["parent"]), finished)
            for each in finished["candidates"]
            if each["name"] in finished["winners"] or not only_winners(training)
        }
        best, parents = drawn[finished["winners"][0]], drawn
        yield DrawnRound(
            finished["number"],
            finished["dictionary"],
            finished["finished"] - finished["started"],
            list(drawn.values()),
            best,
            _why(best, finished["candidates"]),
            finished["neighbours"],
        )


def _candidate(record: Candidate, parent: DrawnCandidate | None, finished: FinishedRound) -> DrawnCandidate:
    before = parent.genes if parent else finished["candidates"][0]["genes"]  # which has the run's settings
    changes = {
        gene_label(name): (before[name], value)
        for name, value in record["genes"].items()
        if before.get(name, value) != value
    }
    name, won = record["name"], record["name"] in finished["winners"]
    return DrawnCandidate(
        name, variant_name(name), parent, record["loss"], record["genes"], changes, won, record["windows"],
        tuple(sorted(record.get("sources", ()), key=lambda each: (len(each), each))),
    )  # fmt: skip


def _why(best: DrawnCandidate, candidates: list[Candidate]) -> str:
    rivals = {
        each["name"]: each["loss"]
        for each in candidates
        if each["name"] != best.name and each["loss"] is not None
    }
    if len(candidates) == 1:
        return "It had no rival: the model trained on, unchanged." if best.parent else "It had no rival."
    if not rivals:
        return f"Every other variant diverged. It {best.describe_changes()}."
    rival = min(rivals, key=rivals.__getitem__)
    other, own = f"{rivals[rival]:.4f} for {variant_name(rival)}", f"{best.loss:.4f}"
    return (
        f"It had the lowest loss: {own}, against {other}."
        if (best.loss or 0) <= rivals[rival]  # always, but in runs of the first releases
        else f"Its loss was {own}, against {other}, a lead that noise or lower rates explain."
    ) + f" It {best.describe_changes()}."


def ancestry(rounds: list[DrawnRound]) -> list[DrawnCandidate]:
    """The final model and its ancestors, oldest first: the line that the vectors come from."""
    line = [rounds[-1].best]
    while parent := line[-1].parent:
        line.append(parent)
    return line[::-1]
