"""What a window costs, and how many a run should see."""

from ..data.corpus.prepared import Corpus
from .model.settings import ModelSettings, TrainSettings
from .sampling.sampler import keep_probabilities


def operations(shape: ModelSettings, settings: TrainSettings) -> int:
    """A window's operations. Those outside the matrix products run slower, and count for more."""
    inputs = shape.window * shape.dimensions
    return 6 * inputs * shape.hidden + 400 * inputs + 40 * settings.negatives * shape.hidden


def windows_in_pass(corpus: Corpus, settings: TrainSettings) -> float:
    """The centres that subsampling keeps in one reading of the corpus."""
    counts = corpus.counts(corpus.sizes[-1])
    return float((counts * keep_probabilities(counts, settings.subsample)).sum())


def default_windows(one_pass: float) -> int:
    """A small corpus is read many times, and even the largest is read whole."""
    return round(max(1500 * one_pass ** (2 / 3), 1.1 * one_pass))
