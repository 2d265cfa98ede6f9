"""Copying finished rounds to MLflow: a child run for each candidate, and the winner's points on the parent.

The parent's tag counts the rounds that are complete. Within a round, runs are found by name and points carry
their records' times, so a sync may be killed or repeated anywhere.
"""

from collections.abc import Callable

from ...breeding.history import Candidate, FinishedRound, Training, fallbacks, read_rounds, winners
from ...infra.storage.store import Store
from ...infra.tracking.client import PARENT_TAG, Point, Run, Tracker
from ..run_folder.status import variant_name

SYNCED_TAG = "wordbreed.rounds_synced"
STEPS_PER_ROUND = 100  # so that the curves of a lineage join up in one chart


def end_children(tracker: Tracker, parent: Run) -> None:
    for child in tracker.runs({PARENT_TAG: parent.id}, "RUNNING"):
        if not child.deleted:
            tracker.set_status(child, "KILLED")


def copy_rounds(
    tracker: Tracker, parent: Run, store: Store, training: Training, go_on: Callable[[], bool]
) -> bool:
    """Returns whether all were copied. `go_on` is asked before each."""
    count = parent.tags.get(SYNCED_TAG, "")
    first, begun = int(count) + 1 if count.isdecimal() else 1, None
    for finished in read_rounds(store, training["folder"], first):
        if not go_on():
            return False
        if begun is None:
            # Only this round can have been begun, unless the count has been deleted.
            wanted = {PARENT_TAG: parent.id} | ({"round": str(first)} if first > 1 else {})
            begun = {run.name: run for run in tracker.runs(wanted)}
        for candidate in finished["candidates"]:
            _copy_candidate(tracker, parent, finished, candidate, begun)
        tags = {
            "round": f"{finished['number']} of {training['rounds']}",
            "winner": variant_name(finished["winners"][0]),
            **({"hardware": finished["hardware"]} if "hardware" in finished else {}),
            **({"fallback": causes[-1]} if (causes := fallbacks([finished])) else {}),
        }
        tracker.log(parent, _round_points(finished), tags=tags)
        tracker.log(parent, tags={SYNCED_TAG: finished["number"]})
    return True


def _copy_candidate(
    tracker: Tracker, parent: Run, finished: FinishedRound, candidate: Candidate, begun: dict[str, Run]
) -> None:
    number, started, ended = finished["number"], candidate["started"], candidate["finished"]
    won, name = candidate["name"] in finished["winners"], f"round {number}, {variant_name(candidate['name'])}"
    run = begun.get(name) or begun.get(candidate["name"])  # earlier releases named a run as its record does
    if run and run.deleted:
        return
    tags = {PARENT_TAG: parent.id, "wordbreed.kind": "candidate", "round": number, "won": str(won).lower()}
    run = run or tracker.create(name, started, tags | ({"winner": "★ won"} if won else {}))
    params = {
        **candidate["genes"],
        "name": candidate["name"],
        "round": number,
        "kind": candidate["kind"],
        "parent": candidate["parent"] or "none",
        "dictionary": finished["dictionary"],
        "device": finished["device"],
        **{key: value for key in ("engine", "fallback") if (value := candidate.get(key))},
        **({"merged_from": " ".join(candidate["sources"])} if "sources" in candidate else {}),
    }
    scores = {
        "validation_loss": candidate["loss"],
        "difference": candidate.get("difference"),
        "standard_error": candidate.get("standard_error"),
        "windows_per_second": _speed([candidate]),
        "won": won,
    }
    points = [Point(key, value, ended, number) for key, value in scores.items() if value is not None]
    for index, loss in enumerate(candidate["curve"], 1):
        part = index / len(candidate["curve"])
        step = round((number - 1 + part) * STEPS_PER_ROUND)
        points.append(Point("training_loss", loss, started + part * (ended - started), step))
    tracker.log(run, points, params)
    tracker.set_status(run, "FAILED" if candidate["loss"] is None else "FINISHED", ended)


def _round_points(finished: FinishedRound) -> list[Point]:
    best = winners(finished)[0]
    values = {
        "validation_loss": best["loss"],
        "dictionary_words": finished["dictionary"],
        "windows_per_second": _speed(finished["candidates"]),
        "round_seconds": finished["finished"] - finished["started"],
        **{f"winner/{name}": value for name, value in best["genes"].items()},
    }
    at, number = finished["finished"], finished["number"]
    return [Point(key, value, at, number) for key, value in values.items() if isinstance(value, int | float)]


def _speed(candidates: list[Candidate]) -> float | None:
    seconds = sum(each["seconds"] for each in candidates)
    return sum(each["windows"] for each in candidates) / seconds if seconds else None
