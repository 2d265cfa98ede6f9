"""One class's classifier, learnt by scikit-learn's SVM or by CRFsuite.

Either ends as weights for outside, beginning and inside, so tagging needs neither library.
"""

import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...features.codes import Indices
from ...inference.viterbi import Scores, Viterbi
from ..features.sparse import Matrix

OUTSIDE, BEGINS, INSIDE = range(3)
PLACES = ("O", "B-", "I-", "S-", "E-")
PLAIN = np.array([OUTSIDE, BEGINS, INSIDE, BEGINS, INSIDE])
"""What each of `PLACES` is when ends go unmarked."""
SVM_COST = 0.1
CRF = {"c1": 0.02, "c2": 0.2, "max_iterations": 50, "feature.possible_transitions": True}


class ClassifierWeights(NamedTuple):
    features: Scores  # features, 3
    transitions: Scores  # 3, 3
    biases: Scores

    def leaning(self, lean: float) -> "ClassifierWeights":
        """Shift the biases by `lean` towards finding an entity."""
        return self._replace(biases=self.biases + np.array([0, lean, lean / 2], np.float32))

    def paths(self, matrix: Matrix, lengths: Indices) -> Indices:
        """Decode `OUTSIDE`, `BEGINS` or `INSIDE` for each token."""
        transitions = np.pad(self.transitions[np.ix_(PLAIN, PLAIN)], (0, 1))
        viterbi = Viterbi([place + "X" * (place != "O") for place in PLACES], transitions)
        scores = (matrix @ self.features + self.biases)[:, PLAIN].astype(np.float32)
        found: Indices = PLAIN[viterbi.paths(scores, lengths[lengths > 0])]
        return found


def learn_svm(matrix: Matrix, labels: Indices, lengths: Indices) -> ClassifierWeights:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    features, biases = np.zeros((matrix.shape[1], 3), np.float32), np.zeros(3, np.float32)
    matrix = matrix.astype(np.float64)
    for label in (BEGINS, INSIDE):
        wanted = labels == label
        if wanted.all() or not wanted.any():
            biases[label] = 1e3 if wanted.any() else -1e3
            continue
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm = LinearSVC(C=SVM_COST, dual=True, tol=0.3, max_iter=30, random_state=0).fit(matrix, wanted)
        features[:, label], biases[label] = svm.coef_[0], svm.intercept_[0]
    return ClassifierWeights(features, np.zeros((3, 3), np.float32), biases)


def learn_crf(matrix: Matrix, labels: Indices, lengths: Indices) -> ClassifierWeights:
    import pycrfsuite

    bias = matrix.shape[1]
    names = np.array(list(map(str, range(bias))), object)[matrix.indices].tolist()
    starts, always, tags = matrix.indptr.tolist(), [str(bias)], list(map(str, labels.tolist()))
    trainer = pycrfsuite.Trainer(params=CRF, verbose=False)
    stops = np.cumsum(lengths).tolist()
    for first, stop in zip([0, *stops], stops, strict=False):
        if first < stop:
            trainer.append(
                [names[starts[at] : starts[at + 1]] + always for at in range(first, stop)], tags[first:stop]
            )
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(path := str(Path(folder, "crf")))
        tagger = pycrfsuite.Tagger()
        with tagger.open(path):
            learnt = tagger.info()
    features, transitions = np.zeros((bias + 1, 3), np.float32), np.zeros((3, 3), np.float32)
    for weights, found in ((features, learnt.state_features), (transitions, learnt.transitions)):
        for (row, label), weight in found.items():
            weights[int(row), int(label)] = weight
    features[bias, np.bincount(labels, minlength=3) == 0] = -1e3
    return ClassifierWeights(features[:bias], transitions, features[bias])


LEARNERS = {"svm": learn_svm, "crf": learn_crf}
LEANS = {"svm": (0.25, 0.1, 0.4), "crf": (0.75, 0.0, 1.5, 2.25)}
"""Entities are rare, so either learner misses more of them than F1 can afford. Dev chooses among these."""
