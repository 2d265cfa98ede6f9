"""The paper's tagger: for each class a classifier with its own features. In a conflict, precision wins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ....infra.records import Record
from ...features.batch import SentenceBatch
from ...features.codes import CodeTable, Indices
from ...inference.model_files import ModelFiles
from ...schemes import iobes
from ...sentence import Sentence, Span
from ..features.sparse import Matrix, matrix_of, numbered
from .base import ArabicTagger, read_shared, write_shared
from .learners import BEGINS, INSIDE, ClassifierWeights


@dataclass(frozen=True)
class Classifier:
    label: str
    groups: list[str]
    weights: ClassifierWeights
    precision: float

    def spans(self, matrices: Mapping[str, Matrix], batch: SentenceBatch) -> list[tuple[int, int]]:
        return spans_in(self.weights.paths(side_by_side(matrices, self.groups), batch.lengths))


def side_by_side(matrices: Mapping[str, Matrix], groups: Sequence[str]) -> Matrix:
    return sparse.hstack([matrices[group] for group in groups], format="csr")


def spans_in(path: Indices) -> list[tuple[int, int]]:
    """Find where each entity starts and stops, among all the tokens of a batch."""
    starts, breaks = np.flatnonzero(path == BEGINS), np.append(np.flatnonzero(path != INSIDE), len(path))
    return list(zip(starts.tolist(), breaks[np.searchsorted(breaks, starts, "right")].tolist(), strict=True))


@dataclass(kw_only=True)
class ClassifierTagger(ArabicTagger):
    vocabularies: dict[str, CodeTable]
    classifiers: list[Classifier] = field(default_factory=list)
    kind = "arabic-classifiers"

    def entity_tags(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        batch = SentenceBatch(sentences)
        groups = {group for each in self.classifiers for group in each.groups}
        matrices = {g: matrix_of(self.features.columns(g, batch), self.vocabularies, batch) for g in groups}
        taken, entities = np.zeros(len(batch.word_of_token), bool), []
        for classifier in sorted(self.classifiers, key=lambda each: -each.precision):
            for start, stop in classifier.spans(matrices, batch):
                if not taken[start:stop].any():
                    taken[start:stop] = True
                    entities.append(Span(start, stop, classifier.label))
        tags = iobes(entities, len(taken))
        return [
            tags[first : first + len(each.words)] for first, each in zip(batch.starts, sentences, strict=True)
        ]


def write(tagger: ClassifierTagger, files: ModelFiles) -> Record:
    arrays = {f"vocabulary.{name}": table.codes for name, table in tagger.vocabularies.items()}
    for number, each in enumerate(tagger.classifiers):
        arrays |= {f"{part}.{number}": array for part, array in each.weights._asdict().items()}
    return {
        **write_shared(tagger, files),
        "weights": files.write_arrays("weights", arrays),
        "vocabularies": list(tagger.vocabularies),
        "classifiers": [
            {"label": each.label, "groups": each.groups, "precision": each.precision}
            for each in tagger.classifiers
        ],
    }


def read(record: Record, files: ModelFiles) -> ClassifierTagger:
    arrays, classifiers = files.arrays(record["weights"]), []
    for number, each in enumerate(record["classifiers"]):
        weights = ClassifierWeights(*(arrays[f"{part}.{number}"] for part in ClassifierWeights._fields))
        classifiers.append(Classifier(weights=weights, **each))
    vocabularies = {name: numbered(arrays[f"vocabulary.{name}"]) for name in record["vocabularies"]}
    return ClassifierTagger(**read_shared(record, files), vocabularies=vocabularies, classifiers=classifiers)
