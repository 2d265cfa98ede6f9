"""A whole job through the command line, on all the cores: its time, memory and overhead.

    python -m benchmarks.vectors.whole_job [KEY=VALUE...]

It runs on `enwiki`, with the default settings or with those given, such as `breeding.variants=32`.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import mean

import psutil

import wordbreed
from benchmarks.common import CACHE, print_table, processor
from benchmarks.data import need
from benchmarks.vectors.scoring import score


def watch(inputs: Path, run: Path, settings: list[str]) -> tuple[float, float]:
    """The job's seconds on the clock, and the peak memory of all its processes in MB."""
    command = [sys.executable, "-m", "wordbreed", "run", inputs, "--out", run]
    started, peak = time.perf_counter(), 0.0
    driver = psutil.Popen([*command, *(f"--set={each}" for each in settings)])
    while driver.poll() is None:
        with suppress(psutil.Error):
            family = [driver, *driver.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family) / 1e6)
        with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
            driver.wait(3)
    if wordbreed.status(run)["state"] != "finished":
        sys.exit("The job failed.")
    return time.perf_counter() - started, peak


def measure(run: Path, settings: list[str]) -> None:
    seconds, memory = watch(need("enwiki"), run, settings)
    rounds, cores = wordbreed.status(run)["rounds"], len(psutil.Process().cpu_affinity())
    breeding = rounds[-1]["finished"] - rounds[0]["started"]
    stepping = sum(
        mean(each["seconds"] for each in its["candidates"]) * max(len(its["candidates"]) / cores, 1)
        for its in rounds
    )
    rows = [
        ["The whole job", f"{seconds:.0f} s"],
        ["Of that, the rounds", f"{breeding:.0f} s"],
        [
            "The rounds' time spent on scheduling, checkpoints and validation",
            f"{1 - stepping / breeding:.1%}",
        ],
        ["Peak memory of all processes (PSS)", f"{memory:,.0f} MB"],
        ["Probe", f"{score(wordbreed.load(run))['mean']:.2f}"],
    ]
    print_table([f"On {cores} cores of {processor()}", "Result"], rows)


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        measure(Path(scratch, "run"), sys.argv[1:])
