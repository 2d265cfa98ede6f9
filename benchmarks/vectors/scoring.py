"""Scoring vectors with the tagging probe of `wordbreed evaluate`, on whole training sets and dev data."""

import gzip
from functools import cache
from statistics import mean

import torch

from benchmarks.data import need
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.probe import Probe
from wordbreed.tagging.sentence import Sentence
from wordbreed.vectors.table import Vectors

LANGUAGES = {"enwiki": "English", "reuters21578": "English", "dewiki": "German", "arwiki": "Arabic"}
CHUNKS_HELD_OUT, ARABIC_POS_SENTENCES, NEWS_RUN = 1500, 2500, 200


def _probe(task: str, train: str, dev: str, column: str | None = None) -> Probe:
    return Probe(task, *(read_sentences(need(name), task, column) for name in (train, dev)))


def _arabic_pos(part: str) -> list[Sentence]:
    """The tag `_` marks a word that its pieces follow."""
    lines = gzip.decompress(need(f"arabic/padt/v2-upos-{part}.txt.gz").read_bytes()).decode().splitlines()
    sentences = []
    for words, tags in ([cell.split(" ") for cell in line.split("\t")] for line in lines):
        if len(words) == len(tags):
            kept = [place for place, word in enumerate(words) if word and tags[place] != "_"]
            sentences.append(Sentence([words[at] for at in kept], {"pos": [tags[at] for at in kept]}))
    return sentences


@cache
def probes(language: str) -> dict[str, Probe]:
    if language == "German":
        return {
            task: _probe(task, f"german/{task}-train.txt.gz", f"german/{task}-dev.txt.gz")
            for task in ("pos", "ner")
        }
    if language == "Arabic":
        news = read_sentences(need("arabic/anercorp/train.txt.gz"), "ner")
        held_out = [number // NEWS_RUN % 4 == 0 for number in range(len(news))]
        parts = (
            [each for each, out in zip(news, held_out, strict=True) if out == side] for side in (False, True)
        )
        return {
            "pos": Probe("pos", _arabic_pos("train")[:ARABIC_POS_SENTENCES], _arabic_pos("dev")),
            "news": Probe("ner", *parts),
            "wikipedia": _probe("ner", "arabic/aqmar/train.txt.gz", "arabic/aqmar/dev.txt.gz"),
        }
    chunks = read_sentences(need("conll2000/train.txt.gz"), "chunk")
    return {
        "pos": _probe("pos", "ewt/en_ewt-ud-train.conllu.gz", "ewt/en_ewt-ud-dev.conllu.gz", "xpos"),
        "chunk": Probe("chunk", chunks[:-CHUNKS_HELD_OUT], chunks[-CHUNKS_HELD_OUT:]),
        "ner": _probe("ner", "conll2003/eng.train.gz", "conll2003/eng.testa.gz"),
    }


def score(vectors: Vectors, corpus: str = "enwiki", seeds: int = 3) -> dict[str, float]:
    """Each task's score in the corpus's language, and their `mean`."""
    torch.set_num_threads(1)
    scores = {
        name: mean(probe.score(vectors, seed)["score"] for seed in range(seeds))
        for name, probe in probes(LANGUAGES[corpus]).items()
    }
    return scores | {"mean": mean(scores.values())}
