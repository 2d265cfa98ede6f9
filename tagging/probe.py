"""A quick measure of vectors: a small window tagger learns part of the user's file, and tags the rest.

It sees only the frozen vectors and capitalisation, so the score is the vectors' own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from ..infra.errors import InputError, require
from ..infra.records import Record, fingerprint
from ..infra.storage.user_files import Location
from ..vectors.table import Vectors
from .evaluation import answers
from .files.column_roles import column_roles_of
from .files.labelled import sentences_of
from .files.reading import read_cells
from .scoring.metrics import score
from .sentence import ROLES, Sentence
from .settings import TaggerSettings
from .splitting import in_runs, split_dev

VERSION = 1
MOST_WORDS = 80_000
PARTS = 3  # of which one is held out
WORDS_SEEN, MOST_PASSES = 250_000, 50
SETTINGS = TaggerSettings(
    features=("caps",),
    feature_width=5,
    vectors="frozen",
    compose=False,
    mix=0,
    window=5,
    hidden=100,
    layers=0,
    recurrent=0,
    loss="sentence",
    side_tasks=0.0,
    dropout=0.0,
    word_dropout=0.0,
    rate=1e-2,
    table_rate=3e-3,
    averaging=0.2,
    batch=1024,
    epochs=1,
    device="cpu",
)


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

    def score(self, vectors: Vectors) -> Record:
        """Train the small tagger with these vectors, and score it on the held-out sentences."""
        from .training import Resources, fit

        words = sum(len(each.words) for each in self.train)
        # The passes make up one epoch, so that no held-out score chooses among epochs.
        train = self.train * min(max(round(WORDS_SEEN / words), 1), MOST_PASSES)
        tagger = fit(
            {self.task: train}, {self.task: self.train[:1]}, SETTINGS, Resources(vectors), quiet=True
        )
        result = score(self.task, self.held_out, answers(tagger, self.task, self.held_out))
        return {"task": self.task, **{key: result[key] for key in ("metric", "score", "tokens")}}


def _split(sentences: Sequence[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Take about `MOST_WORDS` from all through the file, and hold out the first of every `PARTS` runs."""
    runs = in_runs(sentences, count=60, longest=40)
    share = min(MOST_WORDS / sum(len(each.words) for each in sentences), 1)
    count = max(round(share * len(runs)), PARTS)
    return split_dev([runs[index * len(runs) // count] for index in range(count)], range(0, count, PARTS))
