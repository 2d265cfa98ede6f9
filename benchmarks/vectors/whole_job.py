"""A whole job through the command line: its time, memory, disk and overhead.

python benchmarks/whole_job.py          # all of enwiki with the defaults, and its probe score
python benchmarks/whole_job.py many     # 64 tiny variants for 50 rounds
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import wordbreed
from benchmarks.common import CACHE, DATA, print_table
from benchmarks.vectors.scoring import score

TINY = "model.dimensions=8 model.hidden=16 train.windows=200000 train.batch=128 dictionary.sizes=500"


def watch(inputs: Path, run: Path, settings: list[str]) -> tuple[float, list[tuple]]:
    """The job's seconds, and samples of: rounds done, the driver's MB, all its processes' MB, MB of disk."""
    command = [sys.executable, "-m", "wordbreed", "run", inputs, "--out", run]
    started, samples = time.perf_counter(), []
    driver = psutil.Popen([*command, *(f"--set={each}" for each in settings)])
    while driver.poll() is None:
        with suppress(psutil.Error, OSError):
            memory = sum(each.memory_full_info().pss for each in [driver, *driver.children(recursive=True)])
            disk = sum(path.stat().st_size for path in run.glob("training/**/*") if path.is_file())
            rounds = len(list(run.glob("training/*/round-*.json")))
            samples.append((rounds, driver.memory_info().rss / 1e6, memory / 1e6, disk / 1e6))
        with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
            driver.wait(2)
    if wordbreed.status(run)["state"] != "finished":
        sys.exit("The job failed.")
    return time.perf_counter() - started, samples


def default(run: Path) -> None:
    seconds, samples = watch(DATA / "enwiki", run, [])
    rounds = wordbreed.status(run)["rounds"]
    breeding = rounds[-1]["finished"] - rounds[0]["started"]
    stepping = sum(each["seconds"] for finished in rounds for each in finished["candidates"])
    cores = min(len(psutil.Process().cpu_affinity()), 4)
    rows = [
        ["Whole job", f"{seconds:.0f} s"],
        ["Of which breeding", f"{breeding:.0f} s"],
        ["Breeding's core time not spent on steps", f"{1 - stepping / cores / breeding:.1%}"],
        ["Peak memory of all processes (PSS)", f"{max(sample[2] for sample in samples):,.0f} MB"],
    ]
    print_table(["Measure", "Result"], rows)
    print(score(run / "export" / "vectors.txt"))


def many(run: Path) -> None:
    settings = [*TINY.split(), "breeding.variants=64", "breeding.rounds=50"]
    seconds, samples = watch(DATA / "dumps" / "enwiki-2008-schema-0.3.xml", run, settings)
    tens = {last: [each for each in samples if last - 10 < each[0] <= last] for last in range(10, 51, 10)}
    rows = [[last, *(f"{max(each[i] for each in seen):.1f}" for i in (1, 3))] for last, seen in tens.items()]
    print_table(["Up to round", "Driver's memory, MB", "Training's disk, MB"], rows)
    print(f"{seconds:.0f} s in all")


if __name__ == "__main__":
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        (many if "many" in sys.argv[1:] else default)(Path(scratch, "run"))
