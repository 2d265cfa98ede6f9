"""CRFsuite's whole training beside one epoch of ours: the test score, and the CPU seconds.

Both times include reading the file. Ours leaves out the vectors, which are trained once for all tasks.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import tempfile
import time
from pathlib import Path

import torch  # noqa: F401 (so that no row pays for loading it)

import wordbreed
from benchmarks.common import print_table
from benchmarks.peers import crfsuite as crfsuite_peer
from benchmarks.taggers.resources import parser, vectors, with_files
from benchmarks.taggers.scores import crfsuite_score
from wordbreed.tagging.files.labelled import read_sentences


def race(task: str, files: list[str], table: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        theirs, ours, started = Path(folder, "theirs"), Path(folder, "ours"), time.process_time()
        crfsuite_peer.train(task, read_sentences(files[0], task), theirs)
        between = time.process_time()
        wordbreed.train_tagger({task: files[0]}, ours, {"epochs": 1}, vectors=table)
        their_seconds, our_seconds = between - started, time.process_time() - between
        return [
            task,
            f"{crfsuite_score(task, theirs, files[2])} in {their_seconds:.1f} s",
            f"{wordbreed.evaluate_tagger(ours, files[2])['score']:.2f} in {our_seconds:.1f} s",
            f"{their_seconds / our_seconds:.1f}",
        ]


if __name__ == "__main__":
    given = with_files(parser(__doc__))
    table = vectors(given.vectors or "default")
    rows = [race(task, files, table) for task, files in given.files.items() if task != "srl"]
    print_table(["Task", "CRFsuite", "Wordbreed, one epoch", "Ratio of times"], rows)
