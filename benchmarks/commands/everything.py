"""Time every feature on a tiny input, a large one and ten times that, with its peer beside it.

    python benchmarks/everything.py [WORD...] [--scale 10]     # the features whose name has a WORD

Times are CPU seconds on one core. A command's or a program's are its whole process's. A call's are of the
call alone, after a first call on the tiny input. `--scale` multiplies the two larger sizes. An interrupted
run goes on where it was; inputs stay in the cache. `features.py` lists what is timed.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from operator import itemgetter
from pathlib import Path

from benchmarks.commands.features import FEATURES, Feature
from benchmarks.common import CACHE, print_table
from benchmarks.peers import commands as feature_peers

FOLDER = CACHE / "everything"
PROGRESS = FOLDER / "progress.json"
QUICK_SECONDS = 4  # a command this quick is timed three times
OURS = ("command tiny", "command large", "command ten", "python tiny", "python large")
THEIRS = ("program tiny", "program large", "program ten", "peer tiny", "peer large")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
# Where they are set, these slow down OpenBLAS, every start of Python, and every write to standard output.
SLOWING = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
ENVIRONMENT = {key: value for key, value in os.environ.items() if key not in SLOWING} | ONE_THREAD


def process(*command: object, stdin: Path | None = None, stdout: Path | None = None) -> dict:
    """CPU seconds, its children's included, and peak memory. A child starts from this process's peak."""
    with (
        open(stdin or os.devnull, "rb") as source,
        open(stdout or os.devnull, "wb") as sink,
        tempfile.TemporaryFile() as errors,
    ):
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdin=source, stdout=sink, stderr=errors, env=ENVIRONMENT
        )
        _, child.returncode, used = os.wait4(child.pid, 0)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{shlex.join(child.args)} failed:\n{errors.read().decode()[-3000:]}")
    megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {"seconds": used.ru_utime + used.ru_stime, "wall": time.perf_counter() - started, "MB": megabytes}


@cache
def made(kind: str, size: int) -> Path:
    path = FOLDER / f"{kind}-{size}" / "input"
    if not path.exists():
        process(sys.executable, "-m", "benchmarks.commands.inputs", FOLDER, kind, size)
    return path.resolve()


@contextmanager
def places(feature: Feature, size: int) -> Iterator[tuple[Path, Path]]:
    """The input, and a path for the output: a copy of the input if the feature works in place."""
    source = made(feature.input, feature.input_size or size)
    if source.is_file():  # or whoever comes first pays for reading it from the disk
        with source.open("rb") as file, open(os.devnull, "wb") as nowhere:
            shutil.copyfileobj(file, nowhere)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        out = Path(scratch, "out")
        if feature.in_place:
            shutil.copytree(source, out)
        yield source, out


def as_a_command(feature: Feature, size: int) -> dict:
    with places(feature, size) as (source, out):
        words = [word.format(source=source, out=out, size=size) for word in feature.command.split()]
        stdin = Path(words.pop()[1:]) if words[-1].startswith("<") else None
        return process(Path(sys.executable).with_name("wordbreed"), *words, stdin=stdin)


def as_the_peers_program(feature: Feature, size: int) -> dict:
    with places(feature, size) as (source, out):
        name = (feature.peer_program or feature.peer).__name__
        return process(sys.executable, "-m", feature_peers.__name__, name, source, out, size)


def as_a_call(way: str, feature: Feature, size: int) -> dict:
    for each in (feature.tiny, size):
        made(feature.input, feature.input_size or each)
    with tempfile.NamedTemporaryFile() as answer:
        used = process(
            sys.executable, "-m", __spec__.name, "--call", feature.name, way, size, stdout=Path(answer.name)
        )
        return used | {"seconds": float(answer.read().splitlines()[-1])}


def call(name: str, way: str, size: str) -> None:
    [feature] = (each for each in FEATURES if each.name == name)
    for each in (feature.tiny, int(size)):
        with places(feature, each) as (source, out):
            started = time.process_time() + sum(os.times()[2:4])
            getattr(feature, way)(source, out, each)
            seconds = time.process_time() + sum(os.times()[2:4]) - started
    print(seconds)


def measure(feature: Feature, large: int) -> dict:
    """At each size, the ways take turns, so that a slow minute falls on all of them."""
    sizes = {"tiny": feature.tiny, "large": large, "ten": 10 * large} if large else {"tiny": feature.tiny}
    row = {}
    for name, size in sizes.items():
        ways = {"command": as_a_command} | ({"program": as_the_peers_program} if feature.peer else {})
        ways |= {way: partial(as_a_call, way) for way in ("python", "peer") if getattr(feature, way)}
        ways = {way: run for way, run in ways.items() if name != "ten" or way in ("command", "program")}
        runs = [{way: run(feature, size) for way, run in ways.items()}]
        if name == "tiny" or runs[0]["command"]["seconds"] < QUICK_SECONDS:  # the first may also compile
            runs += [{way: run(feature, size) for way, run in ways.items()} for _ in range(2)]
        row |= {f"{way} {name}": min((each[way] for each in runs), key=itemgetter("seconds")) for way in ways}
    return row


def own_cells(feature: Feature, large: int, row: dict) -> list[str]:
    size = f"{large:,} {feature.axis}" if large else f"{row['command tiny']['wall']:.2f} s on the clock"
    found = (row.get(name) for name in OURS)
    return [feature.name, size, *(f"{x['seconds']:.2f} s, {x['MB']:,.0f} MB" if x else "" for x in found)]


def peer_cells(feature: Feature, large: int, row: dict) -> list[str]:
    pairs = (
        (row[theirs]["seconds"], row[ours]["seconds"]) for ours, theirs in zip(OURS, THEIRS, strict=True)
    )
    library = feature.peer.__name__.partition("_")[0].replace("crf", "CRF")
    return [feature.name, library, *(f"{theirs:.2f} s ({theirs / ours:.2f}×)" for theirs, ours in pairs)]


def main(words: list[str], scale: int) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    done, beside = json.loads(PROGRESS.read_text()) if PROGRESS.exists() else {}, []
    print_table(["Feature", "Large is", "Command: tiny", "large", "ten times", "Python: tiny", "large"], [])
    for feature in FEATURES:
        if not words or any(word in feature.name for word in words):
            large = feature.large * scale
            if (key := f"{feature.name} {large}") not in done:
                done[key] = measure(feature, large)
                PROGRESS.with_suffix(".part").write_text(json.dumps(done))
                PROGRESS.with_suffix(".part").replace(PROGRESS)
            print("| " + " | ".join(own_cells(feature, large, done[key])) + " |", flush=True)
            beside += [peer_cells(feature, large, done[key])] if feature.peer else []
    print()
    print_table(["Feature", "Peer", "Program: tiny", "large", "ten times", "Call: tiny", "large"], beside)
    PROGRESS.unlink(missing_ok=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--call", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    call(*given.call) if given.call else main(given.words, given.scale)
