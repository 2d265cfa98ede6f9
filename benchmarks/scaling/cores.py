"""The default `wordbreed train` on two cores, beside two separate trainings on one core each.

    python -m benchmarks.scaling.cores [CORPUS]

It also trains on a tenth of the corpus, with the same budget and dictionary size, to compare the memory.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import psutil

from benchmarks.common import ONE_CORE, print_table, processor
from benchmarks.prepared import prepared, scratch_copy


def train(folder, core_sets: list[set[int]], *settings: str) -> tuple[float, float, bytes]:
    """Train once on each set of cores, all at once. Returns seconds, the peak MB of one, and its vectors."""
    with ExitStack() as stack:
        runs = [stack.enter_context(scratch_copy(folder)) for _ in core_sets]
        options = [f"--set={each}" for each in ("tracking.enabled=false", "workers=0", *settings)]
        started, memory = time.perf_counter(), 0
        jobs = [
            psutil.Popen(
                [sys.executable, "-m", "wordbreed", "train", run, *options],
                env=ONE_CORE,
                stderr=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                preexec_fn=lambda cores=cores: os.sched_setaffinity(0, cores),
            )
            for run, cores in zip(runs, core_sets, strict=True)
        ]
        while any(job.poll() is None for job in jobs):
            with suppress(psutil.Error):
                used = jobs[0].memory_info()
                memory = max(memory, used.rss - used.shared)  # mapped shards are the system's to drop
            time.sleep(0.1)
        return time.perf_counter() - started, memory / 1e6, (runs[0] / "export" / "vectors.txt").read_bytes()


if __name__ == "__main__":
    corpus, (first, second, *_) = (sys.argv[1:] or ["enwiki"])[0], sorted(os.sched_getaffinity(0))
    train(prepared("reuters21578"), [{first}], "train.windows=1000000")  # compiles
    apart, _, vectors = train(prepared(corpus), [{first}, {second}])
    shared, memory, shared_vectors = train(prepared(corpus), [{first, second}])
    rows = [
        ["Two trainings at once, on a core each", f"{apart:.0f} s"],
        ["One training on both cores", f"{shared:.0f} s"],
        ["Its share of their joint speed", f"{apart / 2 / shared:.0%}"],
        ["Its vectors have the same bytes", "yes" if vectors == shared_vectors else "NO"],
        ["Its peak memory", f"{memory:,.0f} MB"],
    ]
    same_work = "train.windows=40000000", "train.batch=65536", "dictionary.sizes=100000"
    for title, parts in (("a tenth of the corpus", 1), ("all of it", None)):
        memory = train(prepared(corpus, parts), [{first, second}], *same_work)[1]
        rows.append([f"Peak memory with 100,000 words, on {title}", f"{memory:,.0f} MB"])
    print_table([f"{corpus}, on {processor()}", "Result"], rows)
