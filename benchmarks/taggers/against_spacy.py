"""The default taggers beside spaCy's own tagger and NER, trained on the same English and German files.

    python -m benchmarks.taggers.against_spacy [NAME...] [--steps N]

spaCy stops by its own rule, or after `--steps`. Both are scored on the test file's own words. Speed is from
raw text on one core: the training file's sentences, ten to a paragraph, which each tool splits for itself.
German has only two files, so the last twentieth of the first is dev, and the second is the test set.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from collections import deque
from functools import partial

import spacy

import wordbreed
from benchmarks.common import cached, print_table, processor
from benchmarks.peers import spacy_pipelines
from benchmarks.taggers.resources import FILES, FOLDER, GERMAN_FILES, headline, parser, task_of, with_files
from benchmarks.taggers.speed import cpu_seconds
from wordbreed.infra.records import fingerprint
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.scoring.metrics import score

SENTENCES_TIMED, TURNS = 6000, 3


def trained_spacy(name: str, files: list[str], steps: int) -> tuple[spacy.Language, float]:
    task, language = task_of(name), "de" if name in GERMAN_FILES else "en"
    folder = FOLDER / "models" / f"spacy-{fingerprint(files, steps)}"

    def train() -> dict:
        sentences = read_sentences(files[0], task)
        kept = len(sentences) * 19 // 20
        parts = (
            (sentences[:kept], sentences[kept:])
            if files[1] == "-"
            else (sentences, read_sentences(files[1], task))
        )
        return {
            "seconds": spacy_pipelines.train(task, language, *parts, folder, {"training.max_steps": steps})
        }

    seconds = cached("spacy", [files, steps], train)["seconds"]
    return spacy.load(folder / "model-best"), seconds


def row(name: str, given) -> list[str]:
    task, files, size = task_of(name), given.files[name], spacy_pipelines.SENTENCES_A_DOCUMENT
    (nlp, their_seconds), ours = trained_spacy(name, files, given.steps), headline(name, given)
    gold = read_sentences(files[2], task)
    their_score = score(task, gold, spacy_pipelines.tag(nlp, task, gold))["score"]
    sentences = [each.words for each in read_sentences(files[0], task)[:SENTENCES_TIMED]]
    texts = [" ".join(map(" ".join, sentences[at : at + size])) for at in range(0, len(sentences), size)]
    works = partial(nlp.pipe, texts), partial(wordbreed.tag, wordbreed.load_tagger(ours["model"]), texts)
    turns = [[cpu_seconds(lambda work=work: deque(work(), 0)) for work in works] for _ in range(TURNS)]
    theirs, own = (sum(map(len, sentences)) / min(each) for each in zip(*turns, strict=True))
    return [
        name,
        f"{their_score:.2f} in {their_seconds:.0f} s",
        f"{ours['test'][task]:.2f} in {ours['seconds']:.0f} s",
        f"{theirs:,.0f}",
        f"{own:,.0f} ({own / theirs:.1f}×)",
    ]


if __name__ == "__main__":
    options = parser(__doc__, {task: FILES[task] for task in spacy_pipelines.COMPONENTS} | GERMAN_FILES)
    options.add_argument("--steps", type=int, default=20_000, help="the default is spaCy's own")
    given = with_files(options)
    rows = [row(name, given) for name in given.files]
    print_table([processor(), "spaCy", "Wordbreed", "spaCy's words/s", "Wordbreed's"], rows)
