"""The family tree: a column for each round, a row for each variant, and a line from each to its parent.

A small family gets boxes that say what changed; a large one gets dots that say it when pointed at.
"""

import math
from collections.abc import Iterator

from markupsafe import Markup

from ...breeding.history import MERGED
from .lineage import GENES, Candidate, Round, ancestry
from .svg import WIDTH, drawing, tag, text

MOST_BOXES_ACROSS, MOST_BOXES_DOWN = 12, 9
LEFT, TOP, BOX_HEIGHT = 72, 42, 46


class Tree:
    def __init__(self, rounds: list[Round], first_genes: tuple[float, ...]) -> None:
        self.rounds = rounds
        self.genes = {each.name: each.genes for one in rounds for each in one.candidates} | {
            None: first_genes
        }
        variants = {_variant(name) for name in self.genes if name}
        self.rows = {
            name: row for row, name in enumerate(sorted(variants, key=lambda name: (len(name), name)))
        }
        self.boxed = len(rounds) <= MOST_BOXES_ACROSS and len(self.rows) <= MOST_BOXES_DOWN
        self.across = min(max((WIDTH - LEFT) / len(rounds), 12.0), 150.0)
        self.down = BOX_HEIGHT + 12.0 if self.boxed else min(max(600 / len(self.rows), 9.0), 26.0)
        self.half_width = self.across * 0.39 if self.boxed else 0.0

    def draw(self) -> Markup:
        line = ancestry(self.rounds)
        everyone = [each for one in self.rounds for each in one.candidates]
        faint = " faint" * (len(self.rows) > MOST_BOXES_DOWN)
        parts = [
            *self._labels(),
            *(
                tag("path", css=f"edge{faint}", d="".join(map(self._edge, one.candidates)))
                for one in self.rounds
            ),
            tag("path", css="line", d="".join(map(self._edge, line))),
            *map(self._node, sorted(everyone, key=lambda each: each.won)),
        ]
        height = TOP + self.down * len(self.rows) + 6
        return drawing("Family tree", LEFT + self.across * len(self.rounds), height, parts)

    def _place(self, name: str) -> tuple[float, float]:
        column, row = int(name.partition(".")[0]) - 1, self.rows[_variant(name)]
        return LEFT + (column + 0.5) * self.across, TOP + (row + 0.5) * self.down

    def _labels(self) -> Iterator[Markup]:
        yield text("round", LEFT - 8, 14, "end")
        yield text("words", LEFT - 8, 30, "end")
        every, words, free = math.ceil(20 / self.across), 0, 0.0
        for one in self.rounds:
            x, _ = self._place(one.best.name)
            if one.number % every == 0:
                yield text(str(one.number), x, 14, "strong")
            if (self.boxed or one.words != words) and x >= free:
                yield text(f"{one.words:,}", x, 30, "small")
                words, free = one.words, x + 44
        for variant, row in self.rows.items():
            if self.down >= 14 or variant == MERGED or (row % 8 == 0 and row < len(self.rows) - 2):
                y = TOP + (row + 0.5) * self.down + 4
                yield text(variant if variant == MERGED else f"variant {variant}", LEFT - 8, y, "end")

    def _edge(self, child: Candidate) -> str:
        if child.parent is None:
            return ""
        (x0, y0), (x1, y1) = self._place(child.parent), self._place(child.name)
        x0, x1, middle = x0 + self.half_width, x1 - self.half_width, (x0 + x1) / 2
        return f"M{x0:.0f} {y0:.0f}C{middle:.0f} {y0:.0f} {middle:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"

    def _node(self, candidate: Candidate) -> Markup:
        x, y = self._place(candidate.name)
        diverged, changes = candidate.loss is None, self._changes(candidate)
        css = (
            "diverged"
            if diverged
            else "won"
            if candidate.won
            else "improved"
            if candidate.improved
            else "lost"
        )
        loss = "diverged" if diverged else f"{candidate.loss:.4f}"
        origin = f"child of {candidate.parent}" if candidate.parent else "from the start"
        title = tag(
            "title", f"{candidate.name}, {origin}: {', '.join(changes)}; {loss}{'; won' * candidate.won}"
        )
        if not self.boxed:
            radius = min(self.down, self.across) * (0.5 if candidate.won else 0.3)
            if diverged:
                cross = f"M{x - 3:.0f} {y - 3:.0f}l6 6m0 -6l-6 6"
                return tag("path", title, css=css, d=cross, data_name=candidate.name)
            return tag("circle", title, css=css, cx=x, cy=y, r=min(radius, 7.0), data_name=candidate.name)
        box = tag(
            "rect", css=css, x=x - self.half_width, y=y - BOX_HEIGHT / 2, width=2 * self.half_width,
            height=BOX_HEIGHT, rx=6, data_name=candidate.name,
        )  # fmt: skip
        lines = changes if len(changes) <= 2 else [changes[0], f"and {len(changes) - 1} more"]
        top = y + 3 - 6 * len(lines)
        notes = (text(line, x, top + 13 + 12 * index, "small") for index, line in enumerate(lines))
        return tag("g", title, box, text(f"{'★ ' * candidate.won}{loss}", x, top, "strong"), *notes)

    def _changes(self, candidate: Candidate) -> list[str]:
        if candidate.kind == MERGED:
            return [MERGED]
        changes = []
        for label, old, new in zip(
            GENES.values(), self.genes[candidate.parent], candidate.genes, strict=True
        ):
            if new != old and label.endswith(" rate"):
                factor = f"×{new / old:.2g}" if new > old else f"÷{old / new:.2g}"
                changes.append(f"{label.removesuffix(' rate')} {factor}")
            elif new != old:
                changes.append(f"{label.replace('dimensions', 'dims')} {new}")
        return changes or ["unchanged"]


def _variant(name: str) -> str:
    return name.partition(".")[2]
