"""What the benchmarks share: a cache for slow rows, timing whole commands, and the results table."""

import json
import os
import platform
import re
import resource
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.data import DATA as DATA
from wordbreed.infra.records import fingerprint

CACHE = Path(os.environ.get("WORDBREED_BENCHMARK_CACHE", Path(__file__).resolve().parent / "cache"))
# OpenBLAS is at its fastest when it chooses its own kernels.
ONE_CORE = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")} | {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
# The kernels as a CPU without AVX-512 or bfloat16 compiles them.
FLOAT32 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+avx,+bmi,+bmi2,+sse4.2,+popcnt,+lzcnt",
}


def cached(name: str, key: object, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Measure a slow row once. `key` holds everything that the row depends on."""
    path = CACHE / "rows" / f"{name}-{fingerprint(key)}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(measure()))
        path.with_suffix(".part").replace(path)
    return json.loads(path.read_text())


def cpu_seconds_of(*arguments: object, environment: dict[str, str] | None = None) -> float:
    """Run Python with these arguments on one core, and time the whole of it."""
    before, core = resource.getrusage(resource.RUSAGE_CHILDREN), {max(os.sched_getaffinity(0))}
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=ONE_CORE | (environment or {}),
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, core),
    )
    if result.returncode:
        sys.exit(result.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def processor() -> str:
    about = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", about)
    features = [each for each in ("avx2", "avx512f", "avx512_bf16") if f" {each} " in about]
    return f"{name[1] if name else platform.machine()} ({', '.join(features)})"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
