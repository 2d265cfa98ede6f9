"""The frequency baseline: each word gets the tag that it had most often in training."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ....infra.records import Record
from ...features.arabic_spelling import fold, stored_splitter
from ...inference.model_files import ModelFiles
from ...schemes import iob2, iobes, spans_of
from ...sentence import Sentence
from .base import NER, ArabicTagger


@dataclass(kw_only=True)
class FrequencyTagger(ArabicTagger):
    tags: dict[str, str]
    kind = "arabic-frequency"

    def entity_tags(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        found = ([self.tags.get(fold(word), "O") for word in each.words] for each in sentences)
        return [iobes(spans_of(tags), len(tags)) for tags in found]


def fit_frequencies(train: Sequence[Sentence]) -> FrequencyTagger:
    counts: Counter[tuple[str, str]] = Counter()
    for each in train:
        counts.update(
            zip(map(fold, each.words), iob2(spans_of(each.tags[NER]), len(each.words)), strict=True)
        )
    commonest = dict(pair for pair, _ in reversed(counts.most_common()))
    return FrequencyTagger(tags={word: tag for word, tag in commonest.items() if tag != "O"})


def write(tagger: FrequencyTagger, files: ModelFiles) -> Record:
    return {
        "tags": files.write_json("tags", tagger.tags),
        "training": tagger.training,
        "normaliser": tagger.normaliser.to_record(),
    }


def read(record: Record, files: ModelFiles) -> FrequencyTagger:
    return FrequencyTagger(
        tags=files.json(record["tags"]), training=record["training"], normaliser=stored_splitter(record)
    )
