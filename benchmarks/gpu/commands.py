"""The GPU benchmark's whole commands, each beside the same command on the CPU."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import wordbreed
from benchmarks.common import print_table
from benchmarks.data import need
from benchmarks.peers import word_vectors
from benchmarks.prepared import tokens_of
from benchmarks.vectors.scoring import score
from wordbreed.breeding.history import winners

UNTRACKED = "tracking.enabled=false"
TAGGER_FILES = {
    "pos": ("ewt/en_ewt-ud-train.conllu.gz", "ewt/en_ewt-ud-dev.conllu.gz"),
    "chunk": ("conll2000/train.txt.gz", "conll2000/test.txt.gz"),
    "ner": ("conll2003/eng.train.gz", "conll2003/eng.testa.gz"),
    "srl": ("ewt-srl/train.txt.gz", "ewt-srl/dev.txt.gz"),
}
ROLE_EPOCHS = 2  # the CPU needs a quarter of an hour for all of them


def command(*arguments: object, settings: tuple[str, ...] = ()) -> list[str]:
    return [sys.executable, "-m", "wordbreed", *map(str, arguments), *(f"--set={each}" for each in settings)]


def seconds_of(arguments: list[str], cores: set[int] | None = None) -> float:
    started, cores = time.perf_counter(), cores or os.sched_getaffinity(0)
    subprocess.run(arguments, check=True, preexec_fn=lambda: os.sched_setaffinity(0, cores))
    return time.perf_counter() - started


class Commands:
    def __init__(self, text: list[str], scratch: Path, tiny: bool) -> None:
        self.text, self.scratch, self.tiny = text, scratch, tiny
        self.gpu = "cpu" if tiny else "cuda"
        # Without Ray, the variants take turns in one process.
        self.settings = UNTRACKED, f"workers={0 if find_spec('ray') else 1}"

    @cached_property
    def prepared(self) -> Path:
        folder = self.scratch / "prepared"
        seconds_of(command("prepare", *self.text, "--out", folder, settings=self.settings))
        return folder

    def job(self) -> None:
        """The default job: with `auto`, on the CPUs, and killed on the GPU to be finished on the CPUs."""
        rows = []
        for title, device in (("Default", "auto"), ("On the CPUs", "cpu"), ("Killed, and moved", self.gpu)):
            run = self._copy()
            breed = command("breed", run, settings=(*self.settings, f"train.device={device}"))
            if len(rows) == 2:
                with subprocess.Popen(breed) as job:
                    while job.poll() is None and not list(run.glob("training/*/round-0006.json")):
                        time.sleep(0.05)
                    job.kill()
                breed.append("--set=train.device=cpu")
            rows.append([title, f"{seconds_of(breed):.0f}", *self._outcome(run)])
        print_table(["Job", "Seconds", "Engines", "Loss", "Probe"], rows)

    def train(self) -> None:
        """A single model with warm caches, on the GPU, on all the cores and on one."""
        rows, one_core = [], {max(os.sched_getaffinity(0))}
        for title, device, cores in (
            ("GPU", self.gpu, None),
            ("All cores", "cpu", None),
            ("One core", "cpu", one_core),
        ):
            for budget in (2_000_000, 0):  # the first compiles
                settings = UNTRACKED, "workers=0", f"train.device={device}", f"train.windows={budget}"
                seconds = seconds_of(command("train", run := self._copy(), settings=settings), cores)
            rows.append([title, f"{seconds:.1f}", *self._outcome(run)])
        if find_spec("gensim"):
            peer = {"peer": "word2vec", "epochs": 5, "skipgram": False, "window": 1, "min_count": 5}
            given = (
                json.dumps(peer | {"workers": len(os.sched_getaffinity(0))}),
                tokens_of(self.prepared),
                self.scratch / "peer",
            )
            seconds = seconds_of([sys.executable, "-m", word_vectors.__name__, *map(str, given)])
            rows.append(["gensim's CBOW, five epochs, all cores", f"{seconds:.1f}", "", "", ""])
        print_table(["Device", "Seconds", "Engines", "Loss", "Probe"], rows)

    def taggers(self) -> None:
        vectors, rows = self._copy(), []
        seconds_of(command("train", vectors, settings=(UNTRACKED, "workers=0")))
        for task, files in TAGGER_FILES.items():
            train, dev = map(need, files)
            train = dev if self.tiny else train
            epochs = ("epochs=1",) if self.tiny else (f"epochs={ROLE_EPOCHS}",) * (task == "srl")
            rows.append([task])
            for number, device in enumerate((self.gpu, "cpu")):
                model = self.scratch / f"{task}-{number}"
                given = "--task", task, "--train", train, "--vectors", vectors, "--out", model
                seconds = seconds_of(
                    command("tagger", "train", *given, settings=(*epochs, f"device={device}"))
                )
                rows[-1] += [f"{wordbreed.evaluate_tagger(model, dev, task)['score']:.2f}", f"{seconds:.0f}"]
        print_table(["Task", "Score on the GPU", "Seconds", "Score on the CPU", "Seconds"], rows)

    def _copy(self) -> Path:
        return Path(shutil.copytree(self.prepared, tempfile.mkdtemp(dir=self.scratch), dirs_exist_ok=True))

    def _outcome(self, run: Path) -> list[str]:
        rounds, probe = wordbreed.status(run)["rounds"], "no labelled data"
        with suppress(SystemExit):
            probe = "" if self.tiny else f"{score(wordbreed.load(run))['mean']:.2f}"
        engines = dict.fromkeys(winners(each)[0]["engine"] for each in rounds)
        return [", ".join(engines), f"{winners(rounds[-1])[0]['loss']:.4f}", probe]
