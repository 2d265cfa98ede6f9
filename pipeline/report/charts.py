"""Charts with the round across: the validation loss, the probe, and each hyperparameter that was bred."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from markupsafe import Markup

from ..run_folder.status import describe_value
from .lineage import DrawnRound, ancestry, gene_label
from .svg import Drawing, tag, text

LEFT, RIGHT = 14, 3  # percent of the width
TOP, BOTTOM = 34, 38
PROBE_NOISE = 0.3  # points


class Axes:
    def __init__(self, height: int, rounds: int, values: Sequence[float], log: bool = False) -> None:
        self.height, self.rounds = height, rounds
        self.scale = math.log10 if log else float
        low, high = self.scale(min(values)), self.scale(max(values))
        margin = (high - low) * 0.08 or abs(high) * 0.05 or 1.0
        self.low, self.high = low - margin, high + margin
        self.ticks = _log_ticks(self.low, self.high) if log else _ticks(self.low, self.high, height // 35)

    def x(self, number: float) -> str:
        return f"{LEFT + (number - 0.5) / self.rounds * (100 - LEFT - RIGHT):.2f}%"

    def y(self, value: float) -> float:
        part = (self.high - self.scale(value)) / (self.high - self.low)
        return TOP + part * (self.height - TOP - BOTTOM)

    def frame(self, title: str) -> Iterator[Markup]:
        yield text(title, 0, 16, "start strong")
        left, right = self.x(0.5), self.x(self.rounds + 0.5)
        for tick in self.ticks:
            yield tag("line", css="grid", x1=left, x2=right, y1=self.y(tick), y2=self.y(tick))
            yield text(f"{tick:.6g}", left, self.y(tick) + 4, "end small", dx=-5)
        for number in _ticks(1, self.rounds, 9, least=1):
            yield text(f"{number:g}", self.x(number), self.height - BOTTOM + 16)
        yield text("round", self.x((self.rounds + 1) / 2), self.height - 5)

    def dots(self, rows: Mapping[int, Sequence[float]], css: str = "", radius: float = 3) -> Iterator[Markup]:
        """One dot for all of a round's values that fall on a pixel."""
        radius *= 0.6 if self.rounds > 25 else 1.0
        for number, values in rows.items():
            for y in sorted({round(self.y(value)) for value in values}):
                yield tag("circle", css=css, cx=self.x(number), cy=y, r=radius)

    def line(self, points: Mapping[int, float]) -> Iterator[Markup]:
        segments = (
            tag("line", x1=self.x(a), y1=self.y(points[a]), x2=self.x(b), y2=self.y(points[b]))
            for a, b in pairwise(points)
        )
        yield tag("g", *segments, css="line")
        yield from self.dots({number: [value] for number, value in points.items()}, "won", 4.5)


def _ticks(low: float, high: float, most: int, least: float = 1e-12) -> list[float]:
    rough = max((high - low) / most, least)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= rough)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    if high - low < 1:
        return _ticks(10**low, 10**high, 5)
    powers = range(math.floor(low), math.ceil(high), math.ceil((high - low) / 7))
    ticks = (digit * 10.0**power for power in powers for digit in ((1, 3) if high - low < 3.5 else (1,)))
    return [tick for tick in ticks if low <= math.log10(tick) <= high]


def loss_chart(rounds: list[DrawnRound]) -> Drawing:
    losses = {one.number: [each.loss for each in one.candidates if each.loss is not None] for one in rounds}
    best = {one.number: one.best.loss or 0.0 for one in rounds}
    # A few wild variants must not flatten the winners' line.
    top = max(*best.values(), *(one.best.loss or 0.0 for one in rounds))
    ceiling = top + max(top - min(best.values()), 0.1 * top) / 2
    shown = {number: [loss for loss in row if loss <= ceiling] for number, row in losses.items()}
    axes = Axes(280, len(rounds), [*best.values(), *(loss for row in shown.values() for loss in row)])
    parts = [*axes.frame(f"validation loss: now {rounds[-1].best.loss:.4f}"), *axes.dots(shown)]
    for number, row in shown.items():
        if (above := len(losses[number]) - len(row)) and len(rounds) <= 25:
            parts.append(
                tag("g", tag("title", f"{above} off the scale"), text("▲", axes.x(number), TOP, "small"))
            )
    for _, group in groupby(rounds, lambda one: one.words):
        numbers = [one.number for one in group]
        if numbers[0] > 1:
            x = axes.x(numbers[0] - 0.5)
            parts.append(tag("line", css="change", x1=x, x2=x, y1=TOP - 8, y2=axes.height - BOTTOM))
        parts += axes.line({number: best[number] for number in numbers})
    return Drawing("Validation loss by round", parts, axes.height)


def probe_chart(rounds: list[DrawnRound], title: str, scores: dict[int, float]) -> Drawing:
    """The winners' tagging scores. A round whose score fell while its loss fell too is marked."""
    axes = Axes(220, len(rounds), list(scores.values()))
    parts = [*axes.frame(f"{title}: now {scores[max(scores)]:.2f}"), *axes.line(scores)]
    for before, one in pairwise(rounds):
        ranks_better = one.words == before.words and (one.best.loss or 0) < (before.best.loss or 0)
        if ranks_better and scores.get(one.number, math.inf) < scores.get(before.number, 0) - PROBE_NOISE:
            parts.append(text("▼", axes.x(one.number), axes.y(scores[one.number]) - 9, "small"))
    return Drawing("Tagging probe by round", parts, axes.height)


def gene_charts(rounds: list[DrawnRound]) -> Iterator[Drawing]:
    """A chart for each hyperparameter that took more than one number."""
    line = set(ancestry(rounds))
    for name in rounds[-1].best.genes:
        # A run may have begun under a release that did not breed this one.
        having = {one.number: [each for each in one.candidates if name in each.genes] for one in rounds}
        tried = {number: [each.genes[name] for each in row] for number, row in having.items()}
        distinct = {value for row in tried.values() for value in row if isinstance(value, int | float)}
        if len(distinct) < 2 or any(value not in distinct for row in tried.values() for value in row):
            continue
        values, whole = sorted(distinct), all(isinstance(value, int) for value in distinct)
        axes = Axes(200, len(rounds), values, log=not whole and 0 < 4 * values[0] <= values[-1])
        if whole:
            axes.ticks = _ticks(axes.low, axes.high, 5, least=1)
        kept = {number: each.genes[name] for number, row in having.items() for each in row if each in line}
        title = f"{gene_label(name)}: now {describe_value(rounds[-1].best.genes[name])}"
        parts = [*axes.frame(title), *axes.dots(tried), *axes.line(kept)]
        yield Drawing(f"{gene_label(name)} by round", parts, axes.height)
