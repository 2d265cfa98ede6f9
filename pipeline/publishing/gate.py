"""The checks that keep ruined or worse vectors from being exported or published.

A loss of 1 is chance, so `1 - loss` is called a network's skill. Networks are compared on the words that
both know. On the new text, the new one may not be worse. On the published one's text it may be, since the
subject may have changed, but it must keep `publish.least_skill` of the skill.
"""

import json
from dataclasses import dataclass, replace
from functools import cached_property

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
from ...vectors.layout import CARD, CARD_FORMAT, read_latest
from ..probing import RoundProbe
from ..settings.schema import PublishSettings

CHANCE, CLEARLY_BETTER = 1.0, 0.5
NEGLIGIBLE = 0.005  # of loss: seeds of one training differ by half this, which pairing does not see
ON_CPU = TrainSettings(device="cpu", threads=1)
MOST_LIKE_SHUFFLED, WINDOWS_IN_A_STRETCH = 0.25, 200
LEAST_CONTRAST = 0.1  # a network that has hardly learnt word order cannot judge it
LEAST_COUNT_IN_SAMPLE = 20  # a rarer word could identify someone, and is stored as UNKNOWN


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


def check_before_training(corpus: Corpus, target: Store, settings: PublishSettings) -> None:
    """Refuse a corpus from which no training could pass the gate."""
    if latest := read_latest(target):
        Gate(corpus, target, latest, settings, "Nothing was trained, since nothing could be").check_corpus()


def save_sample(corpus: Corpus, width: int, target: Store, folder: str) -> str:
    """Store held-out windows for the next gate: apart, shuffled and without rare words, so not as text."""
    windows = ValidationSet.held_out(corpus, corpus.sizes[-1]).separate_windows(width)
    common = corpus.counts(corpus.sizes[-1]) >= LEAST_COUNT_IN_SAMPLE
    common[PADDING] = True
    windows = np.where(common[windows], windows, UNKNOWN).astype(np.int32)
    with target.create(f"{folder}/held-out", ".safetensors") as draft:
        save_tensors(draft.path, {"windows": np.random.default_rng(0).permutation(windows)}, "version", "1")
    return draft.name


@dataclass
class Gate:
    corpus: Corpus
    target: Store
    latest: Record
    settings: PublishSettings
    outcome: str = "The new vectors are in the run folder, but were not"

    def check_corpus(self) -> None:
        tokens, published = self.corpus.record["report"]["tokens"], self.latest["tokens"]
        if tokens < self.settings.least_corpus * published:
            raise self._refusal(
                f"the corpus has shrunk from {published:,} tokens to {tokens:,}. "
                "Check the input or, if that is intended, lower publish.least_corpus"
            )
        if self.settings.least_skill and (share := self._share_like_shuffled()) > MOST_LIKE_SHUFFLED:
            raise self._refusal(
                f"to the published network, {share:.0%} of the new text reads like shuffled words. Check the "
                "input or, if that is intended, set publish.least_skill = 0"
            )

    def _share_like_shuffled(self) -> float:
        """The share of the new text on which the old loss is nearer that of shuffled text than its own."""
        width, own = self._old.shape.window, self._old_loss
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

    def check_network(self, new: Weights) -> None:
        losses = [
            self._new_text.losses(open_engine(each, ON_CPU), each.shape.window) for each in (new, self._old)
        ]
        difference, error = paired_difference(*losses)
        if difference > STANDARD_ERRORS * error + NEGLIGIBLE:
            raise self._refusal(
                f"their held-out loss is {np.mean(losses[0]):.4f}, and the published ones' is "
                f"{np.mean(losses[1]):.4f}. Check the input, or train for longer"
            )
        if not (self.settings.least_skill and len(windows := self._published_sample())):
            return
        skills = [CHANCE - np.array(_losses(each, windows)) for each in (new, self._old)]
        shortfall, error = paired_difference(list(self.settings.least_skill * skills[1]), list(skills[0]))
        if shortfall > STANDARD_ERRORS * error:
            raise self._refusal(
                f"on the published version's held-out text their loss is {CHANCE - skills[0].mean():.4f}, "
                f"against its {CHANCE - skills[1].mean():.4f}. Check the input, continue from that version "
                "with --from, or lower publish.least_skill"
            )

    def check_probe(self, probe: RoundProbe) -> None:
        new, old = (probe.probe.score(load(each.uri))["score"] for each in (self.corpus.store, self.target))
        if new < old - self.settings.most_probe_drop:
            raise self._refusal(
                f"they score {new:.2f} on the probe, and the published ones {old:.2f}. Check the input, "
                "or raise publish.most_probe_drop"
            )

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

    @property
    def _old_loss(self) -> float:
        card = self.target.record(f"{self.latest['folder']}/{CARD}", CARD_FORMAT)
        return float(card["provenance"]["lineage"][-1]["loss"]) if card else CHANCE

    @cached_property
    def _new_text(self) -> ValidationSet:
        corpus, known = self.corpus, set(self._old_words)
        shared = np.array([word in known for word in corpus.words])
        ids, counts = corpus.validation(), corpus.counts(corpus.sizes[-1]) * shared
        if np.count_nonzero(counts[UNKNOWN + 1 :]) < 2 or not (shared[ids] & (ids > UNKNOWN)).any():
            raise self._refusal(
                "the text shares too few words with the published one to compare. Publish elsewhere"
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

    def _refusal(self, reason: str) -> GateError:
        return GateError(f"{self.outcome} published to {self.target.uri}: {reason}.")


def _losses(weights: Weights, windows: Ids) -> list[float]:
    return sample_losses(open_engine(weights, ON_CPU), windows, weights.shape.window)
