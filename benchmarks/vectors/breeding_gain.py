"""Whether breeding earns its cost, from the default settings and from wrong ones.

    python -m benchmarks.vectors.breeding_gain [defaults] [wrong] [--seeds N]

A seed takes 20 minutes of one core, and rows are cached. Ray Tune needs `pip install tensorboardX`.
"""

import argparse
import time
from collections.abc import Callable
from statistics import mean

import wordbreed
from benchmarks.common import cached, print_table
from benchmarks.peers.breeding_rivals import random_search, tune_pbt
from benchmarks.prepared import corpus_of, prepared, scratch_copy, training_version
from benchmarks.vectors.scoring import score
from wordbreed.breeding.history import winners
from wordbreed.breeding.plan import Plan
from wordbreed.lm.model.settings import TrainSettings
from wordbreed.pipeline.settings.schema import decode

CORPORA = ("reuters21578", "dewiki", "arwiki")
RATES = ("vector_rate", "dense_rate")
WRONG_STARTS = {
    "Learning rates 30 times too high": {
        f"train.{name}": getattr(TrainSettings, name) * 30 for name in RATES
    },
    "Learning rates 30 times too low": {f"train.{name}": getattr(TrainSettings, name) / 30 for name in RATES},
    "No weight decay": {"train.vector_decay": 0, "train.ngram_decay": 0},
}


def plan_of(corpus: str, settings: dict) -> Plan:
    decoded = decode(settings)
    return Plan.of(corpus_of(prepared(corpus)), decoded.seed, decoded.model, decoded.train, decoded.breeding)


def ours(method: Callable, corpus: str, settings: dict, probe: bool) -> dict:
    def measure() -> dict:
        with scratch_copy(prepared(corpus)) as run:
            started = time.process_time()
            rounds = method(run, {"tracking.enabled": False, "workers": 1} | settings)["rounds"]
            row = {"loss": winners(rounds[-1])[0]["loss"], "seconds": time.process_time() - started}
            return row | (score(wordbreed.load(run), corpus, seeds=1) if probe else {})

    return cached("breeding", [corpus, training_version(), method.__name__, settings, probe], measure)


def rival(method: Callable, corpus: str, settings: dict) -> float:
    def measure() -> dict:
        plan = plan_of(
            corpus, settings | {"breeding.variants": 1, "breeding.rounds": 10, "train.device": "cpu"}
        )
        return {"loss": method(corpus_of(prepared(corpus)), plan)}

    return cached("rival", [corpus, training_version(["lm"]), method.__name__, settings], measure)["loss"]


def defaults(seeds: range) -> None:
    """The single model gets as many windows as all of breeding's variants together."""
    rows = []
    for corpus in CORPORA:
        plan = plan_of(corpus, {})
        windows = plan.train.windows * sum(
            (each.end - each.start) * plan.variants(each) for each in plan.rounds
        )
        rows.append([corpus])
        for method, settings in ((wordbreed.train, {"train.windows": round(windows)}), (wordbreed.breed, {})):
            runs = [ours(method, corpus, settings | {"seed": seed}, probe=True) for seed in seeds]
            loss, probe, seconds = (mean(run[name] for run in runs) for name in ("loss", "mean", "seconds"))
            rows[-1] += [f"{loss:.4f}", f"{probe:.2f}", f"{seconds:.0f}"]
    print_table(["Corpus", "Single model: loss", "Probe", "CPU s", "Bred: loss", "Probe", "CPU s"], rows)


def wrong(seeds: range) -> None:
    rows, corpus = [], CORPORA[0]
    for title, start in WRONG_STARTS.items():
        each_seed = [start | {"seed": seed} for seed in seeds]
        losses = [
            [ours(wordbreed.breed, corpus, settings, probe=False)["loss"] for settings in each_seed],
            *([rival(method, corpus, each) for each in each_seed] for method in (random_search, tune_pbt)),
        ]
        rows.append([title, *(f"{mean(each):.4f}" for each in losses)])
    print_table([f"Held-out loss on {corpus}", "Bred", "Random search", "Ray Tune's PBT"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for part in (defaults, wrong):
        if part.__name__ in options.parts or not options.parts:
            part(range(options.seeds))
