"""The checks that keep ruined or worse vectors from being exported or published.

A loss of 1 is chance, so `1 - loss` is called a network's skill. Networks are compared on the words that
both know. On the new text, the new one may not be worse. On the published one's text it may be, since the
subject may have changed, but it must keep `publish.least_skill` of the skill.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from safetensors.numpy import load_file

from ...data.artifacts import Ids
from ...data.corpus.prepared import PADDING, UNKNOWN, Corpus
from ...infra.errors import GateError, WordbreedError
from ...infra.records import Record
from ...infra.storage.store import Store
from ...infra.storage.tensors import save_tensors
from ...lm.engines import open_engine
from ...lm.model.reshaping import respell
from ...lm.model.settings import TrainSettings
from ...lm.model.state import Weights, load_state
from ...lm.validation import PARTS, STANDARD_ERRORS, ValidationSet, paired_difference, sample_losses
from ...vectors.formats.loading import load
from ..catalogue import VERSIONS, Catalogue
from ..probing import RoundProbe
from ..settings.schema import PublishSettings

CHANCE, CLEARLY_BETTER = 1.0, 0.5
NEGLIGIBLE = 0.005  # of loss: seeds of one training differ by half this, which pairing does not see
ON_CPU = TrainSettings(device="cpu", threads=1)
MOST_LIKE_SHUFFLED, WINDOWS_IN_A_STRETCH = 0.25, 200
LEAST_CONTRAST = 0.1  # a network that has hardly learnt word order cannot judge it
LEAST_COUNT_IN_SAMPLE = 20  # a rarer word could identify someone, and is stored as UNKNOWN
TRAINED = "The new vectors are in the run folder, but were not"
UNTRAINED = "Nothing was trained, since nothing could be"


def check_better_than_chance(corpus: Corpus, weights: Weights, train: TrainSettings, loss: float) -> None:
    """Fail unless the network ranks held-out text better than chance, at least against its own noise."""
    if loss < CLEARLY_BETTER:
        return
    own = ValidationSet.of(
        corpus.validation(), corpus.counts(corpus.sizes[-1]), train.subsample, train.noise_power
    )
    # Chance is a little under 1 in a small dictionary, since a negative that is the true word costs nothing.
    blind = replace(weights, output=np.zeros_like(weights.output))
    gain, error = paired_difference(
        *(own.losses(open_engine(each, ON_CPU), weights.shape.window) for each in (blind, weights))
    )
    if not gain > STANDARD_ERRORS * error:
        raise WordbreedError(
            f"Training failed: the held-out loss is {loss:.4g}, no better than chance. Nothing was exported. "
            "Lower train.vector_rate and train.dense_rate, or train on more text, and add --force."
        )


def check_before_training(
    corpus: Corpus, target: Store, origin: Record | None, settings: PublishSettings
) -> None:
    """Refuse a corpus from which no training could pass the gate."""
    if (catalogue := Catalogue.open(target)).current:
        Gate(corpus, catalogue, origin, settings).judge()


def save_sample(corpus: Corpus, width: int, target: Store, folder: str) -> str:
    """Store held-out windows for the next gate: apart, shuffled and without rare words, so not as text."""
    windows = ValidationSet.held_out(corpus, corpus.sizes[-1]).separate_windows(width)
    common = corpus.counts(corpus.sizes[-1]) >= LEAST_COUNT_IN_SAMPLE
    common[PADDING] = True
    windows = np.where(common[windows], windows, UNKNOWN).astype(np.int32)
    with target.create(f"{folder}/held-out", ".safetensors") as draft:
        save_tensors(draft.path, {"windows": np.random.default_rng(0).permutation(windows)}, "version", "1")
    return draft.name


class _Failed(Exception):
    """What a check found, and a remedy."""


@dataclass
class Gate:
    """Each check returns what it found, or None if it does not apply, or raises `_Failed`."""

    corpus: Corpus
    catalogue: Catalogue
    origin: Record | None
    settings: PublishSettings

    def __post_init__(self) -> None:
        self.target, self.latest = self.catalogue.store, self.catalogue.version(self.catalogue.current)

    def judge(
        self, new: Weights | None = None, probe: RoundProbe | None = None, force: bool = False
    ) -> list[Record]:
        """A verdict for each check that can be made. One that fails is a `GateError`, unless `force`."""
        checks: dict[str, Callable[[], str | None]] = {"origin": self._check_origin, "size": self._check_size}
        # A loss on words says nothing about a loss on pieces.
        if self.corpus.record["report"]["unit"] == self.latest["network"]["settings"]["dictionary.unit"]:
            checks["word order"] = self._check_word_order
            if new:
                checks["new text"] = partial(self._check_on_new_text, new)
                checks["published text"] = partial(self._check_on_published_text, new)
        if probe:
            checks["probe"] = partial(self._check_probe, probe)
        verdicts = []
        for name, check in checks.items():
            try:
                if found := check():
                    verdicts.append({"check": name, "passed": True, "found": found})
            except _Failed as failure:
                found, remedy = failure.args
                if not force:
                    outcome = TRAINED if new else UNTRAINED
                    raise GateError(f"{outcome} published to {self.target.uri}: {found}. {remedy}.") from None
                verdicts.append({"check": name, "passed": False, "found": found})
        return verdicts

    def _check_origin(self) -> None:
        if self.origin and f"{VERSIONS}/{self.origin['fingerprint']}" in self.catalogue.withdrawn:
            raise _Failed(
                f"the run continues from version {self.origin['fingerprint']}, which was rolled back",
                "Train again from the current version, with --force",
            )

    def _check_size(self) -> str:
        tokens, published = self.corpus.record["report"]["tokens"], self.latest["tokens"]
        if self.origin and not self.settings.cumulative:
            return f"{tokens:,} tokens of new text"
        if tokens < self.settings.least_corpus * published:
            raise _Failed(
                f"the corpus has shrunk from {published:,} tokens to {tokens:,}",
                "Check the input. If it is only the new text, set publish.cumulative = false and continue "
                "from the published version; or else lower publish.least_corpus",
            )
        return f"{tokens:,} tokens, after {published:,}"

    def _check_word_order(self) -> str | None:
        if not self.settings.least_skill:
            return None
        share = self._share_like_shuffled()
        found = f"to the published network, {share:.0%} of the new text reads like shuffled words"
        if share > MOST_LIKE_SHUFFLED:
            raise _Failed(found, "Check the input or, if that is intended, set publish.least_skill = 0")
        return found

    def _share_like_shuffled(self) -> float:
        """The share of the new text on which the old loss is nearer that of shuffled text than its own."""
        width, own = self._old.shape.window, self.latest["loss"]
        windows = self._new_text.windows(width)
        shuffled = np.random.default_rng(0).permutation(windows)
        shuffled[:, width // 2] = windows[:, width // 2]
        limit = (own + np.mean(_losses(self._old, shuffled))) / 2
        if limit - own < LEAST_CONTRAST:
            return 0.0
        stretches = int(np.clip(len(windows) // WINDOWS_IN_A_STRETCH, 1, PARTS))
        return float(
            np.mean([each.mean() > limit for each in np.array_split(_losses(self._old, windows), stretches)])
        )

    def _check_on_new_text(self, new: Weights) -> str:
        losses = [
            self._new_text.losses(open_engine(each, ON_CPU), each.shape.window) for each in (new, self._old)
        ]
        difference, error = paired_difference(*losses)
        found = (
            f"their held-out loss is {np.mean(losses[0]):.4f}, and the published ones' is "
            f"{np.mean(losses[1]):.4f}"
        )
        if difference > STANDARD_ERRORS * error + NEGLIGIBLE:
            raise _Failed(found, "Check the input, or train for longer")
        return found

    def _check_on_published_text(self, new: Weights) -> str | None:
        if not (self.settings.least_skill and len(windows := self._published_sample())):
            return None
        skills = [CHANCE - np.array(_losses(each, windows)) for each in (new, self._old)]
        shortfall, error = paired_difference(list(self.settings.least_skill * skills[1]), list(skills[0]))
        found = (
            f"on the published version's held-out text their loss is {CHANCE - skills[0].mean():.4f}, "
            f"against its {CHANCE - skills[1].mean():.4f}"
        )
        if shortfall > STANDARD_ERRORS * error:
            remedy = "Check the input, continue from that version with --from, or lower publish.least_skill"
            raise _Failed(found, remedy)
        return found

    def _check_probe(self, probe: RoundProbe) -> str:
        new, old = (probe.probe.score(load(each.uri))["score"] for each in (self.corpus.store, self.target))
        found = f"they score {new:.2f} on the probe, and the published ones {old:.2f}"
        if new < old - self.settings.most_probe_drop:
            raise _Failed(found, "Check the input, or raise publish.most_probe_drop")
        return found

    @cached_property
    def _old_words(self) -> list[str]:
        words: list[str] = json.loads(
            self.target.fetch_verified(self.latest["network"]["words"]).read_bytes()
        )
        return words

    @cached_property
    def _old(self) -> Weights:
        """The published network, with its rows in the new dictionary's order."""
        weights = load_state(self.target, self.latest["network"]["checkpoint"]).weights
        return respell(weights, self._old_words, self.corpus.words, np.random.default_rng(0))

    @cached_property
    def _new_text(self) -> ValidationSet:
        corpus, known = self.corpus, set(self._old_words)
        shared = np.array([word in known for word in corpus.words])
        ids, counts = corpus.validation(), corpus.counts(corpus.sizes[-1]) * shared
        if np.count_nonzero(counts[UNKNOWN + 1 :]) < 2 or not (shared[ids] & (ids > UNKNOWN)).any():
            raise _Failed(
                "the text shares too few words with the published one to compare", "Publish elsewhere"
            )
        return ValidationSet.of(np.where(shared[ids], ids, UNKNOWN).astype(np.int32), counts)

    def _published_sample(self) -> Ids:
        """Its windows in the new dictionary's rows. The first releases published none."""
        if "held_out" not in self.latest:
            return np.zeros((0, 1), np.int32)
        rows = {word: row for row, word in enumerate(self.corpus.words)}
        renamed = np.array([rows.get(word, UNKNOWN) for word in self._old_words], np.int32)
        windows: Ids = renamed[load_file(self.target.fetch_verified(self.latest["held_out"]))["windows"]]
        return windows[windows[:, windows.shape[1] // 2] > UNKNOWN]


def _losses(weights: Weights, windows: Ids) -> list[float]:
    return sample_losses(open_engine(weights, ON_CPU), windows, weights.shape.window)
