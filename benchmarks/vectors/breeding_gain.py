"""Whether breeding earns its cost, on two parts of the English sample with 20M windows a lineage.

    python benchmarks/breeding_gain.py [timidity] [tuned] [untuned] [continued]

About half an hour of one core in all; rows are cached. Ray Tune needs `pip install tensorboardX`.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import wordbreed
from benchmarks.common import CACHE, DATA, cached, print_table
from benchmarks.peers.breeding_rivals import one_round, random_search, tune_pbt
from benchmarks.prepared import corpus_of, prepared, scratch_copy, training_version
from benchmarks.vectors.scoring import score
from wordbreed.breeding.genes import search_space
from wordbreed.breeding.history import winners
from wordbreed.breeding.plan import Plan
from wordbreed.breeding.rounds import Rounds
from wordbreed.breeding.workers import SHORT_RUN_STEPS
from wordbreed.infra.running.runner import Runner
from wordbreed.pipeline.exporting import write_run_export
from wordbreed.pipeline.settings.schema import decode

BASE = {"train.windows": 20_000_000, "tracking.enabled": False, "workers": 1}
folder = prepared(2)
corpus, defaults = corpus_of(folder), decode().train


def scaled(factor: float) -> dict:
    return {
        "train.vector_rate": defaults.vector_rate * factor,
        "train.dense_rate": defaults.dense_rate * factor,
    }


def plan_of(settings: dict) -> Plan:
    decoded = decode(BASE | settings)
    return Plan.of(corpus, decoded.seed, decoded.model, decoded.train, decoded.breeding)


@cache
def lineage_version() -> list:
    """What rows without breeding depend on: the ranges, and a short lineage's checksum and start."""
    plan = plan_of({"train.windows": 200_000, "breeding.variants": 1, "breeding.rounds": 2})
    with scratch_copy(folder) as run:
        *_, last = Rounds(plan, Runner(corpus_of(run).store), 600).play()
    return [search_space({}, plan.first_genes), SHORT_RUN_STEPS, Path(winners(last)[0]["file"]).name]


def outcome(status: dict, seeds: int) -> dict:
    best = winners(status["rounds"][-1])[0]
    merged = sum(winners(each)[0]["kind"] == "merged" for each in status["rounds"])
    return {"loss": best["loss"], "genes": best["genes"], "merged": merged} | score(
        Path(status["vectors"]), seeds
    )


def row(title: str, method, settings: dict, seeds: int = 3) -> list:
    def measure() -> dict:
        with scratch_copy(folder) as run:
            if method in (wordbreed.train, wordbreed.breed):
                return outcome(method(run, BASE | settings), seeds)
            loss, state = method(corpus, plan_of(settings))
            write_run_export(corpus_of(run).store, corpus, state.weights.table, {"fingerprint": title})
            return {"loss": loss} | score(run / "export" / "vectors.txt", seeds)

    version = training_version() if method is wordbreed.breed else lineage_version()
    result = cached("breeding", [corpus.fingerprint, version, method.__name__, settings, seeds], measure)
    return [title, f"{result['loss']:.4f}", result["mean"]]


def timidity() -> None:
    """What one round says about halving or doubling both rates, and what a whole run says."""

    def measure() -> dict:
        plan, states, losses = plan_of({}), dict.fromkeys((1, 0.5, 2)), {}
        for number in range(1, plan.breeding.rounds + 1):
            parent = states[1]
            for factor in states:
                genes = replace(plan.first_genes, **{key[6:]: value for key, value in scaled(factor).items()})
                if number in (2, 4, 6, 8):
                    losses.setdefault(f"round {number} alone", {})[factor] = one_round(
                        corpus, plan, number, genes, parent
                    )[0]
                loss, states[factor] = one_round(corpus, plan, number, genes, states[factor])
                losses.setdefault("the whole run", {})[factor] = loss
        return {
            when: [f"{each[factor] / each[1] - 1:+.1%}" for factor in (0.5, 2)]
            for when, each in losses.items()
        }

    changes = cached("timidity", [corpus.fingerprint, lineage_version()], measure)
    print_table(
        ["Change in loss, with rates changed for", "Halved", "Doubled"], [[k, *v] for k, v in changes.items()]
    )


def tuned() -> None:
    methods = {"one lineage": wordbreed.train, "bred": wordbreed.breed}
    rows = [
        row(f"{name}, seed {seed}", method, {"seed": seed})
        for seed in range(3)
        for name, method in methods.items()
    ]
    rows.append(
        row("one lineage with all four shares, seed 0", wordbreed.train, {"train.windows": 80_000_000})
    )
    print_table(["From the defaults", "Loss", "Probe"], rows)


def untuned() -> None:
    rows = []
    for start, factor in (("30x too high", 30), ("30x too low", 1 / 30)):
        rows.append(row(f"{start}: bred", wordbreed.breed, scaled(factor)))
        rows.append(row(f"{start}: random search", random_search, scaled(factor), seeds=1))
        rows.append(row(f"{start}: Ray Tune's PBT", tune_pbt, scaled(factor), seeds=1))
    print_table(["From rates", "Loss", "Probe"], rows)


def continued() -> None:
    """Two new parts of text and 10M windows, with and without a run on the first two to start from."""

    def measure() -> dict:
        text, results = sorted((DATA / "enwiki").iterdir())[2:4], {}
        with scratch_copy(folder) as first:
            wordbreed.train(first, BASE)
            for name, origin in (("cold start", None), ("`--from`", first)):
                run = first.parent / str(bool(origin))
                wordbreed.prepare(text, run, BASE | {"train.windows": 10_000_000}, origin=origin)
                results[name] = outcome(wordbreed.train(run), seeds=1)
        return results

    results = cached("continued", [corpus.fingerprint, lineage_version()], measure)
    print_table(["On new text", "Probe"], [[name, result["mean"]] for name, result in results.items()])


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    for part in (timidity, tuned, untuned, continued):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print()
