"""The peers' rows: tuned on the probe, and then timed as whole commands, on all of our tokens."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import wordbreed
from benchmarks.common import CACHE, cached, cpu_seconds_of
from benchmarks.data import need
from benchmarks.peers import word_vectors
from benchmarks.prepared import corpus_of, prepared, tokens_of
from benchmarks.vectors.scoring import LANGUAGES, score
from wordbreed.vectors.table import Vectors

EPOCHS = 5
TUNING_TOKENS = 3_000_000  # tuning on all the text would take a day


def measures(vectors: Vectors, corpus: str, seeds: int = 3) -> dict:
    """The probe and, in English, similarity and analogies."""
    row = score(vectors, corpus, seeds)
    if LANGUAGES[corpus] == "English" and seeds > 1:
        pairs = [need(f"wordsim/{name}.txt") for name in ("EN-MEN-TR-3k", "EN-RW-STANFORD")]
        [own] = wordbreed.evaluate(vectors, similarity=pairs, analogies=[need("wordsim/msr.csv")])
        for result in (own, *wordbreed.evaluate(vectors)):
            row |= {name: 100 * each["spearman_all"] for name, each in result["similarity"].items()}
            row |= {name: 100 * each["accuracy"] for name, each in result["analogies"].items()}
    return row


def with_peer(folder: Path, tokens: Path, settings: dict, use: Callable[[Vectors], dict]) -> dict:
    """Train a peer on a prepared corpus. Returns its CPU seconds, and what `use` makes of its vectors."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        model = f"{scratch}/model"
        seconds = cpu_seconds_of("-m", word_vectors.__name__, json.dumps(settings), tokens, model)
        words, table, unknown = word_vectors.load(settings["peer"], model)
        return {"seconds": seconds} | use(
            Vectors(words, table, corpus_of(folder).normaliser, composer=unknown)
        )


def tuned(peer: str, corpus: str) -> dict:
    """Try each setting's other values in turn, for as long as they help."""
    if peer == "floret":  # which is fastText with a smaller table
        return tuned("fastText", corpus) | {"peer": peer}
    folder = prepared(corpus)

    def probed(settings: dict) -> float:
        def measure() -> dict:
            return with_peer(
                folder,
                tokens_of(folder, TUNING_TOKENS),
                settings,
                lambda vectors: score(vectors, corpus, seeds=1),
            )

        return cached("tuning", [corpus, settings, TUNING_TOKENS], measure)["mean"]

    choices = word_vectors.CHOICES[peer]
    best = {"peer": peer, "epochs": EPOCHS} | {name: values[0] for name, values in choices.items()}
    for name, values in choices.items():
        for value in values[1:]:
            if probed(other := best | {name: value}) > probed(best):
                best = other
            elif name == "window":
                break
    return best


def peer_row(peer: str, corpus: str) -> dict:
    settings = tuned(peer, corpus)

    def measure() -> dict:
        return with_peer(
            prepared(corpus), tokens_of(prepared(corpus)), settings, lambda vectors: measures(vectors, corpus)
        )

    return settings | cached("peer", [corpus, settings], measure)
