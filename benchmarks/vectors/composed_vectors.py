"""Composed vectors against UNKNOWN, on Rare Words and on the tagging probe; and `evaluate` against gensim.

    python benchmarks/composed_vectors.py RUN [--seeds N]

RUN is a finished run on the English Wikipedia sample. Its dictionary is also cut to 30,000 words, and the
pieces are then fitted to those alone. The probe takes about half a minute a seed, for each of three rows.
"""

import argparse
import logging
import sys
import tempfile
import time
from pathlib import Path

import gensim
import numpy as np
from gensim.models import KeyedVectors

import wordbreed
from benchmarks.common import DATA, cached, print_table
from wordbreed.infra.storage.store import checksum
from wordbreed.vectors.evaluation.scores import pair_cosines, spearman
from wordbreed.vectors.evaluation.word_sets import read_pairs

CUT = 30_000
GENSIM_SETS = Path(gensim.__file__).parent / "test" / "test_data"
RARE_WORDS = DATA / "wordsim" / "EN-RW-STANFORD.txt"


def cut(vectors: wordbreed.Vectors) -> wordbreed.Vectors:
    rows = [*range(CUT), vectors.unknown_id, vectors.padding_id]
    return wordbreed.Vectors([vectors.words[row] for row in rows], vectors.table[rows], vectors.normaliser)


def rare_words(vectors: wordbreed.Vectors) -> list[object]:
    pairs = read_pairs(RARE_WORDS)
    gold, words = np.array([pair.score for pair in pairs]), [word for pair in pairs for word in pair[:2]]
    ids = vectors.encode([words]).ids[0]
    scores = (spearman(gold, pair_cosines(table)) for table in (vectors.table[ids], vectors.vectors(words)))
    unknown = (ids == vectors.unknown_id).reshape(-1, 2).any(axis=1).mean()
    return [f"{len(vectors) - 2:,}", f"{unknown:.0%}", *(f"{100 * score:.1f}" for score in scores)]


def probe_rows(
    whole: wordbreed.Vectors, small: wordbreed.Vectors, seeds: int, folder: Path
) -> list[list[object]]:
    sys.path.append(str(DATA.parent / "tools"))
    import probe

    tasks = probe.standard_tasks()
    words = [word for task in tasks.values() for sentence in task.train + task.dev for word, _ in sentence]
    rows = []
    for label, vectors in {
        f"{CUT:,} words, UNKNOWN": small,
        f"{CUT:,} words, composed": small.extended(words),
        f"{len(whole) - 2:,} words, UNKNOWN": whole,
    }.items():
        path = folder / "probed.txt"
        wordbreed.export(vectors, path)
        scores = cached("probe", (checksum(path), seeds), lambda path=path: probe.report(path, tasks, seeds))
        rows.append([label, *(scores[name] for name in ("pos", "chunk", "ner", "mean"))])
    return rows


def against_gensim(vectors: wordbreed.Vectors, folder: Path) -> list[list[object]]:
    path = folder / "vectors.txt"
    wordbreed.export(vectors, path)
    theirs = KeyedVectors.load_word2vec_format(path)
    pairs = [GENSIM_SETS / "wordsim353.tsv", GENSIM_SETS / "simlex999.txt", RARE_WORDS]
    pairs.append(DATA / "wordsim" / "EN-MEN-TR-3k.txt")
    questions = GENSIM_SETS / "questions-words.txt"

    started = time.process_time()
    [ours] = wordbreed.evaluate(vectors, similarity=pairs, analogies=[questions])
    our_seconds, started = time.process_time() - started, time.process_time()
    scores = [
        (p.stem, theirs.evaluate_word_pairs(p)[1][0], ours["similarity"][p.stem]["spearman"]) for p in pairs
    ]
    accuracy = ours["analogies"][questions.stem]["accuracy"]
    scores.append((questions.stem, theirs.evaluate_word_analogies(questions)[0], accuracy))
    rows: list[list[object]] = [[name, f"{one:.6f}", f"{other:.6f}"] for name, one, other in scores]
    return [*rows, ["CPU s", f"{time.process_time() - started:.1f}", f"{our_seconds:.1f}"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    logging.getLogger("gensim").setLevel(logging.ERROR)
    whole = wordbreed.load(arguments.run)
    small = cut(whole)
    header = [
        "Rare Words: dictionary",
        "ValidationSet with an unknown word",
        "Spearman, UNKNOWN",
        "Spearman, composed",
    ]
    print_table(header, [rare_words(whole), rare_words(small)])
    with tempfile.TemporaryDirectory() as folder:
        print()
        print_table(["Set", "gensim", "Wordbreed"], against_gensim(whole, Path(folder)))
        print()
        print_table(
            ["Probe", "POS", "Chunk", "NER", "Mean"], probe_rows(whole, small, arguments.seeds, Path(folder))
        )


if __name__ == "__main__":
    main()
