"""A tagger's score on a labelled file. It sees the words, the predicates' positions, and what it `needs`."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from ..infra.errors import InputError, SettingsError
from ..infra.messages import say
from ..infra.storage.user_files import Location
from .files.column_roles import UNIVERSAL_TAGS
from .files.inputs import Tagged, with_predicates
from .files.labelled import SentenceReader
from .files.reading import cell_batches
from .inference.tagger import Tagger, annotate_in_batches
from .model_folder import load_tagger
from .schemes import predicate_tags
from .scoring.metrics import Score, score_pairs
from .sentence import PREDICATES, ROLES, Sentence


def evaluate_tagger(
    model: Tagger | Location, path: Location, task: str | None = None, column: int | str | None = None
) -> Score:
    """Tag a labelled file's words, and score the result against its labels.

    `score` is F1 or accuracy, from 0 to 100. A role tagger also has the task `predicate`.
    """
    tagger = load_tagger(model) if isinstance(model, str | os.PathLike) else model
    tasks = tagger.tasks
    if task not in [*tasks, *[PREDICATES] * (ROLES in tasks), *[None] * (len(tasks) == 1)]:
        raise SettingsError(f"This model tags {', '.join(tasks)}. Name one of those with --task.")
    task, given, known = task or tasks[0], Counter[str](), Counter[str]()

    def pairs() -> Iterator[tuple[Sentence, Sentence]]:
        for gold, found in _answered_batches(tagger, path, task, column):
            given.update(_labels(found, task))
            known.update(_labels(gold, task))
            yield from zip(gold, found, strict=True)

    result = score_pairs(task, pairs())
    if known and 2 * sum(given[label] for label in known) < given.total():
        shown = [" ".join(label for label, _ in each.most_common(4)) for each in (given, known)]
        say("The model's tags ({}) are mostly not the file's ({}).".format(*shown), level="warning")
    return {"task": task, **result, "supplied": tagger.needs}


def _answered_batches(
    tagger: Tagger, path: Location, task: str, column: int | str | None
) -> Iterator[tuple[list[Sentence], list[Tagged]]]:
    """The file's sentences and the tagger's, a batch at a time. The first settles which column is gold."""
    batches = cell_batches(path)
    blocks = next(batches)
    reader = SentenceReader(blocks, task, column)
    gold = reader.sentences(blocks)
    found = answers(tagger, task, gold)
    if (
        task == "pos"
        and column is None
        and reader.layout.conllu
        and _labels(found, task).keys() <= UNIVERSAL_TAGS
    ):
        reader = SentenceReader(blocks, task, "upos")
        gold = reader.sentences(blocks)
    yield gold, found
    for blocks in batches:
        gold = reader.sentences(blocks)
        yield gold, answers(tagger, task, gold)


def answers(tagger: Tagger, task: str, gold: Sequence[Sentence]) -> list[Tagged]:
    """Tag copies of the `gold` sentences, which hold only what the tagger may see."""
    if missing := [name for name in tagger.needs if name == task or name not in gold[0].tags]:
        raise InputError(
            f"This model needs {', '.join(missing)} for each word. Give a file with those columns."
        )
    found = [Tagged(each.words, {name: each.tags[name] for name in tagger.needs}) for each in gold]
    for sentence, right in zip(found, gold, strict=True):
        if task != PREDICATES:
            with_predicates(sentence, [at for at, _ in right.frames or ()] if task == ROLES else [])
    for sentence in chain.from_iterable(annotate_in_batches([tagger], found)):
        if task not in tagger.tasks:
            sentence.tags[task] = predicate_tags(sentence.frames, len(sentence.words))
    return found


def _labels(sentences: Sequence[Sentence], task: str) -> Counter[str]:
    if task == ROLES:
        frames = (frame for each in sentences for frame in each.frames or ())
        return Counter(span.label for frame in frames for span in frame.spans if span.label != "V")
    return Counter(tag for each in sentences for tag in each.tags[task] if tag != "O")
