"""Run folders made of records alone, so that a family of any size and fate costs no training."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import pytest

from wordbreed.breeding.history import round_folder, training_folder
from wordbreed.infra.storage.opening import open_store
from wordbreed.infra.tracking.client import import_mlflow, open_tracker
from wordbreed.infra.tracking.database import uri_of
from wordbreed.pipeline.run_folder.manifest import Manifest
from wordbreed.pipeline.settings.schema import Settings
from wordbreed.vectors.layout import EXPORT

START = 1_700_000_000.0
FIRST_GENES = {"vector_rate": 1.0, "dense_rate": 0.003, "window": 7, "hidden": 96, "dimensions": 50}


class Recorded:
    """Variant 2 diverges in every third round. The dictionary grows after rounds 1 and 2.

    A round has a merged candidate, as in the first releases, or else a further gene."""

    def __init__(
        self,
        folder,
        variants=3,
        rounds=3,
        winners=1,
        played=None,
        word="france",
        fingerprint="f1",
        merging=True,
    ):
        self.merging, self.first_genes = merging, FIRST_GENES | ({} if merging else {"vector_decay": 0.1})
        self.store, self.winners, self.word = open_store(folder), winners, word
        self.random, self.rounds = random.Random(0), []
        self.manifest = Manifest.find(self.store) or Manifest()
        self.manifest.sources, self.manifest.settings = [f"{word}.txt"], Settings().to_record()
        self.manifest.training = {
            "fingerprint": fingerprint,
            "folder": training_folder(fingerprint),
            "command": "breed",
            "rounds": rounds,
            "variants": variants,
            "windows": 1000 * rounds,
            "settings": self.manifest.settings,
            "started": START,
        }
        for _ in range(rounds if played is None else played):
            self.play()
        self.end("finished" if played is None else "running")

    def end(self, state, message=""):
        self.manifest.state, self.manifest.message = state, message
        self.manifest.ended = None if state == "running" else START + 999
        self.manifest.save(self.store)
        if state == "finished":
            provenance = {"fingerprint": self.manifest.training["fingerprint"]}
            self.store.replace(
                f"{EXPORT}/card.json",
                {
                    "version": 1,
                    "format": "run",
                    "keys": "words",
                    "normaliser": None,
                    "files": {},
                    "portable": {"spacy": []},
                    "provenance": provenance,
                },
            )

    def play(self):
        number, training = len(self.rounds) + 1, self.manifest.training
        candidates = [self._candidate(number, variant) for variant in range(training["variants"])]
        if len(candidates) > 1 and self.merging:
            merged = {"name": f"{number}.merged", "kind": "merged", "sources": [f"{number}.0", f"{number}.1"]}
            candidates.append(self._candidate(number, 0) | merged | {"curve": [], "seconds": 0, "windows": 0})
        for each in candidates:
            each["difference"] = each["loss"] and each["loss"] - candidates[0]["loss"]
        ranked = sorted((each for each in candidates if each["loss"]), key=lambda each: each["loss"])
        record = {
            "version": 1,
            "number": number,
            "device": "cpu",
            "dictionary": 5000 * min(number, 3),
            "candidates": candidates,
            "winners": [each["name"] for each in ranked[: self.winners]],
            "neighbours": [[self.word, "spain", f"{self.word}{number}"]],
            "started": START + 10 * number,
            "finished": START + 10 * number + 9,
        }
        self.rounds.append(self.store.commit(f"{round_folder(training['folder'], number)}.json", record))

    def _candidate(self, number, variant):
        parent = {"name": None, "genes": self.first_genes}
        if self.rounds:
            name = self.rounds[-1]["winners"][variant % self.winners]
            parent = next(each for each in self.rounds[-1]["candidates"] if each["name"] == name)
        genes = dict(parent["genes"])
        if variant % 4 == 3:
            genes["hidden"] = round(genes["hidden"] * self.random.choice([0.8, 1.2]))
        elif variant % 4 == 2 and not self.merging:
            genes["vector_decay"] *= 1.5
        elif variant:
            genes[self.random.choice(["vector_rate", "dense_rate"])] *= self.random.choice([0.5, 2])
        diverged = variant == 2 and number % 3 == 0
        loss = None if diverged else 0.3 + number**-0.5 * 0.5 + self.random.random() ** 2 * 0.05
        return {
            "name": f"{number}.{variant}",
            "kind": "mutated" if variant else "unchanged",
            "parent": parent["name"],
            "genes": genes,
            "loss": loss,
            "standard_error": loss and 0.001,
            "curve": [] if diverged else [loss + 0.01 * step for step in range(10, 0, -1)],
            "windows": 1000,
            "seconds": 2.0,
            "started": START + 10 * number,
            "finished": START + 10 * number + 8,
        }


@pytest.fixture(autouse=True)
def _no_server_of_the_developers(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    with open_tracker(path, "wordbreed"):
        return path


@pytest.fixture
def recorded(tmp_path, empty_store):
    """Makes a `Recorded` run. Its store is a copy, as creating one is slow."""

    def make(folder=tmp_path / "run", *, fresh=False, **shape):
        run = Recorded(folder, **shape)
        run.database = run.store.local_folder / "mlflow.db"
        if not fresh and not run.database.exists():
            run.database.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(empty_store, run.database)
            open_store(run.database.parent).claim("mlflow.db")
        return run

    return make


class Tracked:
    """A store's content, through MLflow's own client."""

    def __init__(self, database):
        self.client = import_mlflow().MlflowClient(uri_of(database))
        runs = self.client.search_runs([self.client.get_experiment_by_name("wordbreed").experiment_id])
        self.parents = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
        self.children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
        self.statuses = sorted(run.info.status for run in self.parents)
        self.running = [run.info.run_name for run in runs if run.info.status == "RUNNING"]
        with closing(sqlite3.connect(database)) as connection:
            query = """SELECT name, key, step, value FROM metrics JOIN runs USING (run_uuid)
                WHERE lifecycle_stage = 'active' ORDER BY 1, 2, 3"""
            self.points = connection.execute(query).fetchall()

    def assert_complete(self, rounds, status="FINISHED"):
        """One child for each candidate, and each of its points once."""
        candidates = {
            "round {}, variant {}".format(*each["name"].split(".")).replace("variant merged", "merged"): each
            for finished in rounds
            for each in finished["candidates"]
        }
        assert (self.statuses, self.running) == ([status], [])
        assert sorted(run.info.run_name for run in self.children) == sorted(candidates)
        assert len({point[:3] for point in self.points}) == len(self.points)
        for name, each in candidates.items():
            curve = [value for *where, _, value in self.points if where == [name, "training_loss"]]
            assert curve == each["curve"]
        losses = self.client.get_metric_history(self.parents[0].info.run_id, "validation_loss")
        assert sorted(point.step for point in losses) == [finished["number"] for finished in rounds]


@pytest.fixture
def tracked():
    return Tracked


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    quiet = [
        f"--disable-{name}" for name in ("gpu", "quic", "background-networking", "component-update", "sync")
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def page(browser):
    with closing(browser.new_page(viewport={"width": 1280, "height": 900})) as page:
        page.set_default_timeout(90_000)
        page.requests, page.failures = [], []
        page.on("response", lambda answer: answer.status == 500 and page.failures.append(answer.url))
        page.on("request", lambda request: page.requests.append(request.url))
        yield page


@contextmanager
def _dashboard(folder, prefix=()):
    command = [*prefix, sys.executable, "-m", "wordbreed", "dashboard", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            process.url, process.report_url = (process.stdout.readline().strip() for _ in range(2))
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def dashboard():
    """Starts `wordbreed dashboard`, and gives the process with its `url`."""
    return _dashboard
