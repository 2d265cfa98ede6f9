"""Which rounds a run has, and what each searches.

A short round favours whatever pays at once, such as a low learning rate late in a run. So the learning
rates are searched only at the start, where a round is a good part of all the training so far, and the
small dictionaries make it cheap. The decays are searched later, once the text has begun to repeat. Between
searches the winners train on alone, with all the hardware.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .settings import DECAYS, RATES, BreedingSettings

EARLY = 0.1  # the part of a run that is early if it has no curriculum
FEWEST_EARLY_ROUNDS = 4
LATER_SEARCHES, SEARCH_LENGTH = (0.2, 0.55), 0.04  # parts of what follows the early rounds
ROUNDS_WITHOUT_SEARCH = 3


@dataclass(frozen=True)
class Round:
    number: int
    start: float  # parts of the whole run
    end: float
    searches: tuple[str, ...]
    """The genes that it is mainly about (see `genes.py`). With none, only the winners train."""
    early: bool

    def variants(self, settings: BreedingSettings) -> int:
        return settings.variants if self.searches else settings.winners


def schedule(
    settings: BreedingSettings, dictionaries: int, curriculum: float, continued: bool
) -> list[Round]:
    """A `continued` run starts from trained weights and bred learning rates, so it has no early rounds."""
    grows = curriculum > 0 and dictionaries > 1
    early_end = 0.0 if continued else (curriculum if grows else EARLY)
    breeding = settings.variants > 1
    spans: list[tuple[float, float, bool]] = []  # start, end, and whether it is a search
    if settings.rounds:
        spans = [(start, end, breeding) for start, end in _equal_parts(0, 1, settings.rounds)]
    elif not breeding:
        parts = [(0, early_end)] * bool(early_end) + _equal_parts(early_end, 1, ROUNDS_WITHOUT_SEARCH)
        spans = [(start, end, False) for start, end in parts]
    else:
        smaller = dictionaries - 1 if grows else 1
        count = smaller * -(-FEWEST_EARLY_ROUNDS // smaller) * bool(early_end)
        spans = [(start, end, True) for start, end in _equal_parts(0, early_end, count)]
        later = [edge for start in LATER_SEARCHES for edge in (start, start + SEARCH_LENGTH)]
        edges = [early_end + (1 - early_end) * edge for edge in (0, *later)]
        spans += [(start, end, index % 2 == 1) for index, (start, end) in enumerate(pairwise([*edges, 1.0]))]

    rounds = []
    for number, (start, end, search) in enumerate(spans, 1):
        early = end <= early_end + 1e-9
        genes = RATES if early or (number <= 3 and settings.rounds and not continued) else DECAYS
        rounds.append(Round(number, start, end, genes if search else (), early))
    return rounds


def _equal_parts(start: float, end: float, count: int) -> list[tuple[float, float]]:
    return list(pairwise(np.linspace(start, end, count + 1).tolist()))
