"""Check and time training on a card, in under 8 minutes. The package need not be installed.

    python benchmarks/gpu.py [PART...] [--text INPUT...] [--tiny]

The parts are tests, speed, kernels, peer, sharing and race; one that fails does not stop the others.
`--tiny` rehearses them all with no card, in Triton's interpreter. Its figures mean nothing.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PARTS = ("tests", "speed", "kernels", "peer", "sharing", "race")
SECONDS = 450


def main(scratch: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--text", nargs="+", help="the corpus; by default, enwiki/ in WORDBREED_DATA")
    parser.add_argument("--tiny", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    parts, started = options.parts or PARTS, time.monotonic()

    # The checkout is the package, so a link of the right name makes it importable, in child processes too.
    (scratch / "wordbreed").symlink_to(ROOT)
    sys.path.insert(0, str(scratch))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(scratch), os.environ.get("PYTHONPATH")]))
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import torch

    from benchmarks.common import DATA
    from benchmarks.gpu.parts import Parts
    from benchmarks.gpu.trials import Trials, cpu_default

    if not (options.tiny or torch.cuda.is_available()):
        parser.error("PyTorch finds no GPU; --tiny runs without one")
    if not (options.text or (DATA / "enwiki").is_dir()):
        parser.error(f"there is no {DATA / 'enwiki'}; give --text, or set WORDBREED_DATA")
    text = options.text or sorted(map(str, (DATA / "enwiki").iterdir()))
    print(
        f"{'No card' if options.tiny else torch.cuda.get_device_name()}, PyTorch {torch.__version__}",
        flush=True,
    )

    # The tests run while the corpus is prepared, and the CPU's rival while the card is timed.
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "tests/lm/gpu"]
    tests = subprocess.Popen(command, cwd=ROOT) if "tests" in parts else None
    trials = Trials.prepare(text, scratch / "run", options.tiny)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        rival = pool.apply_async(cpu_default, [trials]) if "race" in parts else None
        failed = ["tests"] if tests and tests.wait() else []
        measure = Parts(trials, rival, started + SECONDS)
        for part in (name for name in PARTS[1:] if name in parts):
            print(f"\n## {part.capitalize()}, at {time.monotonic() - started:.0f} s\n", flush=True)
            try:
                getattr(measure, part)()
            except Exception:
                traceback.print_exc()
                failed.append(part)
    print(f"\nDone in {time.monotonic() - started:.0f} s. Failed: {', '.join(failed) or 'nothing'}.")
    return bool(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
