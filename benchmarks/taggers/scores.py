"""What the documented commands score on the test sets, from one default run and no outside gazetteer.

    python -m benchmarks.taggers.scores [TASK...] [--preset accurate] [--seeds N] [--without-peer]

English taggers get the vectors of a default run on `enwiki`. Arabic ones get those of a default run on
`arwiki`, and the titles that `wordbreed arabic names` finds in that run.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

from pathlib import Path
from statistics import mean

from benchmarks.common import print_table
from benchmarks.peers import crfsuite as crfsuite_peer
from benchmarks.taggers.resources import (
    ARABIC_FILES,
    FILES,
    crfsuite_model,
    headline,
    parser,
    task_of,
    with_files,
)
from wordbreed import Sentence
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.scoring.metrics import score


def crfsuite_score(task: str, model: Path, test: str) -> str:
    gold = read_sentences(test, task)
    tags = crfsuite_peer.tag(model, [each.words for each in gold])
    found = [Sentence(each.words, {task: its}) for each, its in zip(gold, tags, strict=True)]
    return f"{score(task, gold, found)['score']:.2f}"


if __name__ == "__main__":
    options = parser(__doc__, FILES | ARABIC_FILES)
    options.add_argument("--arabic-vectors", metavar="RUN", help="in place of the default run on `arwiki`")
    options.add_argument("--preset", default="default")
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--without-peer", action="store_true", help="leave CRFsuite out")
    given, rows = with_files(options), []
    for name, (train, _, test) in given.files.items():
        task = task_of(name)
        runs = [headline(name, given, given.preset, seed) for seed in range(given.seeds)]
        scores = [run["test"][task] for run in runs]
        seeds, seconds = ", ".join(f"{each:.2f}" for each in scores), mean(run["seconds"] for run in runs)
        alone = given.without_peer or task == "srl"
        peer = "" if alone else crfsuite_score(task, crfsuite_model(task, train), test)
        rows.append([name, peer, f"{mean(scores):.2f}", seeds, f"{seconds:.0f}"])
    print_table(["Task", "CRFsuite", "Wordbreed", "Seeds", "CPU s to train"], rows)
