"""What a whole training is: all that decides its result, with the budget worked out."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from ..data.corpus import Corpus
from ..infra.records import Record, fingerprint
from ..lm.budget import default_windows, operations, windows_in_pass
from ..lm.segment import Segment, dictionary_sizes
from ..lm.settings import ModelSettings, TrainSettings
from .genes import Genes
from .history import VERSION, training_folder
from .settings import BreedingSettings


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

    @staticmethod
    def of(
        corpus: Corpus,
        seed: int,
        model: ModelSettings,
        train: TrainSettings,
        breeding: BreedingSettings,
        origin: Origin | None = None,
    ) -> "Plan":
        windows = train.windows or default_windows(windows_in_pass(corpus, train))
        # A continued run already knows the common words.
        train = replace(train, windows=windows, curriculum=0.0 if origin else train.curriculum)
        return Plan(corpus.record, seed, model, train, breeding, origin)

    @property
    def fingerprint(self) -> str:
        train, breeding = asdict(replace(self.train, device="auto")), replace(self.breeding, watch=())
        del train["engine"]  # like the device, it changes only the rounding
        return fingerprint(
            VERSION, self.corpus["fingerprint"], self.seed, self.model, train, breeding, self.origin
        )

    @property
    def folder(self) -> str:
        return training_folder(self.fingerprint)

    @property
    def first_genes(self) -> Genes:
        return Genes.of(self.model, self.train)

    def segment(self, number: int, variant: int, genes: Genes) -> Segment:
        """A variant's part of round `number`. A larger network gets fewer steps for the same operations."""
        rounds, train = self.breeding.rounds, self.train
        windows = train.windows / rounds * operations(self.model, train) / operations(genes.shape, train)
        steps = max(round(windows / train.batch), 1)
        return Segment(
            (number - 1) / rounds, number / rounds, steps, self.seed, variant / self.breeding.variants
        )

    def dictionary(self, number: int) -> int:
        """The rows in use as round `number` ends; all its candidates are scored with those."""
        end = np.array([number / self.breeding.rounds - 1e-9])
        return int(dictionary_sizes(end, tuple(self.corpus["sizes"]), self.train.curriculum)[0])

    def random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 3, *key])
