"""The hyperparameters that are bred, their ranges, and the children of a round's winners.

A round varies the learning rates or the decays in opposed pairs, one child up and one down, and gives every
third child another size. The learning rates' stride starts wide, so that a poor first guess is left in a
round or two, and narrows each time that the parent's rates win.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from ..infra.errors import require
from ..lm.model.settings import ModelSettings, TrainSettings
from .settings import DECAYS, GENES, RATES, SIZES

Space = dict[str, tuple[float, float]]
Factors = dict[str, float]

FIRST_STRIDE, LEAST_STRIDE = 6.0, 1.5
DECAY_STRIDE, SIZE_STRIDE = 3.0, 1.25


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
    space |= {"window": (first.window - 2, first.window + 2), "hidden": (first.hidden / 2, first.hidden * 2)}
    if train.optimiser == "adaptive":  # the paper's recipe has no decay
        space |= {"vector_decay": (0, 100)} | ({"ngram_decay": (0, 10_000)} if train.ngrams else {})
    return space


def next_stride(stride: float, parent: Genes, winner: Genes) -> float:
    moved = any(getattr(parent, name) != getattr(winner, name) for name in RATES)
    return stride if moved else max(math.sqrt(stride), LEAST_STRIDE)


def children(
    parents: Sequence[Genes],
    count: int,
    space: Space,
    searches: Sequence[str],
    stride: float,
    turn: int,
    random: np.random.Generator,
) -> list[Child]:
    """The best parent unchanged, and then mutants of each parent in turn.

    `turn` counts the earlier rounds that searched these genes. If the space has none of them, others vary.
    """
    names = next(filter(None, ([n for n in each if n in space] for each in (searches, RATES, DECAYS))), [])
    on_rates = bool(set(names) & set(RATES))
    if on_rates and not turn and set(names) <= set(searches):
        moves = _ladder(names, count - 1)
    else:
        sizes = [name for name in SIZES if name in space]
        moves = _moves(names, sizes, count - 1, stride if on_rates else DECAY_STRIDE, turn, random)
    ranks = [(index + 1) % len(parents) for index in range(count - 1)]
    mutants = (
        Child(rank, _mutate(parents[rank], move, space)) for rank, move in zip(ranks, moves, strict=False)
    )
    return [Child(0, parents[0]), *mutants]


def _ladder(rates: list[str], count: int) -> list[Factors]:
    """Find the learning rates' order of magnitude. It looks further down: too high does lasting harm."""
    rungs = sorted(set(range(-count, count + 1)) - {0}, key=lambda rung: abs(rung + 0.6))[:count]
    closeness = min(2 / max(map(abs, rungs), default=1), 1)
    return [dict.fromkeys(rates, FIRST_STRIDE ** (rung * closeness)) for rung in rungs]


def _moves(
    names: list[str], sizes: list[str], count: int, stride: float, turn: int, random: np.random.Generator
) -> list[Factors]:
    """Factors for genes, in families of three: some up, the same down, and one size changed."""
    # The genes are usually wrong together. Once that is mended, each is tried alone.
    together = [names] * (3 if stride >= FIRST_STRIDE else 1)
    choices = [*together, *([name] for name in names)]
    # Larger first: a network can grow at no cost to what it has learnt.
    resizings = [{name: SIZE_STRIDE**direction} for direction in (1, -1) for name in sizes]
    moves: list[Factors] = []
    while len(moves) < count:
        number = turn + len(moves) // max(2 * bool(names) + bool(sizes), 1)
        reach = stride ** random.uniform(0.5, 1.5) if moves else stride
        family = [
            dict.fromkeys(choices[number % len(choices)], factor) for factor in (reach, 1 / reach) if names
        ]
        family += [resizings[(number - 1) % len(resizings)]] if sizes else []
        moves += (
            family if count >= len(family) else [family[each] for each in random.permutation(len(family))]
        )
    return moves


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
