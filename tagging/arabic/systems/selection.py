"""Training the paper's classifiers.

Each group of features is encoded once. For each class, the groups are ranked by what each adds alone to the
word itself, and added in that order; the best set on dev is kept. The SVM, being the quicker, runs those
trials, and then meets the CRF on the chosen set.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....infra.messages import say
from ...features.batch import SentenceBatch
from ...features.codes import CodeTable
from ...schemes import spans_of
from ...sentence import Sentence
from ...splitting import in_runs, split_dev
from ..features.groups import Features
from ..features.sparse import Matrix, matrix_of, vocabulary_of
from ..settings import WORD, ArabicSettings
from .base import NER
from .classifiers import Classifier, ClassifierTagger, side_by_side, spans_in
from .learners import BEGINS, INSIDE, LEANS, LEARNERS, ClassifierWeights


class Result(NamedTuple):
    f1: float
    precision: float
    lean: float


class ClassifierTrials:
    """Classifiers learnt from train and scored on dev. No trial is run twice."""

    def __init__(
        self, train: Sequence[Sentence], dev: Sequence[Sentence] | None, features: Features, dev_share: float
    ) -> None:
        if not dev:  # long runs, since entities that dev shares with train would hide what the lists add
            runs = in_runs(train, count=40, longest=100)
            held = (at for at in range(len(runs)) if int((at + 1) * dev_share) > int(at * dev_share))
            train, dev = split_dev(runs, held)
        self.features, self.batch = features, SentenceBatch([*train, *dev])
        self.sentences, self.tokens = len(train), sum(len(each.words) for each in train)
        self.vocabularies: dict[str, dict[str, CodeTable]] = {}
        self._matrices: dict[str, Matrix] = {}
        self._results: dict[tuple[str, str, frozenset[str]], Result] = {}
        self.paths: dict[str, np.ndarray] = {}
        for first, sentence in zip(self.batch.starts, self.batch.sentences, strict=True):
            for start, stop, label in spans_of(sentence.tags[NER]):
                if first < self.tokens and label not in self.paths:
                    self.paths[label] = np.zeros(len(self.batch.word_of_token), np.int64)
                if label in self.paths:
                    self.paths[label][first + start : first + stop] = [BEGINS] + [INSIDE] * (stop - start - 1)

    def matrix(self, groups: Sequence[str]) -> Matrix:
        for group in set(groups) - set(self._matrices):
            columns = self.features.columns(group, self.batch)
            self.vocabularies[group] = {column.name: vocabulary_of(column) for column in columns}
            self._matrices[group] = matrix_of(columns, self.vocabularies[group], self.batch)
        return side_by_side(self._matrices, groups)

    def learn(self, label: str, groups: Sequence[str], learner: str) -> ClassifierWeights:
        """Learn from train, and record the result on dev."""
        matrix, path, lengths = self.matrix(groups), self.paths[label], self.batch.lengths
        weights = LEARNERS[learner](matrix[: self.tokens], path[: self.tokens], lengths[: self.sentences])
        dev, right, results = matrix[self.tokens :], set(spans_in(path[self.tokens :])), []
        for lean in LEANS[learner]:
            found = set(spans_in(weights.leaning(lean).paths(dev, lengths[self.sentences :])))
            correct = 100 * len(found & right)
            results.append(
                Result(2 * correct / max(len(found) + len(right), 1), correct / max(len(found), 1), lean)
            )
        best = self._results[label, learner, frozenset(groups)] = max(results, key=lambda each: each.f1)
        return weights.leaning(best.lean)

    def learn_with_dev(self, label: str, groups: Sequence[str], learner: str) -> ClassifierWeights:
        weights = LEARNERS[learner](self.matrix(groups), self.paths[label], self.batch.lengths)
        return weights.leaning(self.result(label, groups, learner).lean)

    def result(self, label: str, groups: Sequence[str], learner: str = "svm") -> Result:
        if (label, learner, frozenset(groups)) not in self._results:
            self.learn(label, groups, learner)
        return self._results[label, learner, frozenset(groups)]

    def effects(self, label: str, groups: Sequence[str]) -> dict[str, float]:
        """Measure the F1 that each group adds to the word's own, and sort them best first."""
        gains = {
            group: self.result(label, [WORD, group]).f1 - self.result(label, [WORD]).f1 for group in groups
        }
        return dict(sorted(gains.items(), key=lambda pair: -pair[1]))

    def best_set(self, label: str, groups: Sequence[str]) -> list[str]:
        ranked = [WORD, *self.effects(label, groups)]
        # Of sets that tie the largest wins, since a dev file with few entities shows nothing against it.
        sets = (ranked[:count] for count in range(len(ranked), 0, -1))
        return max(sets, key=lambda chosen: self.result(label, chosen).f1)


def fit_classifiers(
    trials: ClassifierTrials, groups: Sequence[str], settings: ArabicSettings, *, with_dev: bool
) -> ClassifierTagger:
    """Choose and train a classifier for each class. With `with_dev`, it finally learns from dev too."""
    classifiers, report = [], {}
    for label in sorted(trials.paths):
        chosen = trials.best_set(label, groups) if settings.select else [WORD, *groups]
        learners = list(LEARNERS) if settings.learner == "best" else [settings.learner]
        learnt = {learner: trials.learn(label, chosen, learner) for learner in learners}
        results = {learner: trials.result(label, chosen, learner) for learner in learners}
        best = max(learners, key=lambda learner: results[learner].f1)
        weights = trials.learn_with_dev(label, chosen, best) if with_dev else learnt[best]
        classifiers.append(Classifier(label, chosen, weights, results[best].precision))
        report[label] = {
            "learner": best,
            "f1": {learner: result.f1 for learner, result in results.items()},
            "effects": trials.effects(label, groups) if settings.select else {},
        }
        say(f"{label}: F1 {results[best].f1:.1f} on dev, by the {best.upper()} with {', '.join(chosen)}")
    used = {group for each in classifiers for group in each.groups}
    return ClassifierTagger(
        features=trials.features,
        training={"classes": report},
        vocabularies={
            name: table for group in sorted(used) for name, table in trials.vocabularies[group].items()
        },
        classifiers=classifiers,
    )
