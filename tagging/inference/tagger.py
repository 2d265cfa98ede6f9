"""A trained tagger: sentences are encoded, a graph for each task scores their tags, and Viterbi chooses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Protocol, TypeVar

import numpy as np

from ...data.text.normaliser import Normaliser
from ...infra.errors import InputError
from ...infra.records import Record
from ..batching import in_batches
from ..features.batch import SentenceBatch
from ..features.encoder import Encoded, Encoder
from ..schemes import iobes, spans_of
from ..sentence import PREDICATES, ROLES, Frame, Sentence, Span
from .passages import Inputs, Layout, Passages, ranges
from .viterbi import Scores, Viterbi

BATCH_WORDS = 30_000
WORDS_SCORED = 1024  # at once: few enough for the cache
SCORES_DECODED = 400_000
S = TypeVar("S", bound=Sentence)


class Tagger(Protocol):
    @property
    def tasks(self) -> list[str]: ...

    @property
    def needs(self) -> list[str]:
        """The columns that must come with the words."""

    @property
    def normaliser(self) -> Normaliser: ...

    def annotate(self, sentences: Sequence[Sentence]) -> None:
        """Fill in each sentence's `tags[task]` or, for roles, its `frames`."""


@dataclass
class Head:
    """What is particular to one task."""

    tags: list[str]
    transitions: Scores
    scorer: Callable[[Inputs], Scores]

    @cached_property
    def _viterbi(self) -> Viterbi:
        return Viterbi(self.tags, self.transitions)

    def best_tags(self, layout: Layout, encoded: Encoded, passages: Passages) -> list[list[str]]:
        pieces, margins, sizes = passages.in_pieces()
        firsts = np.cumsum(pieces.lengths) - pieces.lengths
        found = np.empty(pieces.lengths.sum(), np.int64)
        by_length = np.argsort(pieces.lengths, kind="stable")
        for group in pieces.batches(by_length, max(SCORES_DECODED // len(self.tags), 1)):
            batches = pieces.batches(group, WORDS_SCORED)
            scores = np.concatenate(
                [self.scorer(layout.inputs(encoded, pieces[each])[0]) for each in batches]
            )
            lengths = pieces.lengths[group]
            found[ranges(firsts[group], lengths)] = self._viterbi.paths(scores, lengths)
        found, stops = found[ranges(firsts + margins, sizes)], np.cumsum(passages.lengths)
        tags = np.array(self.tags, object)[found].tolist()
        paths = [tags[first:stop] for first, stop in pairwise([0, *stops.tolist()])]
        # Where two pieces disagree about a span, it is closed or opened at their seam.
        seams = (np.cumsum(sizes) - sizes)[margins > 0]
        broken = seams[np.isneginf(self._viterbi.out_of[found[seams - 1], found[seams]])]
        for index in set(np.searchsorted(stops, broken).tolist()):
            paths[index] = iobes(spans_of(paths[index]), len(paths[index]))
        return paths

    def annotate(self, task: str, layout: Layout, batch: SentenceBatch, encoded: Encoded) -> None:
        if task != ROLES:
            found = iter(self.best_tags(layout, encoded, Passages.of_sentences(batch)))
            for sentence in batch.sentences:
                sentence.tags[task] = next(found) if sentence.words else []
            return
        passages = Passages.of_predicates(batch)
        shifts = (passages.starts - batch.starts[passages.sentences]).tolist()
        spans = (
            [Span(start + shift, stop + shift, label) for start, stop, label in spans_of(tags)]
            for shift, tags in zip(shifts, self.best_tags(layout, encoded, passages), strict=True)
        )
        for sentence in batch.sentences:
            sentence.frames = [Frame(frame.position, next(spans)) for frame in sentence.frames or ()]


@dataclass
class NetworkTagger:
    encoder: Encoder
    layout: Layout
    heads: dict[str, Head]
    cascade: list["NetworkTagger"] = field(default_factory=list)
    """Taggers whose tags are features of this one."""
    finder: "NetworkTagger | None" = None
    """Finds the predicates of sentences that come without them."""
    training: Record = field(default_factory=dict)
    """How it was trained: the settings, and the scores on dev."""

    @property
    def tasks(self) -> list[str]:
        return list(self.heads)

    @property
    def needs(self) -> list[str]:
        own = self.encoder.supplied_columns - {task for each in self.cascade for task in each.tasks}
        return sorted(own.union(*(each.needs for each in self.cascade)))

    @property
    def normaliser(self) -> Normaliser:
        return self.encoder.normaliser

    def annotate(self, sentences: Sequence[Sentence]) -> None:
        self.annotate_batch(SentenceBatch(sentences))

    def annotate_batch(self, batch: SentenceBatch) -> None:
        if self.finder:
            self._find_predicates(self.finder, batch)
        encoded = self.encoder.encode(cascaded(self.cascade, batch))
        for task, head in self.heads.items():
            head.annotate(task, self.layout, batch, encoded)

    @staticmethod
    def _find_predicates(finder: "NetworkTagger", batch: SentenceBatch) -> None:
        for sentence in batch.sentences:
            if any(not 0 <= frame.position < len(sentence.words) for frame in sentence.frames or ()):
                raise InputError(
                    f"A predicate's position is outside its sentence of {len(sentence.words)} words."
                )
        if all(sentence.frames is not None for sentence in batch.sentences):
            return
        for sentence, marked in zip(batch.sentences, cascaded([finder], batch).sentences, strict=True):
            if sentence.frames is None:
                sentence.frames = [
                    Frame(at, []) for at, tag in enumerate(marked.tags[PREDICATES]) if tag != "O"
                ]


def cascaded(taggers: Sequence[NetworkTagger], batch: SentenceBatch) -> SentenceBatch:
    """Return a copy of the batch with these taggers' tags. Its own sentences stay as they are."""
    if taggers:
        batch = batch.with_sentences([Sentence(each.words, dict(each.tags)) for each in batch.sentences])
    for tagger in taggers:
        tagger.annotate_batch(batch)
    return batch


def annotate_in_batches(
    taggers: Sequence[Tagger], sentences: Iterable[S], batch_words: int = BATCH_WORDS
) -> Iterator[list[S]]:
    """Run the taggers in turn on about `batch_words` at a time, and yield each batch as it is done."""
    for batch in in_batches(sentences, lambda each: len(each.words) + 1, batch_words):
        yield _annotated(taggers, batch)


def _annotated(taggers: Sequence[Tagger], sentences: list[S]) -> list[S]:
    batch = SentenceBatch(sentences)  # networks share what they look up in it
    for tagger in taggers:
        if isinstance(tagger, NetworkTagger):
            tagger.annotate_batch(batch)
        else:
            tagger.annotate(sentences)
    return sentences
