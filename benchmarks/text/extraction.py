"""Dump to documents, against wikiextractor with templates off: speed, words kept and leftover markup.

    python -m benchmarks.text.extraction [--copies 12] [--workers 2]

The sample dump's pages are repeated, and deduplication is off. Each side's start-up is measured on a
small input and left out. With one worker the times are CPU seconds. The sides take three turns each, and
the best counts.
"""

import argparse
import bz2
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.common import DATA, print_table
from wordbreed.data.documents.read_plan import plan_documents
from wordbreed.data.documents.stage import document_texts, make_documents
from wordbreed.data.settings import ExtractSettings
from wordbreed.infra.running.ray_runner import open_runner
from wordbreed.infra.storage.opening import open_store

SAMPLE = DATA / "dumps" / "enwiki-merged-pages-articles-multistream.xml.bz2"
MARKUP = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|\{\||\|\}|\|\||''|</?[a-z]+(?: [^<>]*)?/?>|<!--|&#?\w+;|__[A-Z]+__"
    r"|^==|^[*#|!]|\[https?:|\b(?:thumb|\d+px)\||\b(?:File|Image|Category):\S"
)


def write_dumps(folder, copies):
    """The repeated dump as XML and as multistream bz2, and a dump of one page."""
    header, _, rest = bz2.decompress(SAMPLE.read_bytes()).partition(b"  <page>")
    pages = re.findall(rb"  <page>.*?</page>\n", b"  <page>" + rest, re.S)
    streams = b"".join(bz2.compress(b"".join(pages[i : i + 100])) for i in range(0, len(pages), 100))
    end = b"</mediawiki>\n"
    (folder / "small.xml").write_bytes(header + pages[1] + end)
    (folder / "once.xml").write_bytes(header + b"".join(pages) + end)
    (folder / "dump.xml").write_bytes(header + b"".join(pages) * copies + end)
    (folder / "dump.xml.bz2").write_bytes(bz2.compress(header) + streams * copies + bz2.compress(end))


def wikiextractor(dump, workers):
    options = ["--json", "--quiet", "--no-templates", "--html-safe", "", "--processes", str(workers)]
    with (dump.parent / "peer.jsonl").open("wb") as out:
        command = [sys.executable, "-m", "wikiextractor.WikiExtractor", *options, "--output", "-", dump]
        subprocess.run(command, stdout=out, stderr=subprocess.DEVNULL, check=True)


def wordbreed(dumps, runner):
    return make_documents(plan_documents(list(map(str, dumps)), ExtractSettings(deduplicate=False)), runner)


def seconds(workers, function, *args):
    clock = (lambda: sum(os.times()[:4])) if workers == 1 else time.perf_counter
    start = clock()
    function(*args)
    return clock() - start


def quality(folder, runner):
    wikiextractor(folder / "once.xml", 1)
    theirs = [json.loads(line)["text"] for line in (folder / "peer.jsonl").read_bytes().splitlines()]
    documents = wordbreed([folder / "once.xml"], runner)
    ours = list(document_texts(runner.store, documents))
    wanted = Counter(re.findall(r"\w+", "\n".join(theirs)))
    rows = []
    for name, texts in (("wikiextractor", theirs), ("Wordbreed", ours)):
        words = Counter(re.findall(r"\w+", "\n".join(texts)))
        paragraphs = [line for text in texts for line in text.split("\n") if line]
        marked = sum(bool(MARKUP.search(paragraph)) for paragraph in paragraphs)
        kept = f"{(words & wanted).total() / wanted.total():.2%}"
        rows.append([name, f"{words.total():,}", kept, f"{marked} of {len(paragraphs):,}"])
    print_table(["Cleaner", "Words", "wikiextractor's words kept", "Paragraphs with markup"], rows)


def main(copies, workers):
    with tempfile.TemporaryDirectory() as name, open_runner(open_store(f"{name}/run"), workers) as runner:
        folder = Path(name)
        write_dumps(folder, copies)
        megabytes = (folder / "dump.xml").stat().st_size / 1e6
        wordbreed([SAMPLE] * 2 * workers, runner)  # starts the workers, and loads the compiled code
        start_up = seconds(workers, wikiextractor, folder / "small.xml", workers)
        rows = []
        for dump in (folder / "dump.xml", folder / "dump.xml.bz2"):
            peer = ours = float("inf")
            for _ in range(3):
                peer = min(peer, seconds(workers, wikiextractor, dump, workers) - start_up)
                ours = min(ours, seconds(workers, wordbreed, [dump], runner))
                runner.store.delete(*runner.store.written("documents"))
            rows.append(
                [dump.name, f"{megabytes / peer:.1f}", f"{megabytes / ours:.1f}", f"{peer / ours:.1f}x"]
            )
        title = f"{megabytes:.0f} MB of XML, {workers} workers"
        print_table([title, "wikiextractor, MB/s", "Wordbreed, MB/s", "Ratio"], rows)
        print()
        quality(folder, runner)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=12)
    parser.add_argument("--workers", type=int, default=2)
    main(**vars(parser.parse_args()))
