"""The probe's score against CPU seconds, beside word2vec, fastText and floret: 50 dimensions, one core.

    python -m benchmarks.vectors.quality [enwiki] [dewiki] [arwiki] [--peers NAME...]

Each row is a whole command, from a tokenised corpus to a saved model. Tuning the peers takes half an hour,
and their rows over an hour; rows are cached. To time them all anew, delete `cache/rows/peer-*` and
`cache/rows/train-*`. Needs `pip install floret`.
"""

import argparse

import wordbreed
from benchmarks.common import FLOAT32, cached, cpu_seconds_of, print_table, processor
from benchmarks.peers.word_vectors import CHOICES
from benchmarks.prepared import prepared, scratch_copy, training_version
from benchmarks.vectors.peer_rows import measures, peer_row

SHORT_BUDGETS = {"enwiki": 20_000_000, "dewiki": 8_000_000, "arwiki": 15_000_000}


def our_row(corpus: str, windows: int, environment: dict[str, str] | None = None) -> dict:
    def train(run: object, count: int) -> float:
        settings = f"train.windows={count}", "tracking.enabled=false", "workers=1"
        arguments = "-m", "wordbreed", "train", run, *(f"--set={each}" for each in settings)
        return cpu_seconds_of(*arguments, environment=environment)

    def measure() -> dict:
        with scratch_copy(prepared("reuters21578")) as run:
            train(run, 1_000_000)  # compiles the kernels, which happens once on a machine
        with scratch_copy(prepared(corpus)) as run:
            row = {"seconds": train(run, windows), "windows": wordbreed.status(run)["training"]["windows"]}
            return row | measures(wordbreed.load(run), corpus)

    return cached(
        "train", [corpus, training_version(("lm", "breeding", "vectors")), windows, environment], measure
    )


def describe(peer: dict) -> str:
    ngrams = ", n-grams of {} to {}".format(*peer["ngrams"]) if "ngrams" in peer else ""
    model = "skip-gram" if peer["skipgram"] else "CBOW"
    return f"{peer['peer']}: {model}, window {peer['window']}{ngrams}, least count {peer['min_count']}"


def table(corpus: str, peers: list[str]) -> None:
    rows = {describe(row): row for row in (peer_row(peer, corpus) for peer in peers)}
    best = max(rows.values(), key=lambda row: row["mean"])
    for windows in (SHORT_BUDGETS[corpus], 0):
        row = our_row(corpus, windows)
        rows[f"Wordbreed, {row['windows'] / 1e6:.0f}M windows{' (default)' * (not windows)}"] = row
    rows["Wordbreed, the shorter run with AVX2 and float32 only"] = our_row(
        corpus, SHORT_BUDGETS[corpus], FLOAT32
    )
    scores = [name for name in row if name not in ("seconds", "windows")]
    cells = [
        [title, f"{row['seconds']:.0f}", f"{row['seconds'] / best['seconds']:.2f}"]
        + [f"{row[name]:.{1 + (name == 'mean')}f}" for name in scores]
        for title, row in rows.items()
    ]
    print_table([corpus, "CPU s", "Share of the best peer's", *scores], cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(SHORT_BUDGETS))
    parser.add_argument("--peers", nargs="+", choices=CHOICES, default=list(CHOICES))
    options = parser.parse_args()
    print(processor())
    for name in options.corpora:
        table(name, options.peers)
