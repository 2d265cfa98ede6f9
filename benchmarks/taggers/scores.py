"""The default taggers on their test sets, over three seeds, beside CRFsuite."""

import os

os.environ["OMP_NUM_THREADS"] = "1"

from pathlib import Path
from statistics import mean

from benchmarks.common import print_table
from benchmarks.peers import crfsuite as crfsuite_peer
from benchmarks.taggers.resources import arguments, crfsuite_model, headline
from wordbreed import Sentence
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.scoring.metrics import score


def crfsuite_score(task: str, model: Path, test: str) -> str:
    gold = read_sentences(test, task)
    tags = crfsuite_peer.tag(model, [each.words for each in gold])
    found = [Sentence(each.words, {task: its}) for each, its in zip(gold, tags, strict=True)]
    return f"{score(task, gold, found)['score']:.2f}"


if __name__ == "__main__":
    given, rows = arguments(__doc__), []
    for task, files in given.files.items():
        runs = [headline(task, given, seed=seed) for seed in range(3)]
        scores = [run["test"][task] for run in runs]
        seeds, seconds = ", ".join(f"{each:.2f}" for each in scores), mean(run["seconds"] for run in runs)
        peer = "" if task == "srl" else crfsuite_score(task, crfsuite_model(task, files[0]), files[2])
        rows.append([task, peer, f"{mean(scores):.2f}", seeds, f"{seconds:.0f}"])
    print_table(["Task", "CRFsuite", "Wordbreed", "Seeds", "CPU s to train"], rows)
