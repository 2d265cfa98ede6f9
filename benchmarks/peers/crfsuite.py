"""python-crfsuite on words, shapes and affixes, in the way that it is usually used."""

from collections.abc import Iterable
from pathlib import Path

import pycrfsuite

from wordbreed.tagging.schemes import iob2, is_span_tagging, spans_of
from wordbreed.tagging.sentence import Sentence


def features(words: list[str]) -> list[list[str]]:
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["", *map(_shape, words), ""]
    return [
        [
            "bias",
            "w=" + (word := lower[at + 2]),
            "-2=" + lower[at],
            "-1=" + lower[at + 1],
            "+1=" + lower[at + 3],
            "+2=" + lower[at + 4],
            "-1|0=" + lower[at + 1] + "|" + word,
            "0|+1=" + word + "|" + lower[at + 3],
            "p1=" + word[:1],
            "p2=" + word[:2],
            "p3=" + word[:3],
            "s1=" + word[-1:],
            "s2=" + word[-2:],
            "s3=" + word[-3:],
            "-1s3=" + lower[at + 1][-3:],
            "+1s3=" + lower[at + 3][-3:],
            "shape=" + shapes[at + 1],
            "-1shape=" + shapes[at],
            "+1shape=" + shapes[at + 2],
        ]
        for at in range(len(words))
    ]


def _shape(word: str) -> str:
    if word.isalpha():
        return "a" if word.islower() else "Aa" if word.istitle() else "A" if word.isupper() else "aA"
    return "0" if word.isdigit() else "-" if "-" in word else "."


def train(task: str, sentences: list[Sentence], path: Path) -> None:
    trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False)
    spans = is_span_tagging(tag for each in sentences for tag in each.tags[task])
    for sentence in sentences:
        tags = sentence.tags[task]
        trainer.append(features(sentence.words), iob2(spans_of(tags), len(tags)) if spans else tags)
    path.parent.mkdir(parents=True, exist_ok=True)
    trainer.train(str(path.with_suffix(".part")))
    path.with_suffix(".part").replace(path)


def opened(path: Path) -> pycrfsuite.Tagger:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def tag(path: Path, sentences: Iterable[list[str]]) -> list[list[str]]:
    tagger = opened(path)
    return [tagger.tag(features(words)) for words in sentences]
