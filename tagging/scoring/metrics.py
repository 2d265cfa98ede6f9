"""Scores as the shared tasks' own programs count them: conlleval for spans, and srl-eval for roles.

Each sentence's gold and found tags become sets of labelled items; what the sets share is correct.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import eq
from typing import Any

from ..schemes import is_span_tagging, spans_of
from ..sentence import ROLES, Sentence, Span

Score = dict[str, Any]
Item = tuple[Any, ...]
"""Where a span or an argument lies, and last its label."""


def score(task: str, gold: Sequence[Sentence], found: Sequence[Sentence]) -> Score:
    """Compare found tags with gold. `score` is F1 for spans and roles, or else accuracy, from 0 to 100."""
    if task == ROLES:
        return _score_roles(gold, found)
    right, guessed = [each.tags[task] for each in gold], [each.tags[task] for each in found]
    return score_tags(right, guessed, spans=task != "pos" and is_span_tagging(chain(*right)))


def score_tags(gold: Sequence[Sequence[str]], found: Sequence[Sequence[str]], *, spans: bool) -> Score:
    pairs = list(zip(gold, found, strict=True))
    tokens = sum(map(len, gold))
    accuracy = _percent(sum(sum(map(eq, right, guessed)) for right, guessed in pairs), tokens)
    result = {"score": accuracy, "metric": "accuracy", "sentences": len(gold), "tokens": tokens}
    if not spans:
        return result
    counts = _count((set(spans_of(right)), set(spans_of(guessed))) for right, guessed in pairs)
    return {**result, "score": counts["f1"], "metric": "f1", "accuracy": accuracy, **counts}


def _score_roles(gold: Sequence[Sentence], found: Sequence[Sentence]) -> Score:
    """A predicate that only `found` has is skipped; one that it lacks has all its arguments missed."""
    pairs = []
    for right, guessed in zip(gold, found, strict=True):
        guesses = dict(guessed.frames or ())
        pairs += [(_arguments(spans), _arguments(guesses.get(at, []))) for at, spans in right.frames or ()]
    unscored = _count(({a for a in x if a[-1] == "V"}, {a for a in y if a[-1] == "V"}) for x, y in pairs)
    pairs = [({a for a in x if a[-1] != "V"}, {a for a in y if a[-1] != "V"}) for x, y in pairs]
    counts = _count(pairs)
    return {
        "score": counts["f1"],
        "metric": "f1",
        "sentences": len(gold),
        "tokens": sum(len(each.words) for each in gold),
        "predicates": len(pairs),
        "perfect": _percent(sum(x == y for x, y in pairs), len(pairs)),
        **counts,
        "unscored": unscored["labels"],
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


def _count(pairs: Iterable[tuple[set[Any], set[Any]]]) -> Score:
    items: tuple[list[Item], ...] = ([], [], [])
    for right, guessed in pairs:
        items[0].extend(right & guessed)
        items[1].extend(guessed)
        items[2].extend(right)
    correct, found, gold = (Counter(item[-1] for item in each) for each in items)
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
