"""What the benchmarks share: where the data is, a cache for slow rows, and the results table."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from wordbreed.infra.records import fingerprint

DATA = Path(os.environ.get("WORDBREED_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
CACHE = Path(os.environ.get("WORDBREED_BENCHMARK_CACHE", Path(__file__).resolve().parent / "cache"))


def cached(name: str, key: object, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Measure a slow row once. `key` holds everything that the row depends on."""
    path = CACHE / "rows" / f"{name}-{fingerprint(key)}.json"
    if not path.exists():
        row = measure()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(row))
        path.with_suffix(".part").replace(path)
    return json.loads(path.read_text())


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
