"""The peer in benchmarks/taggers/arabic.py: a plain CRF on words and affixes, by python-crfsuite."""

from collections.abc import Sequence
from pathlib import Path

import pycrfsuite

from wordbreed.tagging.arabic.systems.base import NER, ArabicTagger
from wordbreed.tagging.schemes import iob2, spans_of
from wordbreed.tagging.sentence import Sentence

PARAMETERS = {"c1": 0.05, "c2": 0.05, "max_iterations": 100}


def _features(words: list[str]) -> list[list[str]]:
    padded = ["<s>", "<s>", *words, "</s>", "</s>"]
    return [
        [
            *("bias", "w=" + word, "w-2=" + padded[at], "w-1=" + padded[at + 1]),
            *("w+1=" + padded[at + 3], "w+2=" + padded[at + 4]),
            *("p1=" + word[:1], "p2=" + word[:2], "p3=" + word[:3], "p4=" + word[:4]),
            *("s1=" + word[-1:], "s2=" + word[-2:], "s3=" + word[-3:], "s4=" + word[-4:]),
        ]
        for at, word in enumerate(words)
    ]


def train_crf(sentences: Sequence[Sentence], path: Path) -> None:
    trainer = pycrfsuite.Trainer(params=PARAMETERS, verbose=False)
    for each in sentences:
        trainer.append(_features(each.words), iob2(spans_of(each.tags[NER]), len(each.words)))
    trainer.train(str(path))


class PlainCrf(ArabicTagger):
    """It goes through `wordbreed.tag`, so that both sides tokenise alike."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.crf = pycrfsuite.Tagger()
        self.crf.open(str(path))

    def annotate(self, sentences: Sequence[Sentence]) -> None:
        for each in sentences:
            each.tags[NER] = self.crf.tag(_features(each.words)) if each.words else []
