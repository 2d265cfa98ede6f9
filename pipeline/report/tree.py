"""The family tree: a column for each round, and a line from each candidate to its parent.

A small family gets boxes that say what changed, in a row for each variant. A large one gets dots that say it
when pointed at, with each round's best at the top, so that the winners' lines stay short.
"""

from collections.abc import Iterator

from markupsafe import Markup

from ...breeding.history import MERGED
from .lineage import GENES, Candidate, Round, ancestry
from .svg import WIDTH, drawing, tag, text, thousands

MOST_BOXES_ACROSS, MOST_BOXES_DOWN = 12, 9
LEFT, TOP, BOX_HEIGHT, BOX_ROW, WINNER_ROW = 72, 42, 46, 58.0, 22.0


class Tree:
    def __init__(self, rounds: list[Round], first_genes: tuple[float, ...]) -> None:
        self.rounds = rounds
        self.genes: dict[str | None, tuple[float, ...]] = {None: first_genes}
        self.genes |= {each.name: each.genes for one in rounds for each in one.candidates}
        self.fullest = max((one.candidates for one in rounds), key=len)
        self.boxed = len(rounds) <= MOST_BOXES_ACROSS and len(self.fullest) <= MOST_BOXES_DOWN
        self.across = min(max((WIDTH - LEFT) / len(rounds), 12.0), 150.0)
        self.down = BOX_ROW if self.boxed else min(max(420 / len(self.fullest), 6.5), WINNER_ROW)
        self.half_width = self.across * 0.4 if self.boxed else 0.0
        self.places = {name: place for one in rounds for name, place in self._column(one)}
        self.bottom = max(y for _, y in self.places.values())

    def draw(self) -> Markup:
        faint = " faint" * (len(self.fullest) > MOST_BOXES_DOWN)
        parts = list(self._labels())
        for one in self.rounds:
            for css, won in ((f"edge{faint}", False), ("edge won", True)):
                edges = (self._edge(each) for each in one.candidates if each.won == won)
                parts.append(tag("path", css=css, d="".join(edges)))
        parts.append(tag("path", css="line", d="".join(map(self._edge, ancestry(self.rounds)))))
        parts += (self._node(each) for one in self.rounds for each in one.candidates)
        width = LEFT + self.across * len(self.rounds)
        return drawing("Family tree", width, self.bottom + max(self.down / 2, 10), parts)

    def _column(self, one: Round) -> Iterator[tuple[str, tuple[float, float]]]:
        x, y = LEFT + (one.number - 0.5) * self.across, float(TOP)
        ranked = sorted(one.candidates, key=lambda each: (not each.won, each.loss is None, each.loss or 0))
        for candidate in one.candidates if self.boxed else ranked:
            row = max(self.down, WINNER_ROW * candidate.won)
            yield candidate.name, (x, y + row / 2)
            y += row

    def _labels(self) -> Iterator[Markup]:
        yield text("round", LEFT - 8, 14, "end")
        yield text("words", LEFT - 8, 30, "end")
        every, words, free = 1 if self.across > 26 else 5, 0, 0.0
        for one in self.rounds:
            x, _ = self.places[one.best.name]
            if one.number == 1 or one.number % every == 0:
                yield text(str(one.number), x, 14, "strong")
            if self.boxed or (one.words != words and x >= free):
                yield text(f"{one.words:,}" if self.boxed else thousands(one.words), x, 30, "small")
                words, free = one.words, x + 20
        if self.boxed:
            for candidate in self.fullest:
                variant, y = candidate.name.partition(".")[2], self.places[candidate.name][1] + 4
                yield text(variant if variant == MERGED else f"variant {variant}", LEFT - 8, y, "end")
        elif not all(each.won for each in self.fullest):
            yield text("won", LEFT - 8, TOP + WINNER_ROW / 2 + 4, "end")
            yield text("worst", LEFT - 8, self.bottom + 4, "end")

    def _edge(self, child: Candidate) -> str:
        if child.parent is None:
            return ""
        (x0, y0), (x1, y1) = self.places[child.parent], self.places[child.name]
        x0, x1, middle = x0 + self.half_width, x1 - self.half_width, (x0 + x1) / 2
        return f"M{x0:.0f} {y0:.0f}C{middle:.0f} {y0:.0f} {middle:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"

    def _node(self, candidate: Candidate) -> Markup:
        (x, y), name, changes = self.places[candidate.name], candidate.name, self._changes(candidate)
        css, loss = "diverged", "diverged"
        if candidate.loss is not None:
            css = "won" if candidate.won else "improved" if candidate.improved else "lost"
            loss = f"{candidate.loss:.4f}"
        origin = f"child of {candidate.parent}" if candidate.parent else "from the start"
        title = tag("title", f"{name}, {origin}: {', '.join(changes)}; {loss}{'; won' * candidate.won}")
        if not self.boxed and candidate.loss is None:
            return tag("path", title, css=css, d=f"M{x - 3:.0f} {y - 3:.0f}l6 6m0 -6l-6 6", data_name=name)
        if not self.boxed:
            radius = 5.5 if candidate.won else min(self.down * 0.38, 4.0)
            return tag("circle", title, css=css, cx=x, cy=y, r=radius, data_name=name)
        left, width = x - self.half_width, 2 * self.half_width
        box = tag(
            "rect",
            css=css,
            x=left,
            y=y - BOX_HEIGHT / 2,
            width=width,
            height=BOX_HEIGHT,
            rx=6,
            data_name=name,
        )
        lines = changes if len(changes) <= 2 else [changes[0], f"+{len(changes) - 1} more"]
        top = y + 3 - 6 * len(lines)
        notes = (text(line, x, top + 13 + 12 * index, "small") for index, line in enumerate(lines))
        return tag("g", title, box, text(f"{'★ ' * candidate.won}{loss}", x, top, "strong"), *notes)

    def _changes(self, candidate: Candidate) -> list[str]:
        changes = [MERGED] if candidate.kind == MERGED else []
        for label, old, new in zip(
            GENES.values(), self.genes[candidate.parent], candidate.genes, strict=True
        ):
            if new != old and label.endswith(" rate"):
                factor = f"×{new / old:.2g}" if new > old else f"÷{old / new:.2g}"
                changes.append(f"{label.removesuffix(' rate')} {factor}")
            elif new != old:
                changes.append(f"{label.replace('dimensions', 'dims')} {new}")
        return changes or ["unchanged"]
