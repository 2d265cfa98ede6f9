"""The training loop.

A stretch takes a state through a part of the run's budget. The part spent decides the rates and the
dictionary, and the state's position decides the text, so stopping between any two steps changes no byte.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.corpus.prepared import Corpus
from ..infra.running.groups import Member, sum_gradients
from .engines import open_engine
from .loader import Loader
from .model.engine import Batches
from .model.optimiser import step_rates
from .model.settings import TrainSettings
from .model.state import Position, State
from .validation import ValidationSet

STEPS_AT_A_TIME = 64
WINDOWS_AT_A_TIME = 2**16, 2**20  # the fewest and the most


@dataclass(frozen=True)
class Stretch:
    start: float  # parts of the whole run
    end: float
    steps: int
    seed: int
    offset: float = 0.0  # how far into a pass its reading starts: siblings read different text


def dictionary_sizes(
    fractions: NDArray[np.float64], sizes: tuple[int, ...], curriculum: float
) -> NDArray[np.int64]:
    """The rows in use at each point of the run. The smaller dictionaries share `curriculum` equally."""
    changes = np.linspace(0, curriculum, len(sizes))[1:]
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
        self.corpus, self.settings, self.stretch, self.member = corpus, settings, stretch, member
        self.shape, self.position = state.weights.shape, state.position
        self.engine = open_engine(state.weights, settings, gpu, sum_gradients if member else None)
        self.blocks = Loader(corpus, settings, stretch.seed, stretch.offset, self.engine)

    @property
    def state(self) -> State:
        return State(self.engine.weights(), self.position)

    def run(self, done: int = 0) -> Iterator[NDArray[np.float64]]:
        """Take the stretch's steps after the first `done`, yielding the losses of a few at a time."""
        stretch, settings = self.stretch, self.settings
        fewest, most = WINDOWS_AT_A_TIME
        most *= 4 if settings.device == "cuda" else min(max(settings.threads // 2, 1), 4)
        windows = int(np.clip(STEPS_AT_A_TIME * settings.batch, fewest, most))
        groups = settings.batch // settings.group
        own_groups = self.member.share(groups) if self.member else slice(0, groups)
        own_windows = slice(own_groups.start * settings.group, own_groups.stop * settings.group)
        while done < stretch.steps:
            steps = np.arange(done, min(done + max(windows // settings.batch, 1), stretch.steps))
            fractions = stretch.start + (stretch.end - stretch.start) * steps / stretch.steps
            sizes = dictionary_sizes(fractions, self.corpus.sizes, settings.curriculum)
            block = self._next_block(int(sizes[0]))
            number, first, taken = self.position.block, self.position.batch, self.position.steps
            count = min(int(np.sum(sizes == sizes[0])), block.batches(settings.batch) - first)
            losses = self.engine.train(
                block.windows(first, count, settings.batch, self.shape.window, own_windows),
                block.negatives(first, count, groups, settings.negatives)[:, own_groups],
                step_rates(fractions[:count], taken + np.arange(1, count + 1), self.shape, settings),
            )
            self.position = Position(number, first + count, taken + count)
            done += count
            yield losses.astype(np.float64)

    def validate(self, size: int) -> list[float]:
        return ValidationSet.held_out(self.corpus, size).losses(self.engine, self.shape.window)

    def _next_block(self, size: int) -> Batches:
        """The block that has the next batch, moving the position on to it."""
        while True:
            block = self.blocks.get(self.position.block, size)
            if self.position.batch < block.batches(self.settings.batch):
                return block
            self.position = Position(self.position.block + 1, 0, self.position.steps)
