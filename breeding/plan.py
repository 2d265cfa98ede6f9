"""What a whole training is: all that decides its result, with the budget worked out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data.corpus.prepared import Corpus
from ..infra.records import Record, fingerprint
from ..lm.budget import default_batch, default_windows, dense_rate_factor, operations, windows_in_pass
from ..lm.model.settings import ModelSettings, TrainSettings
from ..lm.trainer import Stretch, dictionary_sizes
from .genes import Genes
from .history import training_folder
from .schedule import Round, schedule
from .settings import DECAYS, RATES, BreedingSettings

RECIPE = 2  # raised when the same corpus and settings train other vectors
EARLY_STEPS = 4  # times as many, for the same windows
ANNEAL = 0.4  # of a search


@dataclass(frozen=True)
class Origin:
    """An earlier training to continue from: two files in this run's folder."""

    words: str
    checkpoint: str


@dataclass(frozen=True)
class Plan:
    corpus: Record
    seed: int
    model: ModelSettings
    train: TrainSettings
    breeding: BreedingSettings
    origin: Origin | None
    fingerprint: str
    """Names the training. One that has begun keeps its own, whatever a later release would compute."""
    chose_batch: bool = False
    """Whether the batch was left to us, so that the dense learning rate must follow it."""

    @staticmethod
    def of(
        corpus: Corpus,
        seed: int,
        model: ModelSettings,
        train: TrainSettings,
        breeding: BreedingSettings,
        origin: Origin | None = None,
        repeats: str | None = None,
    ) -> "Plan":
        """`repeats` is the fingerprint of an equal training, beside which this one needs its own name."""
        windows = train.windows or default_windows(windows_in_pass(corpus, train))
        batch, chose = train.batch or default_batch(windows, train.group), not train.batch
        # A continued run already knows the common words.
        train = replace(train, windows=windows, batch=batch, curriculum=0.0 if origin else train.curriculum)
        deciding = replace(train, device="auto", engine="kernels", threads=0), replace(breeding, watch=())
        name = fingerprint(RECIPE, corpus.fingerprint, seed, model, *deciding, chose, origin, repeats)
        return Plan(corpus.record, seed, model, train, breeding, origin, name, chose)

    @property
    def folder(self) -> str:
        return training_folder(self.fingerprint)

    @property
    def first_genes(self) -> Genes:
        return Genes.of(self.model, self.train)

    @cached_property
    def rounds(self) -> list[Round]:
        return schedule(self.breeding, len(self.corpus["sizes"]), self.train.curriculum, bool(self.origin))

    def variants(self, planned: Round) -> int:
        return planned.variants(self.breeding)

    def batch(self, planned: Round) -> int:
        """Early rounds need many steps more than they need large ones."""
        train = self.train
        return (
            default_batch(train.windows // EARLY_STEPS, train.group)
            if planned.early and self.chose_batch
            else train.batch
        )

    def settings_of(self, planned: Round, genes: Genes) -> TrainSettings:
        """The settings with which a variant trains in a round."""
        batch, own = self.batch(planned), {name: getattr(genes, name) for name in RATES + DECAYS}
        own["dense_rate"] *= dense_rate_factor(batch) if self.chose_batch else 1
        return replace(self.train, batch=batch, **own)

    def stretch(self, planned: Round, genes: Genes) -> Stretch:
        """A variant's part of a round. A larger network gets fewer steps for the same operations.

        Siblings read the same text, so that they differ only in their genes. Each ends with a brief anneal,
        or the one with the lowest learning rate would win by being the least noisy.
        """
        train = self.train
        windows = train.windows * (planned.end - planned.start)
        windows *= operations(self.model, train) / operations(genes.shape, train)
        anneal = ANNEAL if planned.searches and train.schedule == "linear" and planned.end < 1 else 0.0
        return Stretch(
            planned.start, planned.end, max(round(windows / self.batch(planned)), 1), self.seed, anneal
        )

    def dictionary(self, planned: Round) -> int:
        """The rows in use as a round ends; all its candidates are scored with those."""
        end = np.array([planned.end - 1e-9])
        return int(dictionary_sizes(end, tuple(self.corpus["sizes"]), self.train.curriculum)[0])

    def random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 3, *key])
