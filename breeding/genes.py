"""The hyperparameters that are bred, their ranges, and the children of a round's winners.

A short round flatters whatever pays at once: a lower learning rate, less decay, a smaller network. Such a
child can win its round and spoil the run. So it is proposed only where the round is a fair test of it: lower
learning rates at the start and by a wide stride, and less decay or smaller sizes in the run's second half.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from ..infra.errors import require
from ..lm.model.settings import ModelSettings, TrainSettings
from .schedule import Round
from .settings import DECAYS, GENES, RATES, SIZES

Space = dict[str, tuple[float, float]]
Factors = dict[str, float]

FIRST_STRIDE, LEAST_STRIDE = 6.0, 1.5
DECAY_STRIDE, SIZE_STRIDE = 3.0, 1.25
SECOND_HALF = 0.5


@dataclass(frozen=True)
class Genes:
    vector_rate: float  # the learning rates multiply the run's schedule
    dense_rate: float
    ngram_decay: float
    vector_decay: float
    window: int
    hidden: int
    dimensions: int

    @staticmethod
    def of(model: ModelSettings, train: TrainSettings) -> "Genes":
        settings = asdict(model) | asdict(train)
        return Genes(**{name: settings[name] for name in GENES})

    @property
    def shape(self) -> ModelSettings:
        return ModelSettings(window=self.window, dimensions=self.dimensions, hidden=self.hidden)


@dataclass(frozen=True)
class Child:
    parent: int  # its rank among the winners
    genes: Genes


def search_space(declared: Space, model: ModelSettings, train: TrainSettings) -> Space:
    """Check the declared ranges, or else choose ranges around the settings."""
    first = Genes.of(model, train)
    for name, (low, high) in declared.items():
        value = getattr(first, name)
        require(
            low <= value <= high,
            f"breeding.space.{name}",
            [low, high],
            f"include its starting value, {value}",
        )
    if declared:
        return declared
    space: Space = {name: (getattr(first, name) / 100, getattr(first, name) * 100) for name in RATES}
    space |= {"window": (first.window - 2, first.window + 4), "hidden": (first.hidden / 2, first.hidden * 2)}
    if train.optimiser == "adaptive":  # the paper's recipe has no decay
        space |= {"vector_decay": (0, 100)} | ({"ngram_decay": (0, 10_000)} if train.ngrams else {})
    return space


def next_stride(stride: float, parent: Genes, winner: Genes) -> float:
    """The learning rates' stride stays wide until the unchanged child wins."""
    return stride if winner != parent else LEAST_STRIDE


def children(
    parents: Sequence[Genes],
    count: int,
    space: Space,
    planned: Round,
    stride: float,
    random: np.random.Generator,
) -> list[Child]:
    """The best parent unchanged, and then mutants of each parent in turn."""
    rates = [name for name in RATES if name in space]
    if planned.number == 1 and planned.searches == RATES and rates:
        moves = _ladder(rates, count - 1)
    else:
        moves = _choose(_moves(space, planned, stride, count - 1), count - 1, random)
    ranks = [(index + 1) % len(parents) for index in range(count - 1)]
    mutants = (
        Child(rank, _mutate(parents[rank], move, space)) for rank, move in zip(ranks, moves, strict=True)
    )
    return [Child(0, parents[0]), *mutants]


def _ladder(rates: list[str], count: int) -> list[Factors]:
    """Find the learning rates' order of magnitude. It looks further down: too high does lasting harm."""
    rungs = sorted(set(range(-count, count + 1)) - {0}, key=lambda rung: abs(rung + 0.4))[:count]
    closeness = min(2 / max(map(abs, rungs), default=1), 1)
    return [dict.fromkeys(rates, FIRST_STRIDE ** (rung * closeness)) for rung in rungs]


def _moves(space: Space, planned: Round, stride: float, count: int) -> list[Factors]:
    """The changes that this round can judge. If the space has none of them, any of its genes may grow."""

    def together(names: Sequence[str], factor: float) -> list[Factors]:
        return [move] if (move := {name: factor for name in names if name in space}) else []

    def each(names: Sequence[str], factor: float) -> list[Factors]:
        return [{name: factor} for name in names if name in space]

    moves = together(DECAYS, DECAY_STRIDE)
    if planned.searches == RATES:
        if stride < FIRST_STRIDE:
            moves += each(RATES, stride)
        else:  # few children must try the learning rates both ways before anything else
            moves = (together(RATES, stride) + together(RATES, 1 / stride) + moves)[: max(count, 2)]
    elif planned.start < SECOND_HALF:
        moves += each(SIZES, SIZE_STRIDE)
    else:
        moves += together(DECAYS, 1 / DECAY_STRIDE) + each(SIZES, SIZE_STRIDE) + each(SIZES, 1 / SIZE_STRIDE)
    return moves or each(GENES, LEAST_STRIDE)


def _choose(moves: list[Factors], count: int, random: np.random.Generator) -> list[Factors]:
    """Some of the moves or, for more children than moves, all of them and then pairs of other lengths."""
    chosen = [moves[index] for index in sorted(random.permutation(len(moves))[:count])]
    while len(chosen) < count:
        first, second = (moves[index] for index in random.integers(len(moves), size=2))
        chosen.append({name: factor ** random.uniform(0.8, 1.5) for name, factor in (first | second).items()})
    return chosen


def _mutate(genes: Genes, factors: Factors, space: Space) -> Genes:
    for name, factor in factors.items():
        value, (low, high) = getattr(genes, name), space[name]
        if name not in SIZES:
            # No factor can leave 0, so from there a step up is the default.
            wanted = value * factor if value or factor < 1 else getattr(TrainSettings, name)
            changed = min(max(float(f"{wanted:.4g}"), low), high)
        else:
            step = 2 if name == "window" else max(round(value * (SIZE_STRIDE - 1)), 1)
            step = step // 16 * 16 or step if name == "hidden" else step  # whole SIMD vectors cost no more
            step *= 1 if factor > 1 else -1
            least, most = ModelSettings.LIMITS[name]
            # At the edge of its range a size turns back, so that the child still differs.
            fitting = (
                size for size in (value + step, value - step) if max(low, least) <= size <= min(high, most)
            )
            changed = next(fitting, value)
        genes = replace(genes, **{name: changed})  # type: ignore[arg-type]
    return genes
