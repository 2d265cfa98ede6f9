"""What a window costs, how many a run should see, and how many make a step."""

from ..data.corpus.prepared import Corpus
from .model.settings import ModelSettings, TrainSettings
from .sampling.sampler import keep_probabilities

STEPS = 1200
SMALLEST_BATCH, LARGEST_BATCH, BATCH_UNIT = 1024, 2**20, 512
RATE_POWER = 0.25
NGRAM_DECAY, MOST_SPARSITY = 350, 0.042  # distinct words for each token
SWEEPS_IN_PASS, FEWEST_SWEEPS, MOST_SWEEPS = 1.5, 12, 100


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


def default_batch(windows: int, group: int) -> int:
    """A run needs only so many steps one after another. The rest of its budget can be done side by side."""
    unit = group * max(BATCH_UNIT // group, 1)
    return max(round(min(max(windows / STEPS, SMALLEST_BATCH), LARGEST_BATCH) / unit), 1) * unit


def dense_rate_factor(batch: int) -> float:
    """A larger batch has less noise and fewer steps, so the dense weights take longer ones."""
    return float(max(batch / SMALLEST_BATCH, 1) ** RATE_POWER)


def ngram_decay_factor(corpus: Corpus, passes: float) -> float:
    """Words lean harder on their spelling the more of the text is rare words, and the more it is reread."""
    report = corpus.record["report"]
    sparsity = min(report["distinct_words"] / report["tokens"] / MOST_SPARSITY, 1)
    return float(NGRAM_DECAY * sparsity * max(passes, 1) ** 0.5)


def sweeps_in_run(passes: float) -> float:
    """Often enough that a rare word cannot be memorised between two of them."""
    return float(min(max(SWEEPS_IN_PASS * passes, FEWEST_SWEEPS), MOST_SWEEPS))
