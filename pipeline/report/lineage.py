"""The little that the report draws from each round's record."""

from collections.abc import Iterator
from typing import NamedTuple

from ...breeding.history import read_rounds
from ...infra.records import Record
from ...infra.storage.store import Store

GENES = {
    "vector_rate": "vector rate",
    "dense_rate": "dense rate",
    "window": "window",
    "hidden": "hidden",
    "dimensions": "dimensions",
}
MOST_CANDIDATES = 20_000  # beyond this a browser crawls, so only winners are drawn


class Candidate(NamedTuple):
    name: str
    kind: str
    parent: str | None
    loss: float | None
    genes: tuple[float, ...]  # in the order of GENES
    won: bool
    improved: bool  # on the unchanged child


class Round(NamedTuple):
    number: int
    words: int
    seconds: float
    candidates: list[Candidate]
    best: Candidate
    neighbours: list[list[str]]


def only_winners(training: Record) -> bool:
    return bool(training["rounds"] * training["variants"] > MOST_CANDIDATES)


def read_lineage(store: Store, training: Record) -> Iterator[Round]:
    for finished in read_rounds(store, training["folder"]):
        candidates = [
            Candidate(
                each["name"],
                each["kind"],
                each["parent"],
                each["loss"],
                tuple(each["genes"][name] for name in GENES),
                each["name"] in finished["winners"],
                (each["difference"] or 0) < 0,
            )
            for each in finished["candidates"]
            if each["name"] in finished["winners"] or not only_winners(training)
        ]
        best = next(each for each in candidates if each.name == finished["winners"][0])
        seconds = finished["finished"] - finished["started"]
        yield Round(
            finished["number"], finished["dictionary"], seconds, candidates, best, finished["neighbours"]
        )


def ancestry(rounds: list[Round]) -> list[Candidate]:
    """The last round's best and its ancestors, oldest first: the line that the vectors come from."""
    line = [rounds[-1].best]
    for earlier in reversed(rounds[:-1]):
        line.append(next(each for each in earlier.candidates if each.name == line[-1].parent))
    return line[::-1]
