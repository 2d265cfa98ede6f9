"""Charts with the round across: the validation loss, and each hyperparameter that was bred."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from markupsafe import Markup

from .lineage import GENES, Round, ancestry
from .svg import WIDTH, drawing, polyline, tag, text, thousands

LEFT, RIGHT, TOP, BOTTOM = 56, 14, 30, 38
PROBE_NOISE = 0.3  # points


class Axes:
    def __init__(
        self, width: int, height: int, rounds: int, values: Sequence[float], log: bool = False
    ) -> None:
        self.width, self.height, self.rounds = width, height, rounds
        self.scale = math.log10 if log else float
        low, high = self.scale(min(values)), self.scale(max(values))
        margin = (high - low) * 0.08 or abs(high) * 0.05 or 1.0
        self.low, self.high = low - margin, high + margin
        self.ticks = _log_ticks(self.low, self.high) if log else _ticks(self.low, self.high, height // 35)

    def x(self, number: float) -> float:
        return LEFT + (number - 0.5) / self.rounds * (self.width - LEFT - RIGHT)

    def y(self, value: float) -> float:
        part = (self.high - self.scale(value)) / (self.high - self.low)
        return TOP + part * (self.height - TOP - BOTTOM)

    def frame(self) -> Iterator[Markup]:
        for tick in self.ticks:
            yield polyline([(LEFT, self.y(tick)), (self.width - RIGHT, self.y(tick))], "grid")
            yield text(f"{tick:.6g}", LEFT - 6, self.y(tick) + 4, "end")
        for number in _ticks(1, self.rounds, self.width // 50, least=1):
            yield text(f"{number:g}", self.x(number), self.height - BOTTOM + 16)
        yield text("round", self.x((self.rounds + 1) / 2), self.height - 5)

    def dots(self, number: int, values: Sequence[float], css: str, radius: float) -> Iterator[Markup]:
        """One dot for all the values that fall on a pixel."""
        radius *= 0.7 if self.rounds > self.width / 15 else 1
        for y in sorted({round(self.y(value)) for value in values}):
            yield tag("circle", css=css, cx=self.x(number), cy=y, r=radius)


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


def loss_chart(rounds: list[Round]) -> Markup:
    losses = {one.number: [each.loss for each in one.candidates if each.loss is not None] for one in rounds}
    best = {one.number: one.best.loss or 0.0 for one in rounds}
    # A few wild variants must not flatten the winners' line.
    ceiling = max(best.values()) + max(max(best.values()) - min(best.values()), 0.1 * max(best.values())) / 2
    shown = {number: [loss for loss in row if loss <= ceiling] for number, row in losses.items()}
    axes = Axes(WIDTH, 300, len(rounds), [loss for row in shown.values() for loss in row])
    parts = list(axes.frame())
    for number, row in shown.items():
        parts += axes.dots(number, row, "lost", 3.0)
        if above := len(losses[number]) - len(row):
            parts.append(
                tag("g", tag("title", f"{above} off the scale"), text("▲", axes.x(number), TOP, "small"))
            )
    for words, group in groupby(rounds, lambda one: one.words):
        numbers = [one.number for one in group]
        left = axes.x(numbers[0] - 0.5)
        if numbers[0] > 1:
            parts.append(polyline([(left, 2), (left, axes.height - BOTTOM)], "change"))
        room = axes.x(numbers[-1] + 0.5) - left
        if room >= 102:
            parts.append(text(f"{words:,} words", left + 5, 14, "start strong"))
        elif room >= 18:
            parts.append(text(thousands(words), left + room / 2, 14, "strong" if room > 34 else "small"))
        parts.append(polyline([(axes.x(number), axes.y(best[number])) for number in numbers], "line"))
        parts += (dot for number in numbers for dot in axes.dots(number, [best[number]], "won", 4.5))
    return drawing("Validation loss by round", WIDTH, axes.height, parts)


def probe_chart(rounds: list[Round], title: str, scores: dict[int, float]) -> Markup:
    """The winners' tagging scores. A round whose score fell while its loss fell too is marked."""
    axes = Axes(WIDTH, 220, len(rounds), list(scores.values()))
    parts = [text(f"{title}: now {scores[max(scores)]:.2f}", LEFT, 18, "start strong"), *axes.frame()]
    parts.append(polyline([(axes.x(number), axes.y(score)) for number, score in scores.items()], "line"))
    parts += (dot for number, score in scores.items() for dot in axes.dots(number, [score], "won", 4.5))
    for before, one in pairwise(rounds):
        ranks_better = one.words == before.words and (one.best.loss or 0) < (before.best.loss or 0)
        if ranks_better and scores.get(one.number, math.inf) < scores.get(before.number, 0) - PROBE_NOISE:
            parts.append(text("▼", axes.x(one.number), axes.y(scores[one.number]) - 9, "small"))
    return drawing("Tagging probe by round", WIDTH, axes.height, parts)


def gene_charts(rounds: list[Round]) -> Markup | None:
    """A panel for each hyperparameter that took more than one value."""
    line, panels = ancestry(rounds), []
    for index, label in enumerate(GENES.values()):
        tried = {one.number: [each.genes[index] for each in one.candidates] for one in rounds}
        values = sorted({value for row in tried.values() for value in row})
        if len(values) == 1:
            continue
        axes = Axes(WIDTH // 2, 210, len(rounds), values, log=label.endswith(" rate"))
        if not label.endswith(" rate"):
            axes.ticks = values if len(values) <= 5 else _ticks(axes.low, axes.high, 5, least=1)
        kept = [each.genes[index] for each in line]
        panels.append(
            [
                text(f"{label}: now {kept[-1]:.4g}", LEFT, 18, "start strong"),
                *axes.frame(),
                *(dot for number, row in tried.items() for dot in axes.dots(number, row, "lost", 3.0)),
                polyline([(axes.x(number), axes.y(value)) for number, value in enumerate(kept, 1)], "line"),
                *(
                    dot
                    for number, value in enumerate(kept, 1)
                    for dot in axes.dots(number, [value], "won", 3.5)
                ),
            ]
        )
    placed = (
        tag("g", *panel, transform=f"translate({index % 2 * WIDTH // 2} {index // 2 * 210})")
        for index, panel in enumerate(panels)
    )
    return (
        drawing("Hyperparameters by round", WIDTH, math.ceil(len(panels) / 2) * 210, placed)
        if panels
        else None
    )
