"""`report.html`: the records as charts and tables, in a page that needs no other file."""

import base64
import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from ...data.report import describe
from ...data.text.normaliser import SPECIALS
from ...infra.messages import duration, redact
from ...infra.records import Record
from ...infra.storage.store import Store
from ...vectors.layout import EXPORT
from ..run_folder.manifest import Manifest
from ..run_folder.probe_record import read_probe, scores_of
from ..run_folder.progress import clock_time, describe_hardware, describe_step
from ..run_folder.status import REPORT, describe_outcome, describe_value, standing, variant_name
from .charts import gene_charts, loss_chart, probe_chart
from .lineage import DrawnRound, gene_label, only_winners, read_lineage
from .svg import STYLE, Drawing, svg_file
from .tree import Tree

NEIGHBOUR_ROUNDS = 6
SHARE_OF_TIME = 0.01
SECONDS_OF_SILENCE = 90  # after which a page doubts that its job is alive
# A killed job cannot rewrite its page, so the page itself must notice that it has grown old.
SCRIPT = """
const now = document.getElementById("now"), age = seconds => Math.max(Date.now() / 1000 - seconds, 0);
function update() {
  for (const each of document.querySelectorAll("time")) {
    const seconds = age(each.dataset.seconds);
    const [size, unit] = seconds < 90 ? [1, "s"] : seconds < 5400 ? [60, "min"] : [3600, "h"];
    each.textContent = `${each.title ||= each.textContent}, ${Math.round(seconds / size)} ${unit} ago`;
  }
  if (age(now.dataset.heard) > +now.dataset.patience) {
    const badge = document.querySelector(".state");
    [badge.className, badge.textContent] = ["state silent", "no sign of life"];
    document.getElementById("silence").hidden = false;
  }
}
update();
setInterval(update, 1000);
if (window === top) setInterval(() => document.querySelector("details[open]") || location.reload(), 10000);
"""


class Report:
    def __init__(self, store: Store, *, alive: bool = False, mlflow: str = "") -> None:
        """`alive` is for the job's own reports. `mlflow` is the address of the run there, to link to."""
        self.store, manifest = store, Manifest.read(store)
        training, now = manifest.training, standing(store, manifest, alive=alive)
        probe = training and read_probe(store, training["folder"])
        rounds = list(read_lineage(store, training)) if training else []
        tree = Tree(rounds) if rounds else None
        self.charts: dict[str, list[Drawing]] = {}
        if tree:
            self.charts = {
                "family-tree": [tree.draw()],
                "loss": [loss_chart(rounds)],
                "probe": [probe_chart(rounds, probe["title"], scores_of(probe))] if probe else [],
                "hyperparameters": list(gene_charts(rounds)),
            }
        documents, corpus = manifest.find_stage(store, "documents"), manifest.find_stage(store, "corpus")
        self.html = _template().render(
            name=store.uri.rpartition("/")[2],
            run=store.uri,
            export=store.locate(EXPORT),
            mlflow=mlflow,
            now=now,
            outcome=describe_outcome(now),
            # A large family takes longer to draw, and so is drawn less often.
            patience=SECONDS_OF_SILENCE + (len(tree.places) // 20 if tree else 0),
            sources=[redact(source) for source in manifest.sources],
            origin=manifest.origin and redact(manifest.origin["location"]),
            settings=training["settings"] if training else manifest.settings,
            training=training,
            only_winners=training and only_winners(training),
            boxed=tree and tree.boxed,
            merged=tree and any(each.sources for each in tree.places),
            rounds=rounds,
            dictionary=_dictionary(rounds, corpus, manifest),
            probe=probe,
            scores=scores_of(probe),
            charts=self.charts,
            neighbours=_neighbours(rounds),
            corpus=describe(documents, corpus),
        )
        self.html = self.html.encode(errors="replace").decode()  # a file's name need not be valid text

    def files(self) -> dict[str, str]:
        """The page, and each chart as a file of its own."""
        return {REPORT: self.html} | {
            f"{name}.svg": svg_file(each) for name, each in self.charts.items() if each
        }

    def write(self) -> None:
        with self.store.writing(self.store.free_name(REPORT)) as path:
            path.write_text(self.html, "utf-8")


def _dictionary(
    rounds: list[DrawnRound], corpus: Record | None, manifest: Manifest
) -> list[tuple[int, float | None, int | None]]:
    """Each size of the dictionary, the share of the text that it covers, and the round that reached it."""
    sizes = [size - len(SPECIALS) for size in corpus["sizes"]] if corpus else []
    coverage = dict(zip(sizes, corpus["report"]["coverage"], strict=True)) if corpus else {}
    grows = (
        manifest.training and manifest.training["settings"].get("train.curriculum") and not manifest.origin
    )
    return [
        (size, coverage.get(size), next((one.number for one in rounds if one.words >= size), None))
        for size in sorted({*(sizes if grows else ()), *(one.words for one in rounds)})
    ]


def _neighbours(rounds: list[DrawnRound]) -> list[tuple[int, dict[str, list[tuple[str, bool]]]]]:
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
    wording = clock_time, describe_hardware, describe_step, describe_value, duration, gene_label, variant_name
    environment.globals |= {each.__name__: each for each in wording}
    script_hash = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
    environment.globals |= {"chart_style": STYLE, "script": Markup(SCRIPT), "script_hash": script_hash}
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
            self.next = time.monotonic() + cost / SHARE_OF_TIME
