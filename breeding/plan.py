"""What a whole training is: all that decides its result, with the budget worked out."""

from dataclasses import dataclass, replace

import numpy as np

from ..data.corpus.prepared import Corpus
from ..infra.records import Record, fingerprint
from ..lm.budget import default_batch, default_windows, dense_rate_factor, operations, windows_in_pass
from ..lm.model.settings import ModelSettings, TrainSettings
from ..lm.trainer import Stretch, dictionary_sizes
from .genes import Genes
from .history import training_folder
from .settings import BreedingSettings

RECIPE = 2  # raised when the same corpus and settings train other vectors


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
    dense_rate_factor: float = 1.0
    """What the genes' dense learning rate is multiplied by, since the batch was chosen for the user."""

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
        batch = train.batch or default_batch(windows, train.group)
        factor = 1.0 if train.batch else dense_rate_factor(batch)
        # A continued run already knows the common words.
        train = replace(train, windows=windows, batch=batch, curriculum=0.0 if origin else train.curriculum)
        deciding = replace(train, device="auto", engine="kernels", threads=0), replace(breeding, watch=())
        name = fingerprint(RECIPE, corpus.fingerprint, seed, model, *deciding, factor, origin, repeats)
        return Plan(corpus.record, seed, model, train, breeding, origin, name, factor)

    @property
    def folder(self) -> str:
        return training_folder(self.fingerprint)

    @property
    def first_genes(self) -> Genes:
        return Genes.of(self.model, self.train)

    def settings_of(self, genes: Genes) -> TrainSettings:
        """The training settings with a variant's learning rates."""
        return replace(
            self.train, vector_rate=genes.vector_rate, dense_rate=genes.dense_rate * self.dense_rate_factor
        )

    def stretch(self, number: int, variant: int, genes: Genes) -> Stretch:
        """A variant's part of round `number`. A larger network gets fewer steps for the same operations."""
        rounds, train = self.breeding.rounds, self.train
        windows = train.windows / rounds * operations(self.model, train) / operations(genes.shape, train)
        steps = max(round(windows / train.batch), 1)
        return Stretch(
            (number - 1) / rounds, number / rounds, steps, self.seed, variant / self.breeding.variants
        )

    def dictionary(self, number: int) -> int:
        """The rows in use as round `number` ends; all its candidates are scored with those."""
        end = np.array([number / self.breeding.rounds - 1e-9])
        return int(dictionary_sizes(end, tuple(self.corpus["sizes"]), self.train.curriculum)[0])

    def random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 3, *key])
