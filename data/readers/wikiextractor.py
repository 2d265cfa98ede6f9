"""The other engine: wikiextractor, which expands templates from the dump's own definitions.

It is under the AGPL, so it is only ever run as a program. It reads its input twice, so it gets a copy of
the pages, which have been checked and counted on their way there.
"""

import gzip
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...infra.errors import WordbreedError
from .base import PULSE, Document, Tally

PAGES_PER_PULSE = 10_000
SECONDS_PER_PULSE = 5
OPTIONS = ["--json", "--quiet", "--processes", "1", "--html-safe", "", "--output", "-"]


def expand_templates(
    header: bytes, pages: Iterable[tuple[bytes, str | None]], tally: Tally
) -> Iterator[Document]:
    """`pages` has each page's XML, and its id if it is an article."""
    with tempfile.TemporaryDirectory(prefix="wordbreed-") as name:
        folder, articles = Path(name), set()
        with gzip.open(folder / "dump.xml.gz", "wb", compresslevel=1) as copy:
            copy.write(header)
            for count, (page, article) in enumerate(pages):
                copy.write(page + b"\n")
                articles.update([] if article is None else [article])
                if count % PAGES_PER_PULSE == 0:
                    yield PULSE
            copy.write(b"</mediawiki>\n")
        yield from _run(folder)
        missing = set(articles)
        with (folder / "out").open("rb") as out:
            for record in map(json.loads, out):
                if record["id"] in articles:
                    missing.discard(record["id"])
                    yield Document(record["text"], record["title"], record["id"])
        tally.dropped["left out by wikiextractor"] += len(missing)


def _run(folder: Path) -> Iterator[Document]:
    command = [sys.executable, "-X", "utf8", "-m", "wikiextractor.WikiExtractor", *OPTIONS, "dump.xml.gz"]
    with (folder / "out").open("wb") as out, (folder / "log").open("wb") as log:
        program = subprocess.Popen(command, stdout=out, stderr=log, cwd=folder, process_group=0)
    try:
        while program.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                program.wait(SECONDS_PER_PULSE)
            yield PULSE
    finally:
        if program.poll() is None:
            os.killpg(program.pid, signal.SIGKILL)  # with the processes that it started
            program.wait()
    if program.returncode:
        cause = (folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
        raise WordbreedError(f'wikiextractor failed ({cause}). Try extract.engine = "fast".')
