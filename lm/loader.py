"""A training's blocks of text: read, mapped into the dictionary, and handed to a sampler.

An engine that samples on its own device gets the next block read and sent while it trains on this one.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from ..data.corpus.prepared import Corpus
from .model.engine import Batches, Engine, SamplingEngine
from .model.settings import TrainSettings
from .sampling.order import ReadingOrder
from .sampling.sampler import Distribution, WindowSampler

FEWEST_SPANS = 512
# Of a batch. A block then lasts some fifteen steps or more, and is small enough to stay in a CPU's cache.
WINDOWS_FOR_A_SPAN = 64


class Loader:
    def __init__(self, corpus: Corpus, settings: TrainSettings, seed: int, engine: Engine) -> None:
        self.corpus, self.settings, self.seed = corpus, settings, seed
        self.order = ReadingOrder(
            corpus, seed, fetch_ahead=isinstance(engine, SamplingEngine), threads=settings.threads
        )
        self.stride = -(
            -settings.batch // (WINDOWS_FOR_A_SPAN * FEWEST_SPANS)
        )  # from a block's number to the next
        self._sampler = (
            engine.block
            if isinstance(engine, SamplingEngine)
            else partial(WindowSampler, threads=settings.threads)
        )
        self._reader = ThreadPoolExecutor(1) if isinstance(engine, SamplingEngine) else None
        self._distributions: dict[int, Distribution] = {}
        self._held: dict[tuple[int, int], Batches] = {}
        self._coming: dict[tuple[int, int], Future[Batches]] = {}

    def get(self, number: int, size: int) -> Batches:
        if (number, size) not in self._held:
            self._held = {(number, size): self._fetch(number, size)}
        return self._held[number, size]

    def _fetch(self, number: int, size: int) -> Batches:
        if not self._reader:
            return self._read(number, size)
        block = self._coming.get((number, size)) or self._reader.submit(self._read, number, size)
        self._coming = {
            (number + self.stride, size): self._reader.submit(self._read, number + self.stride, size)
        }
        return block.result()

    def _read(self, number: int, size: int) -> Batches:
        corpus, settings = self.corpus, self.settings
        if size not in self._distributions:
            counts = corpus.counts(size)
            self._distributions = {size: Distribution.of(counts, settings.subsample, settings.noise_power)}
        ids = self.order.block(number * FEWEST_SPANS, self.stride * FEWEST_SPANS, size)
        key = [self.seed, 2, 0, number]
        return self._sampler(ids, self._distributions[size], key)
