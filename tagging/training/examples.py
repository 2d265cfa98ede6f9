"""One task's labelled sentences, encoded once, and the batches of an epoch."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...infra.errors import InputError
from ..features.batch import SentenceBatch, distinct
from ..features.codes import Indices
from ..features.encoder import Encoder
from ..inference.passages import Inputs, Layout, Passages, ranges
from ..inference.viterbi import allowed_transitions
from ..schemes import iobes, is_span_tagging
from ..sentence import ROLES, Span
from ..settings import TaggerSettings

MOST_TAGS = 1000


class Labels(NamedTuple):
    tags: list[str]
    indices: Indices


class TrainingBatch(NamedTuple):
    inputs: Inputs
    lengths: Indices
    tags: Indices
    sides: list[Indices]
    forbidden: np.ndarray  # the transitions that no valid sequence has


class Examples:
    def __init__(self, task: str, batch: SentenceBatch, encoder: Encoder, settings: TaggerSettings) -> None:
        self.task, self.settings, self.encoded = task, settings, encoder.encode(batch)
        self.passages = Passages.of_predicates(batch) if task == ROLES else Passages.of_sentences(batch)
        self.firsts = np.cumsum(self.passages.lengths) - self.passages.lengths
        tags, indices = distinct(_role_tags(batch, self.passages)) if task == ROLES else batch.column(task)
        # With O, a sentence of any length has a valid sequence.
        self.labels = Labels(tags + ["O"] * (is_span_tagging(tags) and "O" not in tags), indices)
        self.forbidden = self._forbidden_transitions()
        others = set.intersection(*(set(each.tags) for each in batch.sentences)) - {task, *encoder.columns}
        sides = (Labels(*batch.column(name)) for name in sorted(others) if settings.side_tasks)
        self.sides = [side for side in sides if len(side.tags) <= MOST_TAGS]
        self.word_feature = encoder.spelling[:1] == ["word"]
        self.affixes = [
            at for at, name in enumerate(encoder.spelling) if name.startswith(("prefix", "suffix"))
        ]
        self.steps = -(-int(self.passages.lengths.sum()) // settings.batch)

    def _forbidden_transitions(self) -> np.ndarray:
        """Find them, and check that the labels make none."""
        tags, indices = self.labels
        if len(tags) > MOST_TAGS:
            raise InputError(
                f"`{self.task}` has {len(tags):,} different tags, and the limit is {MOST_TAGS:,}. "
                "Choose the right column with --column."
            )
        path = np.insert(indices, [*self.firsts, len(indices)], len(tags))
        forbidden = ~allowed_transitions(tags)
        if forbidden[path[:-1], path[1:]].any():
            raise InputError(
                f"The tags of `{self.task}`, such as {max(tags, key=len)}, mark spans but are not IOBES. "
                "Name the task `chunk` or `ner`, or choose another column with --column."
            )
        return forbidden

    def endless(self, layout: Layout, random: np.random.Generator) -> Iterator[TrainingBatch]:
        while True:
            for chosen in self._shuffled(layout, random):
                passages = self.passages[chosen]
                inputs, tokens = layout.inputs(self.encoded, passages)
                draws = random.random(len(tokens))
                inputs["vectors"][draws < self.settings.word_dropout / 2] = 0
                if self.word_feature:
                    inputs["ids"][draws < self.settings.word_dropout, 0] = 0
                if share := self.settings.affix_dropout:  # a feature's number is also its unknown value
                    hidden = np.flatnonzero(random.random(len(tokens)) < share)
                    inputs["ids"][hidden[:, None], self.affixes] = self.affixes
                tags = self.labels.indices[ranges(self.firsts[chosen], passages.lengths)]
                sides = [side.indices[tokens] for side in self.sides]
                yield TrainingBatch(inputs, passages.lengths, tags, sides, self.forbidden)

    def _shuffled(self, layout: Layout, random: np.random.Generator) -> Sequence[Indices]:
        """Where sentences are padded, a batch has those of like length. Predicates stay with theirs."""
        passages = self.passages
        keys = random.random(passages.sentences.max() + 1)[passages.sentences]
        if layout.recurrent or self.task == ROLES:
            keys = (1 + keys * (0.1 if self.task == ROLES else 1)) * (passages.lengths + 6)
        batches = list(passages.batches(np.argsort(keys, kind="stable"), self.settings.batch))
        return [batches[index] for index in random.permutation(len(batches))]


def _role_tags(batch: SentenceBatch, passages: Passages) -> Iterator[str]:
    frames = (frame for sentence in batch.sentences for frame in sentence.frames or ())
    shifts = (passages.starts - batch.starts[passages.sentences]).tolist()
    return chain.from_iterable(
        iobes(
            [
                Span(start - shift, stop - shift, label)
                for start, stop, label in frame.spans
                if shift <= start < stop <= shift + length
            ],
            length,
        )
        for frame, shift, length in zip(frames, shifts, passages.lengths.tolist(), strict=True)
    )
