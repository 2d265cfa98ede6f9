"""`report.html`: the records as charts and tables, in a page with no script and no outside file."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from ...data.report import describe
from ...infra.messages import duration, redact
from ...infra.storage.store import Store
from ..run_folder.manifest import Manifest
from ..run_folder.probe_record import read_probe, scores_of
from ..run_folder.status import REPORT, run_state
from .charts import gene_charts, loss_chart, probe_chart
from .lineage import GENES, Round, only_winners, read_lineage
from .tree import Tree

NEIGHBOUR_ROUNDS = 6
LEAST_SECONDS_BETWEEN, SHARE_OF_TIME = 15, 0.01


class Report:
    def __init__(self, store: Store) -> None:
        self.store, manifest = store, Manifest.read(store)
        training = manifest.training
        probe = training and read_probe(store, training["folder"])
        rounds = list(read_lineage(store, training)) if training else []
        self.charts: dict[str, Markup | None] = {}
        if training and rounds:
            settings = training["settings"]
            first = tuple(settings.get(f"train.{name}", settings.get(f"model.{name}")) for name in GENES)
            self.charts = {
                "family-tree": Tree(rounds, first).draw(),
                "loss": loss_chart(rounds),
                "probe": probe_chart(rounds, probe["title"], scores_of(probe)) if probe else None,
                "hyperparameters": gene_charts(rounds),
            }
        stages = manifest.find_stage(store, "documents"), manifest.find_stage(store, "corpus")
        self.html = _template().render(
            name=store.uri.rpartition("/")[2],
            state=run_state(store, manifest),
            message=manifest.message,
            sources=[redact(source) for source in manifest.sources],
            origin=manifest.origin and redact(manifest.origin["location"]),
            settings=training["settings"] if training else manifest.settings,
            training=training,
            only_winners=training and only_winners(training),
            rounds=rounds,
            probe=probe,
            scores=scores_of(probe),
            genes=GENES.values(),
            charts=self.charts,
            neighbours=_neighbours(rounds),
            corpus=describe(*stages),
            duration=duration,
        )
        self.html = self.html.encode(errors="replace").decode()  # a file's name need not be valid text

    def files(self) -> dict[str, str]:
        """The page, and each chart as a file of its own."""
        return {REPORT: self.html} | {f"{name}.svg": str(svg) for name, svg in self.charts.items() if svg}

    def write(self) -> None:
        with self.store.writing(self.store.free_name(REPORT)) as path:
            path.write_text(self.html, "utf-8")


def _neighbours(rounds: list[Round]) -> list[tuple[int, dict[str, list[tuple[str, bool]]]]]:
    """For a few rounds from first to last, each word's neighbours, and whether each was in the row above."""
    picked = {round(index * (len(rounds) - 1) / (NEIGHBOUR_ROUNDS - 1)) for index in range(NEIGHBOUR_ROUNDS)}
    rows = []
    before: dict[str, list[str]] = {}
    for one in (one for index, one in enumerate(rounds) if index in picked):
        now = {word: near for word, *near in one.neighbours}
        marked = {word: [(each, each in before.get(word, ())) for each in near] for word, near in now.items()}
        rows.append((one.number, marked))
        before = now
    return rows


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))


class Pace:
    """Spaces out a running job's reports, so that they take a small share of its time at any size."""

    def __init__(self) -> None:
        self.next = 0.0

    def left(self) -> float:
        return max(self.next - time.monotonic(), 0.0)

    @contextmanager
    def timing(self) -> Iterator[None]:
        started = time.thread_time()
        try:
            yield
        finally:
            cost = time.thread_time() - started
            self.next = time.monotonic() + max(LEAST_SECONDS_BETWEEN, cost / SHARE_OF_TIME)
