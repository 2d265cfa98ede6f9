"""The training loop.

A stretch takes a state through a part of the run's budget. The part spent decides the learning rates and
the dictionary, and the state's position decides the text, so stopping between any two steps changes no byte.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..data.corpus.prepared import Corpus
from ..infra.running.groups import Member
from .budget import ngram_decay_factor, sweeps_in_run, windows_in_pass
from .engines import open_engine
from .loader import Loader
from .model.engine import Batches
from .model.optimiser import schedule_at, step_rates
from .model.reshaping import with_rows
from .model.settings import TrainSettings
from .model.state import Position, State
from .spelling import Spelling
from .validation import ValidationSet

STEPS_AT_A_TIME = 64
WINDOWS_AT_A_TIME = 2**16, 2**20  # the fewest, and the most for two threads


@dataclass(frozen=True)
class Stretch:
    start: float  # parts of the whole run
    end: float
    steps: int
    seed: int
    anneal: float = 0.0
    """The last part of the stretch, over which the learning rates fall to 0 ahead of the schedule."""

    def fractions(self, steps: NDArray[np.int64]) -> NDArray[np.float64]:
        return self.start + (self.end - self.start) * steps / self.steps

    def schedule(self, steps: NDArray[np.int64], settings: TrainSettings) -> NDArray[np.float64]:
        schedule = schedule_at(self.fractions(steps), settings)
        return schedule * np.minimum((1 - steps / self.steps) / self.anneal, 1) if self.anneal else schedule


def dictionary_sizes(
    fractions: NDArray[np.float64], sizes: tuple[int, ...], curriculum: float
) -> NDArray[np.int64]:
    """The rows in use at each point of the run. The smaller dictionaries share `curriculum` equally."""
    # A little early, since the start of a round may be rounded down.
    changes = np.linspace(0, curriculum, len(sizes))[1:] - 1e-12
    return np.array(sizes)[np.searchsorted(changes, fractions, side="right")]


class Trainer:
    def __init__(
        self,
        corpus: Corpus,
        state: State,
        settings: TrainSettings,
        stretch: Stretch,
        gpu: int = 0,
        member: Member | None = None,
    ) -> None:
        """A `member` of a group takes its share of each batch, and needs the group to have been joined."""
        self.corpus, self.settings, self.stretch = corpus, settings, stretch
        self.gpu, self.member = gpu, member
        self.shape, self.position = state.weights.shape, state.position
        passes = settings.windows / windows_in_pass(corpus, settings)
        self.decay = settings.ngram_decay * ngram_decay_factor(corpus, passes)
        sweeps = min(max(round(sweeps_in_run(passes) * (stretch.end - stretch.start)), 1), stretch.steps)
        self.sweep_after = np.arange(sweeps + 1) * stretch.steps // sweeps  # steps
        self._open(state, int(self._sizes(np.arange(1))[0]))

    @property
    def state(self) -> State:
        return State(self.engine.weights(), self.position, self.spelling.rows() if self.spelling else None)

    def run(self, done: int = 0) -> Iterator[NDArray[np.float64]]:
        """Take the stretch's steps after the first `done`, yielding the losses of a few at a time."""
        stretch, settings = self.stretch, self.settings
        fewest, most = WINDOWS_AT_A_TIME
        most *= 4 if settings.device == "cuda" else min(max(settings.threads // 2, 1), 4)
        at_a_time = max(int(np.clip(STEPS_AT_A_TIME * settings.batch, fewest, most)) // settings.batch, 1)
        while done < stretch.steps:
            sweep = int(np.searchsorted(self.sweep_after, done, side="right"))
            steps = np.arange(done, min(done + at_a_time, self.sweep_after[sweep]))
            sizes = self._sizes(steps)
            if sizes[0] > self.rows:
                self._open(self.state, int(sizes[0]))
            losses = self._take_steps(steps[sizes == sizes[0]], int(sizes[0]))
            done += len(losses)
            if done == self.sweep_after[sweep]:
                self._sweep(np.arange(self.sweep_after[sweep - 1], done))
            yield losses

    def validate(self, size: int) -> list[float]:
        """The held-out loss of each part, with a dictionary of `size` rows."""
        if size > self.rows:  # the stretch was too short to reach it
            self._open(self.state, size)
        held_out = ValidationSet.held_out(self.corpus, size, self.settings)
        return held_out.losses(self.engine, self.shape.window)

    def _sizes(self, steps: NDArray[np.int64]) -> NDArray[np.int64]:
        return dictionary_sizes(self.stretch.fractions(steps), self.corpus.sizes, self.settings.curriculum)

    def _open(self, state: State, size: int) -> None:
        """Start an engine, with the table grown to `size` rows."""
        settings, earlier, ngrams = self.settings, len(state.weights.table), state.ngrams
        weights = with_rows(
            state.weights, size, settings, np.random.default_rng([self.stretch.seed, 4, size])
        )
        self.rows, self.spelling = len(weights.table), None
        if settings.ngrams:
            words, counts = self.corpus.words[: self.rows], self.corpus.counts(self.rows).astype(np.float32)
            self.in_text = counts > 0
            if ngrams and earlier == self.rows and ngrams.rows.shape[1] == self.shape.dimensions:
                self.spelling = Spelling(words, ngrams, settings.threads)
            else:
                counts = ngrams.counts if ngrams and earlier == self.rows else counts
                trained = np.arange(self.rows) < earlier
                self.spelling = Spelling.fitted(words, weights.table, counts, trained, settings.threads)
        self.engine = open_engine(weights, settings, self.gpu, shared=self.member is not None)
        self.blocks = Loader(self.corpus, settings, self.stretch.seed, self.engine)

    def _take_steps(self, steps: NDArray[np.int64], size: int) -> NDArray[np.float64]:
        """Take these steps, or as many as the current block of text has batches for."""
        settings, block = self.settings, self._next_block(size)
        first, taken, groups = self.position.batch, self.position.steps, settings.batch // settings.group
        count = min(len(steps), block.batches(settings.batch) - first)
        own_groups = self.member.share(groups) if self.member else slice(0, groups)
        own_windows = slice(own_groups.start * settings.group, own_groups.stop * settings.group)
        schedule = self.stretch.schedule(steps[:count], settings)
        losses = self.engine.train(
            block.windows(first, count, settings.batch, self.shape.window, own_windows),
            block.negatives(first, count, groups, settings.negatives)[:, own_groups],
            step_rates(schedule, taken + np.arange(1, count + 1), self.shape, settings),
        )
        self.position = replace(self.position, batch=first + count, steps=taken + count)
        return losses.astype(np.float64)

    def _sweep(self, steps: NDArray[np.int64]) -> None:
        """Split the vectors anew, with the decay that is due for these steps."""
        if self.spelling:
            stretch = self.stretch
            due = stretch.schedule(steps, self.settings).sum() * (stretch.end - stretch.start) / stretch.steps
            self.engine.edit_table(partial(self.spelling.sweep, decay=self.decay * due, in_text=self.in_text))

    def _next_block(self, size: int) -> Batches:
        """The block that has the next batch, moving the position on to it."""
        while True:
            block = self.blocks.get(self.position.block, size)
            if self.position.batch < block.batches(self.settings.batch):
                return block
            self.position = Position(self.position.block + self.blocks.stride, 0, self.position.steps)
