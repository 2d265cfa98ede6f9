"""Scoring vectors with the tagging probe that lies beside the data. Nothing in training reads its data."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import DATA

PROBE = DATA.parent / "tools" / "probe.py"
# OpenBLAS is at its fastest when it chooses its own kernels.
ONE_CORE = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")} | {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def on_one_core(*arguments: object) -> dict:
    """Run a Python script that prints one line of JSON last."""
    command = [sys.executable, *map(str, arguments)]
    output = subprocess.run(command, env=ONE_CORE, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def score(vectors: Path, seeds: int = 3) -> dict[str, float]:
    return on_one_core(PROBE, vectors, "--seeds", seeds)
