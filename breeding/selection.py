"""Ranking a round's candidates by their loss on the same frozen pairs.

Each is compared with the unchanged child, part by part, and has to beat it by more than the noise.
A lower rate also pays a handicap: it always looks better for a while, because it only stops shaking
the weights, which the schedule will do for every lineage by the end.
"""

from collections.abc import Sequence

from ..infra.records import Record
from ..lm.validation import STANDARD_ERRORS, paired_difference
from .settings import RATES

# Halving both rates gains about this share of the loss at once, times the share of the run still to come.
# It gains more after a merger, which has averaged out the shaking that a child's steps bring back.
TIMIDITY, TIMIDITY_AFTER_MERGER = 0.18, 0.3
HARMLESS = 1.02  # times the unchanged child's loss


def compare(candidate: Record, unchanged: Record, remaining: float, after_merger: bool = False) -> Record:
    """The candidate, with its difference from the unchanged child, and the `merit` that ranks it."""
    if candidate["loss"] is None:
        return {**candidate, "difference": None, "standard_error": None, "merit": None}
    rates = [(unchanged["genes"][name], candidate["genes"][name]) for name in RATES]
    caution = sum(max(1 - after / before, 0) for before, after in rates)
    timidity = TIMIDITY_AFTER_MERGER if after_merger else TIMIDITY
    merit = candidate["loss"] * (1 + timidity * remaining * caution)
    difference = error = None
    if unchanged["loss"] is not None:
        difference, error = paired_difference(candidate["parts"], unchanged["parts"])
        merit += STANDARD_ERRORS * error
    return {**candidate, "difference": difference, "standard_error": error, "merit": merit}


def indifferent_to_higher_rates(candidates: Sequence[Record]) -> bool:
    """Whether some were tried, and none was clearly worse than the unchanged child, which comes first."""
    unchanged = candidates[0]
    losses = [
        each["loss"]
        for each in candidates
        if any(each["genes"][name] > unchanged["genes"][name] for name in RATES)
    ]
    if not losses or None in (*losses, unchanged["loss"]):
        return False
    return bool(max(losses) <= unchanged["loss"] * HARMLESS)


def ranked(candidates: Sequence[Record]) -> list[Record]:
    """Those that did not diverge, the best first. A tie goes to the earliest: the unchanged child."""
    return sorted((each for each in candidates if each["merit"] is not None), key=lambda each: each["merit"])
