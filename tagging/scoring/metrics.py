"""Scores as the shared tasks' own programs count them: conlleval for spans, and srl-eval for roles.

Each sentence's gold and found tags become sets of labelled items; what the sets share is correct.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import eq
from typing import Any

from ..schemes import is_span_tagging, spans_of
from ..sentence import ROLES, Sentence, Span

Score = dict[str, Any]
Item = tuple[Any, ...]
"""Where a span or an argument lies, and last its label."""


def score(task: str, gold: Iterable[Sentence], found: Iterable[Sentence]) -> Score:
    """Compare found tags with gold. `score` is F1 for spans and roles, or else accuracy, from 0 to 100."""
    return score_pairs(task, zip(gold, found, strict=True))


def score_pairs(task: str, pairs: Iterable[tuple[Sentence, Sentence]]) -> Score:
    """The same, for a stream of gold and found sentences. Only counts are kept."""
    if task == ROLES:
        return _score_roles(pairs)
    tags = ((gold.tags[task], found.tags[task]) for gold, found in pairs)
    return score_tags(tags, spans=False if task == "pos" else None)


def score_tags(pairs: Iterable[tuple[Sequence[str], Sequence[str]]], *, spans: bool | None) -> Score:
    """With `spans` None, they are scored if every gold tag is a span tag."""
    tally, scores_spans = _Tally(), spans is not False
    sentences = tokens = right = 0
    for gold, found in pairs:
        sentences, tokens, right = sentences + 1, tokens + len(gold), right + sum(map(eq, gold, found))
        if scores_spans := scores_spans and (spans or is_span_tagging(gold)):
            tally.add(set(spans_of(gold)), set(spans_of(found)))
    accuracy = _percent(right, tokens)
    result = {"score": accuracy, "metric": "accuracy", "sentences": sentences, "tokens": tokens}
    if not scores_spans:
        return result
    counts = tally.rates()
    return {**result, "score": counts["f1"], "metric": "f1", "accuracy": accuracy, **counts}


def _score_roles(pairs: Iterable[tuple[Sentence, Sentence]]) -> Score:
    """A predicate that only `found` has is skipped; one that it lacks has all its arguments missed."""
    arguments, verbs = _Tally(), _Tally()
    sentences = tokens = predicates = perfect = 0
    for gold, found in pairs:
        sentences, tokens, guesses = sentences + 1, tokens + len(gold.words), dict(found.frames or ())
        for at, spans in gold.frames or ():
            both = _arguments(spans), _arguments(guesses.get(at, []))
            verbs.add(*({item for item in each if item[-1] == "V"} for each in both))
            right, guessed = ({item for item in each if item[-1] != "V"} for each in both)
            arguments.add(right, guessed)
            predicates, perfect = predicates + 1, perfect + (right == guessed)
    counts = arguments.rates()
    return {
        "score": counts["f1"],
        "metric": "f1",
        "sentences": sentences,
        "tokens": tokens,
        "predicates": predicates,
        "perfect": _percent(perfect, predicates),
        **counts,
        "unscored": verbs.rates()["labels"],
    }


def _arguments(spans: list[Span]) -> set[Item]:
    """`C-A1` continues the last `A1`, and the two are right only together. Alone, it is an `A1`."""
    arguments, latest = [], dict[str, list[tuple[int, int]]]()
    for start, stop, written in sorted(spans):
        label = written.removeprefix("C-")
        if label == written or label not in latest:
            latest[label] = []
            arguments.append((latest[label], label))
        latest[label].append((start, stop))
    return {(*pieces, label) for pieces, label in arguments}


class _Tally:
    """For each label, how many items were correct, found and gold."""

    def __init__(self) -> None:
        self.counts = Counter[str](), Counter[str](), Counter[str]()

    def add(self, gold: set[Any], found: set[Any]) -> None:
        for counts, items in zip(self.counts, (gold & found, found, gold), strict=True):
            for item in items:
                counts[item[-1]] += 1

    def rates(self) -> Score:
        correct, found, gold = self.counts
        labels = {label: _rates(correct[label], found[label], gold[label]) for label in sorted(found | gold)}
        return {**_rates(correct.total(), found.total(), gold.total()), "labels": labels}


def _rates(correct: int, found: int, gold: int) -> Score:
    precision, recall = _percent(correct, found), _percent(correct, gold)
    f1 = 2 * precision * recall / (precision + recall) if correct else 0.0
    return {
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "correct": correct,
        "found": found,
        "gold": gold,
    }


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
