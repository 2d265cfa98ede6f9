"""The hyperparameters that are bred, their ranges, and the children of a round's winners.

Rates are searched in opposed pairs, one child up and one down by the same stride. The stride starts wide,
so that a poor first guess is left in a round or two, and narrows each time the parent's rates hold.
Rates far too low learn nothing, and nor do those a stride away, so until higher rates hurt, it widens.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..infra.errors import require
from ..lm.model.settings import ModelSettings, TrainSettings
from .settings import RATES, SIZES

Space = dict[str, tuple[float, float]]

WIDEST_STRIDE, FIRST_STRIDE, LEAST_STRIDE = 36.0, 6.0, 1.3
SIZE_STRIDE = 1.2


@dataclass(frozen=True)
class Genes:
    vector_rate: float  # the rates multiply the run's schedule
    dense_rate: float
    window: int
    hidden: int
    dimensions: int

    @staticmethod
    def of(model: ModelSettings, train: TrainSettings) -> "Genes":
        return Genes(train.vector_rate, train.dense_rate, model.window, model.hidden, model.dimensions)

    @property
    def shape(self) -> ModelSettings:
        return ModelSettings(window=self.window, dimensions=self.dimensions, hidden=self.hidden)


@dataclass(frozen=True)
class Child:
    parent: int  # its rank among the winners
    genes: Genes


def search_space(declared: Space, first: Genes) -> Space:
    """The declared ranges, checked, or else ranges around the first genes."""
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
    return {
        **{name: (getattr(first, name) / 100, getattr(first, name) * 100) for name in RATES},
        "window": (first.window - 2, first.window + 2),
        "hidden": (first.hidden / 1.5, first.hidden * 1.5),
    }


def next_stride(stride: float, parent: Genes, winner: Genes, indifferent: bool) -> float:
    """`indifferent` says that higher rates were tried, and did no harm."""
    if any(getattr(parent, name) != getattr(winner, name) for name in RATES):
        return min(stride, FIRST_STRIDE)
    if indifferent and stride >= FIRST_STRIDE:
        return WIDEST_STRIDE
    return max(math.sqrt(stride), LEAST_STRIDE)


def children(
    parents: Sequence[Genes],
    count: int,
    space: Space,
    stride: float,
    number: int,
    random: np.random.Generator,
) -> list[Child]:
    """The best parent unchanged, and then mutants of each parent in turn, for round `number`."""
    rates = [name for name in RATES if name in space]
    moves = (
        _ladder(rates, count - 1)
        if number == 1 and rates
        else _moves(space, count - 1, stride, number, random)
    )
    ranks = [(index + 1) % len(parents) for index in range(count - 1)]
    mutants = (
        Child(rank, _mutate(parents[rank], move, space)) for rank, move in zip(ranks, moves, strict=False)
    )
    return [Child(0, parents[0]), *mutants]


def _ladder(rates: list[str], count: int) -> list[dict[str, float]]:
    """The first round only finds the rates' order of magnitude. It looks further down than up, since a rate
    that is too low only wastes the round, and one that is too high does lasting damage."""
    rungs = sorted((rung for rung in range(-count, count + 1) if rung), key=lambda rung: abs(rung + 0.6))[
        :count
    ]
    closeness = min(2 / max(map(abs, rungs), default=1), 1)
    return [dict.fromkeys(rates, FIRST_STRIDE ** (rung * closeness)) for rung in rungs]


def _moves(
    space: Space, count: int, stride: float, number: int, random: np.random.Generator
) -> list[dict[str, float]]:
    """Factors for genes, in families of three: rates up, the same rates down, and one size changed."""
    rates, sizes = ([name for name in names if name in space] for names in (RATES, SIZES))
    moves: list[dict[str, float]] = []
    while len(moves) < count:
        # Rates are usually wrong together; once their size is known, each is also tried alone.
        choices = [rates, *([name] for name in rates if stride <= FIRST_STRIDE)]
        moved = choices[(max(number - 2, 0) + len(moves) // 3) % len(choices)]
        reach = stride ** random.uniform(0.5, 1) if moves else stride
        pair = [dict.fromkeys(moved, factor) for factor in (reach, 1 / reach) if moved]
        resized = [{str(random.choice(sizes)): SIZE_STRIDE ** random.choice([-1, 1])}] if sizes else []
        family = pair + resized
        moves += (
            family if count >= len(family) else [family[index] for index in random.permutation(len(family))]
        )
    return moves


def _mutate(genes: Genes, factors: dict[str, float], space: Space) -> Genes:
    for name, factor in factors.items():
        value, (low, high) = getattr(genes, name), space[name]
        if name in RATES:
            changed = min(max(float(f"{value * factor:.4g}"), low), high)
        else:
            step = 2 if name == "window" else max(round(value * (SIZE_STRIDE - 1)), 1)
            step *= 1 if factor > 1 else -1
            least, most = ModelSettings.LIMITS[name]
            # At the edge of its range a size turns back, so that the child still differs.
            fitting = (
                size for size in (value + step, value - step) if max(low, least) <= size <= min(high, most)
            )
            changed = next(fitting, value)
        genes = replace(genes, **{name: changed})  # type: ignore[arg-type]
    return genes
