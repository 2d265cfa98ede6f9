"""How preparing a corpus scales: one part of enwiki against all ten, and one worker against two.

    python -m benchmarks.text.corpus_scaling

Each row is a fresh process that goes from the files to the shards. Start-up (Ray, imports, compiled
code) is spent on a small input first. Peak memory is the process's, so it is given for one worker.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time

from benchmarks.common import DATA, print_table
from wordbreed.data.corpus.stage import make_corpus
from wordbreed.data.documents.read_plan import plan_documents
from wordbreed.data.documents.stage import make_documents
from wordbreed.data.settings import DictionarySettings, ExtractSettings
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.records import fingerprint
from wordbreed.infra.running.ray_runner import open_runner
from wordbreed.infra.storage.opening import open_store


def prepare(paths, runner, **extract):
    documents = make_documents(plan_documents(list(map(str, paths)), ExtractSettings(**extract)), runner)
    return documents, make_corpus(documents, TextSettings(), DictionarySettings(), runner)


def measure(parts, workers):
    with tempfile.TemporaryDirectory() as folder, open_runner(open_store(folder), workers) as runner:
        # Unequal weights make separate units, so that every worker gets some of each kind.
        small = [DATA / "dumps" / name for name in ("arabic-article.xml.bz2", "enwiki-2008-schema-0.3.xml")]
        prepare(small * 4, runner, deduplicate=False, weights={"arabic*": 2})
        start = time.perf_counter()
        records = prepare(sorted((DATA / "enwiki").glob("*.zst"))[:parts], runner)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1 << (20 if sys.platform == "darwin" else 10)
    )
    # The records name every output by its checksum.
    return {"seconds": seconds, "peak": peak, "output": fingerprint(records)}


def in_new_process(parts, workers):
    command = [sys.executable, "-m", __spec__.name, str(parts), str(workers)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main():
    small, large, shared = in_new_process(1, 1), in_new_process(10, 1), in_new_process(10, 2)
    rows = [
        ["1 part, 1 worker", f"{small['seconds']:.1f}", f"{small['peak']:.0f}"],
        ["10 parts, 1 worker", f"{large['seconds']:.1f}", f"{large['peak']:.0f}"],
        ["10 parts, 2 workers", f"{shared['seconds']:.1f}", ""],
        ["10 parts over 1", *(f"{large[key] / small[key]:.2f}x" for key in ("seconds", "peak"))],
        ["1 worker over 2", f"{large['seconds'] / shared['seconds']:.2f}x", ""],
    ]
    print_table(["Files to shards", "Seconds", "Peak MB"], rows)
    print("\nOutput of one and two workers:", "same" if large["output"] == shared["output"] else "DIFFERENT")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(*map(int, sys.argv[1:]))))
    else:
        main()
