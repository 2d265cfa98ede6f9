"""Tagging speed on one core: each window tagger against CRFsuite, and all four through the command line.

The text is CoNLL-2000's training file and EWT's, which are read once: no tagger keeps a cache of words.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import wordbreed
from benchmarks.common import print_table
from benchmarks.peers import crfsuite as crfsuite_peer
from benchmarks.taggers.resources import crfsuite_model, headline, parser, with_files
from wordbreed.tagging.files.labelled import read_sentences

# A child's peak memory counts its parent's at the fork, so a small process starts the command.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
"""


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def against_crfsuite(task: str, given, sentences: list[list[str]]) -> list[str]:
    peer = crfsuite_model(task, given.files[task][0])
    ours = [wordbreed.load_tagger(headline(task, given, recipe)["model"]) for recipe in ("default", "paper")]
    works = [lambda: crfsuite_peer.tag(peer, sentences)]
    works += [
        lambda tagger=tagger: [each.tags[task] for each in wordbreed.tag(tagger, sentences)]
        for tagger in ours
    ]
    best = [
        min(times) for times in zip(*([cpu_seconds(work) for work in works] for _ in range(3)), strict=True)
    ]
    words = sum(map(len, sentences))
    return [
        task,
        f"{words / best[0]:,.0f}",
        *(f"{words / each:,.0f} ({best[0] / each:.1f}×)" for each in best[1:]),
    ]


def whole_command(name: str, models: list[str], sentences: list[list[str]]) -> list[str]:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as text:
        text.writelines(" ".join(words) + "\n" for words in sentences)
        text.seek(0)
        command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "wordbreed", "tag", *models]
        wall, cpu, megabytes = map(float, subprocess.check_output(command, stdin=text, cwd="/").split())
    words = sum(map(len, sentences))
    return [name, f"{words:,}", f"{wall:.2f}", f"{cpu:.2f}", f"{words / cpu:,.0f}", f"{megabytes:.0f}"]


if __name__ == "__main__":
    given = with_files(parser(__doc__))
    texts = {
        task: [each.words for each in read_sentences(given.files[task][0], task)]
        for task in ("chunk", "pos")
        if task in given.files
    }
    text = [words for each in texts.values() for words in each]
    rows = [against_crfsuite(task, given, text) for task in given.files if task != "srl"]
    print_table(["Words/s", "CRFsuite", "Default", "Paper preset"], rows)
    models = [str(headline(task, given)["model"]) for task in given.files]
    rows = [whole_command("one sentence", models, text[:1])]
    rows += [whole_command(f"the {task} file's text", models, each) for task, each in texts.items()]
    print_table(["All tasks, raw text", "Words", "Seconds", "CPU s", "Words/s", "Peak MB"], rows)
