"""The family tree: a column for each round, and a line from each candidate to its parent.

A small family gets boxes that say what changed, in a row for each variant. A large one gets dots that say it
when pointed at, with each round's best at the top, so that the winners' lines stay short.
"""

from collections.abc import Iterator

from markupsafe import Markup

from ..run_folder.status import describe_value
from .lineage import DrawnCandidate, DrawnRound, ancestry
from .svg import Drawing, tag, text, thousands

MOST_BOXES_ACROSS, MOST_BOXES_DOWN = 24, 9
BOX_WIDTH, BOX_HEIGHT, BOX_COLUMN, BOX_ROW, LONGEST_NOTE = 146, 52, 178.0, 62.0, 23
TOP, WINNER_ROW, DOTS_WIDTH, MARGIN = 42, 22.0, 1000, 16


class Tree:
    def __init__(self, rounds: list[DrawnRound]) -> None:
        self.rounds, self.fullest = rounds, max(len(one.candidates) for one in rounds)
        self.boxed = len(rounds) <= MOST_BOXES_ACROSS and self.fullest <= MOST_BOXES_DOWN
        self.across = BOX_COLUMN if self.boxed else min(max(DOTS_WIDTH / len(rounds), 14.0), 100.0)
        self.down = BOX_ROW if self.boxed else min(max(420 / self.fullest, 6.5), WINNER_ROW)
        self.half_width = BOX_WIDTH / 2 if self.boxed else 0.0
        self.places = dict(self._places())
        self.sources = {name for each in self.places if each.won for name in each.sources}

    def draw(self) -> Drawing:
        faint = " faint" * (self.fullest > MOST_BOXES_DOWN)
        parts = list(self._labels())
        for one in self.rounds:
            for css, won in ((f"edge{faint}", False), ("edge won", True)):
                edges = (self._edge(each) for each in one.candidates if each.won == won)
                parts.append(tag("path", css=css, d="".join(edges)))
            if merges := "".join(self._merges(one)):
                parts.append(tag("path", css="merge", d=merges))
        parts.append(tag("path", css="line", d="".join(map(self._edge, ancestry(self.rounds)))))
        parts += map(self._node, self.places)
        right, bottom = map(max, zip(*self.places.values(), strict=True))
        size = bottom + max(self.down / 2, 10), right + self.half_width + MARGIN
        return Drawing("Family tree", parts, *map(round, size))

    def _places(self) -> Iterator[tuple[DrawnCandidate, tuple[float, float]]]:
        x = self.half_width + (2 if self.boxed else MARGIN)
        for one in self.rounds:
            y = float(TOP)
            ranked = sorted(
                one.candidates, key=lambda each: (not each.won, each.loss is None, each.loss or 0)
            )
            for candidate in one.candidates if self.boxed else ranked:
                row = max(self.down, WINNER_ROW * candidate.won)
                yield candidate, (x, y + row / 2)
                y += row
            x += self.across

    def _labels(self) -> Iterator[Markup]:
        every, words, free = 1 if self.across > 26 else 5, 0, 0.0
        for one in self.rounds:
            x, _ = self.places[one.best]
            if self.boxed:
                yield text(f"Round {one.number}", x, 14, "strong")
                yield text(f"{one.words:,} words", x, 31, "small")
                continue
            if one.number == 1 or one.number % every == 0:
                yield text(str(one.number), x, 14, "strong")
            if one.words != words and x >= free:
                yield text(thousands(one.words), x, 31, "small")
                words, free = one.words, x + 34

    def _edge(self, child: DrawnCandidate) -> str:
        if child.parent is None:
            return ""
        (x0, y0), (x1, y1) = self.places[child.parent], self.places[child]
        x0, x1, middle = x0 + self.half_width, x1 - self.half_width, (x0 + x1) / 2
        return f"M{x0:.0f} {y0:.0f}C{middle:.0f} {y0:.0f} {middle:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"

    def _merges(self, one: DrawnRound) -> Iterator[str]:
        """A bracket from each source to a merged winner, so that none looks like a dead end."""
        for merged in (each for each in one.candidates if each.won and each.sources):
            x, end = self.places[merged]
            for source in (each for each in one.candidates if each.name in merged.sources):
                start, reach = self.places[source][1], 8 if self.boxed else 6
                yield f"M{x + self.half_width:.0f} {start:.0f}h{reach}V{end:.0f}h-{reach}"

    def _node(self, candidate: DrawnCandidate) -> Markup:
        (x, y), name = self.places[candidate], candidate.name
        css, loss = "diverged", "diverged"
        if candidate.loss is not None:
            css = "won" if candidate.won else "source" if name in self.sources else "lost"
            loss = f"{candidate.loss:.4f}"
        who = f"Round {name.partition('.')[0]}, {candidate.label}"
        title = tag("title", f"{who}: {loss}{', won' * candidate.won}. It {candidate.describe_changes()}.")
        if not self.boxed and candidate.loss is None:
            return tag("path", title, css=css, d=f"M{x - 3:.0f} {y - 3:.0f}l6 6m0 -6l-6 6", data_name=name)
        if not self.boxed:
            radius = 5.5 if candidate.won else min(self.down * 0.38, 4.0)
            return tag("circle", title, css=css, cx=x, cy=y, r=radius, data_name=name)
        left, top = x - self.half_width, y - BOX_HEIGHT / 2
        return tag(
            "g",
            title,
            tag("rect", css=css, x=left, y=top, width=BOX_WIDTH, height=BOX_HEIGHT, rx=6, data_name=name),
            text(f"{'★ ' * candidate.won}{candidate.label}", left + 7, top + 16, "start"),
            text(loss, left + BOX_WIDTH - 7, top + 16, "end strong"),
            *(
                text(note, left + 7, top + 31 + 14 * n, "start small")
                for n, note in enumerate(_notes(candidate))
            ),
        )


def _notes(candidate: DrawnCandidate) -> list[str]:
    """Two short lines on what it changed."""
    notes = [f"of {candidate.describe_sources()}"] * bool(candidate.sources)
    for name, (old, new) in candidate.changes.items():
        numbers = isinstance(old, int | float) and isinstance(new, int | float)
        value = f" {'→' if not numbers else '↑' if new > old else '↓'} {describe_value(new)}"  # type: ignore[operator]
        notes.append(name[: LONGEST_NOTE - len(value)] + value)
    notes = notes if len(notes) <= 2 else [notes[0], f"and {len(notes) - 1} more changes"]
    return [
        each if len(each) <= LONGEST_NOTE else f"{each[: LONGEST_NOTE - 1]}…"
        for each in notes or ["unchanged"]
    ]
