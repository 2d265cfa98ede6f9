"""The corpus and the training runs that the GPU benchmark times. Other processes can be handed them."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from wordbreed.data.corpus.prepared import Corpus
from wordbreed.data.corpus.stage import make_corpus
from wordbreed.data.documents.read_plan import plan_documents
from wordbreed.data.documents.stage import make_documents
from wordbreed.data.settings import DictionarySettings, ExtractSettings
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.records import Record
from wordbreed.infra.running.runner import Runner
from wordbreed.infra.storage.opening import open_store
from wordbreed.lm import loader, validation
from wordbreed.lm import trainer as training
from wordbreed.lm.gpu import check, selection
from wordbreed.lm.gpu.engine import GpuEngine
from wordbreed.lm.model.settings import ModelSettings, TrainSettings
from wordbreed.lm.model.state import State, first_weights
from wordbreed.lm.trainer import Stretch, Trainer

PAPER = ModelSettings(window=11, dimensions=50, hidden=100)
BATCH = 131_072  # near the default on enwiki


@dataclass(frozen=True)
class Trials:
    folder: Path
    record: Record
    tiny: bool

    @staticmethod
    def prepare(text: list[str], folder: Path, tiny: bool) -> "Trials":
        runner = Runner(open_store(folder))
        documents = make_documents(plan_documents(text, ExtractSettings()), runner)
        dictionary = DictionarySettings(sizes=(50, 100)) if tiny else DictionarySettings()
        return Trials(folder, make_corpus(documents, TextSettings(), dictionary, runner), tiny)

    @property
    def device(self) -> str:
        return "cpu" if self.tiny else "cuda"

    @property
    def corpus(self) -> Corpus:
        return Corpus(open_store(self.folder), self.record)

    def trainer(self, shape: ModelSettings, settings: TrainSettings, steps: int) -> Trainer:
        if self.tiny:
            _shrink()
            settings = replace(settings, batch=32)
        random = np.random.default_rng(0)
        weights = first_weights(self.corpus.sizes[-1], shape, settings.first_scale, random, settings.damping)
        trainer = Trainer(
            self.corpus, State(weights), settings, Stretch(0, 1, min(steps, 2) if self.tiny else steps, 0)
        )
        if settings.device == "cuda" and not isinstance(trainer.engine, GpuEngine):
            raise RuntimeError("The fast engine was refused, so there is nothing to time.")
        return trainer

    def at_paper_shape(self, batch: int, windows: int = 200_000_000) -> Trainer:
        settings = TrainSettings(batch=batch, curriculum=0, ngrams=False, threads=4, device="cuda")
        return self.trainer(PAPER, settings, min(windows // batch, 20_000))


def steady_rate(trainer: Trainer, start_together=None) -> float:
    """Windows a second after the first call, with reading, sending and sampling included."""
    calls = trainer.run()
    next(calls)
    if start_together:
        start_together.wait(60)
    started = time.perf_counter()
    steps = sum(map(len, calls))
    return steps * trainer.settings.batch / (time.perf_counter() - started)


def one_variant(trials: Trials, start_together) -> tuple[float, int]:
    """Its windows a second, and the bytes that its tensors took on the GPU."""
    rate = steady_rate(trials.at_paper_shape(BATCH), start_together)
    return rate, 0 if trials.tiny else torch.cuda.max_memory_reserved()


def _shrink() -> None:
    from triton_interpreter import interpret_kernels

    interpret_kernels()
    selection.open_gpu = lambda weights, settings, *_: selection.checked_engine(weights, settings, "cpu")
    check.WINDOWS, check.WORDS, loader.FEWEST_SPANS = 32, 100, 8
    validation.PARTS, validation.BATCH, training.WINDOWS_AT_A_TIME = 2, 16, (32, 32)
