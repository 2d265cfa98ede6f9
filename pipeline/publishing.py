"""Publishing: a gate, a copy of the export under a new name, and then one write of `latest.json`."""

import json
import shutil

import numpy as np

from ..breeding.units import load_state
from ..data.corpus import PADDING, UNKNOWN, Corpus
from ..infra import lock
from ..infra.errors import GateError
from ..infra.messages import say
from ..infra.records import Record, check_version
from ..infra.store import Store
from ..lm.engines import open_engine
from ..lm.reshaping import respell
from ..lm.settings import TrainSettings
from ..lm.validation import STANDARD_ERRORS, Pairs, paired_difference
from .manifest import EXPORT, Manifest
from .networks import LATEST, copy_network, find_network
from .settings import Settings

VERSION = 1


def read_latest(target: Store) -> Record | None:
    latest = target.record(LATEST)
    return latest and check_version(latest, VERSION, target.locate(LATEST))


def publish(store: Store, target: Store, settings: Settings) -> None:
    corpus, network = Corpus(store, Manifest.read(store).stage(store, "corpus")), find_network(store)
    folder, tokens = f"versions/{network['fingerprint']}", corpus.record["report"]["tokens"]
    with lock.hold(target, settings.cluster.lease_seconds):
        latest = read_latest(target)
        if not latest or folder not in latest["kept"]:
            if latest:
                _check_size(tokens, latest["tokens"], settings.publish.least_corpus, target)
                _check_loss(corpus, network, target, latest["network"])
            for name in store.names(EXPORT):
                with target.writing(folder + name.removeprefix(EXPORT)) as path:
                    shutil.copyfile(store.fetch(name), path)
            kept = [folder, *(latest["kept"] if latest else [])]
            latest = {
                "version": VERSION,
                "folder": folder,
                "run": store.uri,
                "tokens": tokens,
                "network": copy_network(network, store, target, folder),
                "kept": kept[: settings.publish.keep],
                "dropped": kept[settings.publish.keep :],
            }
            target.replace(LATEST, latest)
            say(f"Published {target.locate(folder)}.", event="published", folder=target.locate(folder))
        for dropped in latest["dropped"]:
            target.delete(*target.names(dropped))


def _refusal(target: Store, reason: str) -> GateError:
    return GateError(
        f"The new vectors were not published to {target.uri}: {reason}. They are in the run folder."
    )


def _check_size(tokens: int, published: int, least: float, target: Store) -> None:
    if tokens < least * published:
        raise _refusal(
            target,
            f"the corpus has shrunk from {published:,} tokens to {tokens:,}. "
            "Check the input or, if that is intended, lower publish.least_corpus",
        )


def _check_loss(corpus: Corpus, network: Record, target: Store, published: Record) -> None:
    """Both networks rank the same held-out pairs, with every word that either lacks as UNKNOWN."""
    old_words = json.loads(target.fetch_verified(published["words"]).read_bytes())
    known = set(old_words)
    shared = np.array([word in known for word in corpus.words])
    shared[[PADDING, UNKNOWN]] = True
    ids, counts = corpus.validation(), corpus.counts(corpus.sizes[-1]) * shared
    if np.count_nonzero(counts[UNKNOWN + 1 :]) < 2 or not (shared[ids] & (ids > UNKNOWN)).any():
        raise _refusal(
            target, "they share too few words with the published ones to compare. Publish elsewhere"
        )
    pairs = Pairs.of(np.where(shared[ids], ids, UNKNOWN).astype(np.int32), counts)
    old = respell(
        load_state(target, published["checkpoint"]).weights, old_words, corpus.words, np.random.default_rng(0)
    )
    new = load_state(corpus.store, network["checkpoint"]).weights
    losses = [
        pairs.losses(open_engine(each, TrainSettings(device="cpu")), each.shape.window) for each in (new, old)
    ]
    difference, error = paired_difference(*losses)
    if difference > STANDARD_ERRORS * error:
        raise _refusal(
            target,
            f"their held-out loss is {np.mean(losses[0]):.4f}, and the published ones' is "
            f"{np.mean(losses[1]):.4f}. Check the input, or train for longer",
        )
