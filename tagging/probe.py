"""A quick measure of vectors: a small window tagger learns part of the user's file, and tags the rest.

It sees only the frozen vectors and capitalisation, so the score is the vectors' own. The vectors are centred
and scaled to one length first, so that those of different trainers compare.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..infra.errors import InputError, require
from ..infra.records import Record, fingerprint
from ..infra.storage.user_files import Location
from ..vectors.arrays import Table, unit
from ..vectors.table import Vectors
from .files.column_roles import column_roles_of
from .files.labelled import sentences_of
from .files.reading import read_cells
from .scoring.metrics import score
from .sentence import ROLES, Sentence
from .splitting import in_runs, split_dev

VERSION = 2
MOST_WORDS = 80_000
PARTS = 3  # of which one is held out
WINDOW, HIDDEN, BATCH, LEARNING_RATE, WEIGHT_DECAY = 5, 300, 512, 6e-3, 0.1
EPOCHS, FEWEST_STEPS = 4, 100
COMMON_WORDS = 20_000  # whose mean is the centre
CASES, CASE_WEIGHT = 5, 3.0

Windows = NDArray[np.int64]


@dataclass(frozen=True)
class Probe:
    task: str
    train: list[Sentence]
    held_out: list[Sentence]

    @classmethod
    def of_file(cls, path: Location, task: str | None = None, column: int | str | None = None) -> Self:
        """Read and split a file. The default task is the column's, or its first of `ner`, `chunk`, `pos`."""
        require(task != ROLES, "task", task, "a window cannot probe roles; use pos, chunk or ner")
        blocks = read_cells(path)
        if not task:
            layout = column_roles_of(blocks, "")
            named = None if column is None else layout.column_of("", column)
            fitting = (
                each
                for each in ("ner", "chunk")
                if (found := layout.candidates(each)) and (named is None or named in found)
            )
            task = next(fitting, "pos")
        sentences = [
            Sentence(each.words, {task: each.tags[task]}) for each in sentences_of(blocks, task, column)
        ]
        if len(sentences) < PARTS:
            raise InputError(f"{blocks[0].source} has too few sentences to probe with. Give some hundreds.")
        return cls(task, *_split(sentences))

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(
            VERSION, [" ".join(s.words + s.tags[self.task]) for s in self.train + self.held_out]
        )

    def score(self, vectors: Vectors, seed: int = 0) -> Record:
        """Train the small tagger with these vectors, and score it on the held-out sentences."""
        words = sorted({word for each in self.train + self.held_out for word in each.words})
        rows = {word: row for row, word in enumerate(words, 1)}
        tags, targets = np.unique(
            [tag for each in self.train for tag in each.tags[self.task]], return_inverse=True
        )
        train, held_out = _windows(self.train, rows), _windows(self.held_out, rows)
        guesses = iter(tags[_classify(_features(vectors, words), train, targets, held_out, seed)].tolist())
        found = [
            Sentence(each.words, {self.task: list(islice(guesses, len(each.words)))})
            for each in self.held_out
        ]
        result = score(self.task, self.held_out, found)
        return {"task": self.task, **{key: result[key] for key in ("metric", "score", "tokens")}}


def _features(vectors: Vectors, words: list[str]) -> Table:
    """A row for the padding around a sentence, and then one for each word."""
    scaled = unit(vectors.vectors(words) - vectors.table[:COMMON_WORDS].mean(axis=0)) * math.sqrt(
        vectors.dimensions
    )
    cases = CASE_WEIGHT * np.eye(CASES, dtype=np.float32)[[0, *map(_case, words)]]
    return np.hstack([np.pad(scaled, ((1, 0), (0, 0))), cases])


def _case(word: str) -> int:
    return 1 + [word.isupper(), word[:1].isupper(), word != word.lower(), True].index(True)


def _windows(sentences: Sequence[Sentence], rows: dict[str, int]) -> Windows:
    margin = [0] * (WINDOW // 2)
    text = np.array(
        [*margin, *chain.from_iterable([*map(rows.get, each.words), *margin] for each in sentences)]
    )
    windows = np.lib.stride_tricks.sliding_window_view(text, WINDOW)
    centred: Windows = windows[windows[:, WINDOW // 2] > 0]
    return centred


def _classify(features: Table, train: Windows, targets: Windows, held_out: Windows, seed: int) -> Windows:
    """Fit a network with one hidden layer to the training windows, and give each held-out one its class."""
    import torch
    from torch import nn

    table, inputs, classes = map(torch.from_numpy, (features, train, targets))
    epochs = max(EPOCHS, math.ceil(FEWEST_STEPS / math.ceil(len(train) / BATCH)))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = nn.Sequential(
            nn.Embedding.from_pretrained(table),
            nn.Flatten(),
            nn.Linear(WINDOW * table.shape[1], HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, int(targets.max()) + 1),
        )
        batches = [batch for _ in range(epochs) for batch in torch.randperm(len(train)).split(BATCH)]
    optimiser = torch.optim.AdamW(
        network[1:].parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
    for batch in batches:
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(inputs[batch]), classes[batch]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return torch.cat([network(part).argmax(1) for part in torch.from_numpy(held_out).split(8192)]).numpy()


def _split(sentences: Sequence[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Take about `MOST_WORDS` from all through the file, and hold out the first of every `PARTS` runs."""
    runs = in_runs(sentences, count=60, longest=40)
    share = min(MOST_WORDS / sum(len(each.words) for each in sentences), 1)
    count = max(round(share * len(runs)), PARTS)
    return split_dev([runs[index * len(runs) // count] for index in range(count)], range(0, count, PARTS))
