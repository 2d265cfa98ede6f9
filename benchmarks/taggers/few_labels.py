"""The default tagger with few labelled sentences: on our vectors, and on fastText's from the same text.

    python -m benchmarks.taggers.few_labels [NAME...] [--sizes 250 500 1000 2000] [--seeds 3]

Each seed draws its own sentences, and dev is held out from those. fastText is gensim's skip-gram, for five
epochs. It gives every word of the files a vector from its n-grams, as ours does, but no `casing` feature.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import random
from functools import cache, partial
from pathlib import Path
from statistics import mean

import wordbreed
from benchmarks.common import cached, print_table
from benchmarks.prepared import tokens_of
from benchmarks.taggers.resources import FILES, FOLDER, GERMAN_FILES, parser, task_of, vectors, with_files
from benchmarks.vectors.peer_rows import with_peer
from wordbreed import Sentence, Vectors
from wordbreed.infra.records import fingerprint
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.scoring.metrics import score
from wordbreed.tagging.settings import preset
from wordbreed.tagging.training import Resources, fit
from wordbreed.tagging.training.checkpoints import RECIPE

FASTTEXT = {"peer": "fastText", "skipgram": True, "window": 1, "ngrams": (3, 5), "min_count": 5, "epochs": 5}
LANGUAGES = {"default": {name: FILES[name] for name in ("pos", "chunk", "ner")}, "german": GERMAN_FILES}
sentences_of = cache(read_sentences)


def fasttext(run: str, files: dict[str, list[str]]) -> Path:
    """Its vectors, with a row for every word of these files."""

    def save(theirs: Vectors) -> dict:
        parts = (sentences_of(path, task_of(name)) for name, paths in files.items() for path in paths[::2])
        whole = theirs.extended(word for part in parts for each in part for word in each.words)
        wordbreed.export(Vectors(whole.words, whole.table, whole.normaliser), path)
        return {}

    if not (path := FOLDER / f"fasttext-{fingerprint(run, files, FASTTEXT)}.txt").exists():
        with_peer(vectors(run), tokens_of(vectors(run)), FASTTEXT, save)
    return path


def measure(task: str, files: list[str], table: Path, size: int, seed: int) -> dict:
    train, gold = random.Random(seed).sample(sentences_of(files[0], task), size), sentences_of(files[2], task)
    tagger = fit({task: train}, None, preset("default", [task]), Resources(loaded(table)))
    tagger.annotate(found := [Sentence(each.words) for each in gold])
    return {"score": score(task, gold, found)["score"]}


loaded = cache(wordbreed.load)

if __name__ == "__main__":
    options = parser(__doc__, LANGUAGES["default"] | GERMAN_FILES)
    options.add_argument("--sizes", type=int, nargs="+", default=[250, 500, 1000, 2000])
    options.add_argument("--seeds", type=int, default=3)
    given, rows = with_files(options), []
    for name, files in given.files.items():
        run, task = "german" if name in GERMAN_FILES else "default", task_of(name)
        same_language = {each: getattr(given, each) for each in LANGUAGES[run]}
        for title, table in (("fastText", fasttext(run, same_language)), ("Wordbreed", vectors(run))):
            rows.append([name, title])
            for size in given.sizes:
                cases = ((task, files, table, size, seed) for seed in range(given.seeds))
                found = (
                    cached(
                        "few-labels",
                        [*map(str, each), preset("default", [task]), RECIPE],
                        partial(measure, *each),
                    )
                    for each in cases
                )
                rows[-1].append(f"{mean(each['score'] for each in found):.2f}")
    print_table(["Task", "Vectors", *(f"{size:,} sentences" for size in given.sizes)], rows)
