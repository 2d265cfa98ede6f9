"""Check and time training on a GPU. The package need not be installed.

    python -m benchmarks.gpu [PART...] [--text INPUT...] [--tiny]

The parts are listed with the most informative first, and each is meant to end within ten minutes. One that
fails does not stop the others. `--tiny` rehearses them with no GPU, and its figures mean nothing.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PARTS = ("tests", "speed", "job", "kernels", "peer", "train", "taggers", "sharing", "sanitizer")
TEXT_PARTS = 5  # of enwiki's ten: 55 MB
TESTS = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]


def run_tests() -> None:
    subprocess.run([*TESTS, "tests/lm/gpu"], cwd=ROOT, check=True)


def run_sanitizer() -> None:
    for tool in ("memcheck", "racecheck"):
        sanitizer = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1"]
        subprocess.run([*sanitizer, *TESTS, "tests/lm/gpu/test_kernels.py"], cwd=ROOT, check=True)


def main(scratch: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default, the first four"
    )
    parser.add_argument("--text", nargs="+", help="the corpus; by default, half of enwiki/ in WORDBREED_DATA")
    parser.add_argument("--tiny", action="store_true")
    options, started = parser.parse_args(), time.monotonic()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    # The checkout is the package, so a link of the right name makes it importable, in child processes too.
    (scratch / "wordbreed").symlink_to(ROOT)
    paths = [str(scratch), str(ROOT), str(ROOT / "tests" / "support")]
    sys.path[:0] = paths
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, os.environ.get("PYTHONPATH")]))
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import torch

    from benchmarks.common import processor
    from benchmarks.data import need
    from benchmarks.gpu.commands import Commands
    from benchmarks.gpu.steps import Steps

    if not (options.tiny or torch.cuda.is_available()):
        parser.error("PyTorch finds no GPU; --tiny runs without one")
    text = options.text or sorted(map(str, need("enwiki").iterdir()))[:TEXT_PARTS]
    gpu = "No GPU" if options.tiny else torch.cuda.get_device_name()
    print(f"{gpu}, PyTorch {torch.__version__}, {len(os.sched_getaffinity(0))} cores of {processor()}")

    steps, commands = (kind(text, scratch, options.tiny) for kind in (Steps, Commands))
    measures = {"tests": run_tests, "sanitizer": run_sanitizer}
    measures |= {each.__name__: each for each in (steps.speed, steps.kernels, steps.peer, steps.sharing)}
    measures |= {each.__name__: each for each in (commands.job, commands.train, commands.taggers)}
    failed = []
    for part in options.parts or PARTS[:4]:
        print(f"\n## {part.capitalize()}, at {time.monotonic() - started:.0f} s\n", flush=True)
        try:
            measures[part]()
        except (Exception, SystemExit):
            traceback.print_exc()
            failed.append(part)
    print(f"\nDone in {time.monotonic() - started:.0f} s. Failed: {', '.join(failed) or 'nothing'}.")
    return bool(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
