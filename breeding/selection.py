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
TIMIDITY = 0.18


def compare(candidate: Record, unchanged: Record, remaining: float) -> Record:
    """The candidate, with its difference from the unchanged child, and the `merit` that ranks it."""
    if candidate["loss"] is None:
        return {**candidate, "difference": None, "standard_error": None, "merit": None}
    rates = [(unchanged["genes"][name], candidate["genes"][name]) for name in RATES]
    caution = sum(max(1 - after / before, 0) for before, after in rates)
    merit = candidate["loss"] * (1 + TIMIDITY * remaining * caution)
    difference = error = None
    if unchanged["loss"] is not None:
        difference, error = paired_difference(candidate["parts"], unchanged["parts"])
        merit += STANDARD_ERRORS * error
    return {**candidate, "difference": difference, "standard_error": error, "merit": merit}


def ranked(candidates: Sequence[Record]) -> list[Record]:
    """Those that did not diverge, the best first. A tie goes to the earliest: the unchanged child."""
    return sorted((each for each in candidates if each["merit"] is not None), key=lambda each: each["merit"])
