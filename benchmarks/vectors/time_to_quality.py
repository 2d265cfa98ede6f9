"""Probe score against CPU seconds: `wordbreed train` at several budgets, beside gensim and fastText.

Our time is the whole process, from its start to the written export; the peers' is their training alone.
Needs `pip install fasttext`. The peers take an hour, once; rows are cached.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import CACHE, cached, print_table
from benchmarks.peers.word2vec import peer_rows
from benchmarks.prepared import corpus_of, prepared, scratch_copy, training_version
from benchmarks.vectors.scoring import ONE_CORE, score

BUDGETS = (12_000_000, 35_000_000, 0)  # 0 is the default
LARGER = ("model.window=9", "model.hidden=160", "train.vector_decay=0.07"), 300_000_000


def our_row(folder: Path, windows: int, settings: tuple[str, ...] = ()) -> dict:
    def measure() -> dict:
        with scratch_copy(folder) as run:
            command = [sys.executable, "-m", "wordbreed", "train", run, "--set", f"train.windows={windows}"]
            command += [f"--set={each}" for each in settings]
            before = os.times()
            subprocess.run(
                [*command, "--set", "tracking.enabled=false"], env=ONE_CORE, check=True, capture_output=True
            )
            seconds = sum(os.times()[2:4]) - sum(before[2:4])
            used = json.loads((run / "run.json").read_text())["training"]["windows"]
            return {"windows": used, "seconds": seconds} | score(run / "export" / "vectors.txt")

    return cached("train", [corpus_of(folder).fingerprint, training_version(), windows, *settings], measure)


def plot(ours: list[dict], peers: list[dict], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    lines = {"Wordbreed": ours} | {
        row["peer"]: [each for each in peers if each["peer"] == row["peer"]] for row in peers
    }
    for name, rows in lines.items():
        axes.plot([row["seconds"] for row in rows], [row["mean"] for row in rows], "o-", label=name)
    axes.set(xscale="log", xlabel="CPU seconds", ylabel="Probe mean")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


folder = prepared()
peers = peer_rows(corpus_of(folder))
ours = [our_row(folder, windows) for windows in BUDGETS] + [our_row(folder, LARGER[1], LARGER[0])]
scores = ("pos", "chunk", "ner", "mean")
table = [
    [
        f"Wordbreed, {row['windows'] / 1e6:.0f}M windows",
        f"{row['seconds']:.0f}",
        *map(row.get, scores),
        "",
        "",
    ]
    for row in ours
]
for row in peers:
    reached = min((each["seconds"] for each in ours if each["mean"] >= row["mean"]), default=None)
    name = f"{row['peer']}, window {row['window']}, {row['epochs']} epoch{'s' * (row['epochs'] > 1)}"
    share = f"{reached / row['seconds']:.2f}" if reached else "never"
    table.append(
        [name, f"{row['seconds']:.0f}", *map(row.get, scores), share, 0.5 if row["epochs"] == 1 else 0.2]
    )
print_table(
    ["Trainer", "CPU s", "POS", "Chunk", "NER", "Mean", "Share of its time that we need", "Target"], table
)
plot(ours, peers, CACHE / "time-to-quality.png")
