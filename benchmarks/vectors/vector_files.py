"""Writing, reading and searching word2vec text, against gensim, and the start-up of `wordbreed neighbours`.

    python benchmarks/vector_files.py [ROWSxDIMENSIONS ...]      # default: 100000x50 1000000x300

Both sides get one thread and the same random table, and are timed in CPU seconds, after their imports and a
warm-up on a tiny file. Our writing is the whole export, with its card and checksum, and our reading verifies
that checksum. gensim's rows are cached, as at 1M x 300 they take minutes. That size needs 5 GB of memory
and 4 GB of disk.
"""

import os

# These slow OpenBLAS down where they are set, and it reads them on import.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import logging
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gensim
import numpy as np
from gensim.models import KeyedVectors
from threadpoolctl import threadpool_limits

import wordbreed
from benchmarks.common import cached, print_table

QUERIES = 1000


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def random_vectors(rows: int, dimensions: int) -> tuple[list[str], np.ndarray]:
    table = np.random.default_rng(0).standard_normal((rows, dimensions), np.float32)
    # Letters alone, as our normaliser leaves them.
    letters = str.maketrans("0123456789", "etaoinshrd")
    return [str(row).translate(letters) for row in range(rows)], table


def queries_of(words: list[str]) -> list[str]:
    return words[:: max(len(words) // QUERIES, 1)][:QUERIES]


def time_gensim(words: list[str], table: np.ndarray, folder: Path) -> dict[str, Any]:
    path = folder / "gensim.txt"
    vectors = KeyedVectors(table.shape[1])
    vectors.add_vectors(words, table)
    write, _ = timed(lambda: vectors.save_word2vec_format(path))
    read, vectors = timed(lambda: KeyedVectors.load_word2vec_format(path))
    search, found = timed(lambda: [vectors.most_similar(word) for word in queries_of(words)])
    path.unlink()
    return {"write": write, "read": read, "search": search, "nearest": [near[0][0] for near in found]}


def time_ours(words: list[str], table: np.ndarray, folder: Path) -> dict[str, Any]:
    path = folder / "ours.txt"
    write, _ = timed(lambda: wordbreed.export(wordbreed.Vectors(words, table), path))
    read, vectors = timed(lambda: wordbreed.load(path))
    search, found = timed(lambda: vectors.neighbours_of_each(queries_of(words)))
    assert vectors.words == words and np.array_equal(vectors.table, table)
    path.unlink()
    return {"write": write, "read": read, "search": search, "nearest": [near[0][0] for near in found]}


def compare(rows: int, dimensions: int, folder: Path) -> list[list[object]]:
    words, table = random_vectors(rows, dimensions)
    key = (rows, dimensions, gensim.__version__, np.__version__, platform.machine())
    theirs = cached("gensim-vectors", key, lambda: time_gensim(words, table, folder))
    ours = time_ours(words, table, folder)
    agreed = np.mean(np.array(ours["nearest"]) == np.array(theirs["nearest"]))
    tasks = {
        "write": "write",
        "read": "read",
        "search": f"{QUERIES:,} queries ({agreed:.1%} same nearest word)",
    }
    return [
        [
            f"{rows:,} x {dimensions}",
            label,
            f"{theirs[t]:.2f}",
            f"{ours[t]:.2f}",
            f"{theirs[t] / ours[t]:.1f}x",
        ]
        for t, label in tasks.items()
    ]


def command_seconds(folder: Path) -> list[list[object]]:
    """The median wall time of five whole processes, for each kind of export at 100k x 50."""
    vectors = wordbreed.Vectors(*random_vectors(100_000, 50))
    vectors.fitted_composer()  # as in a run's export, which is this safetensors file
    rows: list[list[object]] = []
    for name in ("vectors.safetensors", "vectors.txt", "vectors.bin", "vectors.parquet"):
        wordbreed.export(vectors, folder / name)
        command = [
            Path(sys.executable).with_name("wordbreed"),
            "neighbours",
            folder / name,
            vectors.words[500],
        ]
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            seconds.append(time.perf_counter() - started)
        rows.append([name, f"{statistics.median(seconds):.2f}"])
    return rows


def main() -> None:
    logging.getLogger("gensim").setLevel(logging.ERROR)
    sizes = [map(int, size.split("x")) for size in sys.argv[1:] or ("100000x50", "1000000x300")]
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        for warm_up in (time_gensim, time_ours):
            warm_up(*random_vectors(20, 5), Path(name))
        rows = [row for size in sizes for row in compare(*size, Path(name))]
        print_table(["Table", "Task", "gensim, CPU s", "Wordbreed, CPU s", "Ratio"], rows)
        print()
        print_table(["`wordbreed neighbours` on 100,000 x 50", "Wall s"], command_seconds(Path(name)))


if __name__ == "__main__":
    main()
