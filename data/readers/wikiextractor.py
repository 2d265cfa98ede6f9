"""The other engine: wikiextractor, which expands templates from the dump's own definitions.

It is under the AGPL, so it is only ever run as a program. It reads its input twice, so it gets a copy of
the pages, which have been checked and counted on their way there.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...infra.errors import WordbreedError
from .base import Document, Tally

OPTIONS = ["--json", "--quiet", "--processes", "1", "--html-safe", "", "--output", "-"]


def expand_templates(
    header: bytes, pages: Iterable[tuple[bytes, str | None]], tally: Tally
) -> Iterator[Document]:
    """`pages` has each page's XML, and its id if it is an article."""
    with tempfile.TemporaryDirectory(prefix="wordbreed-") as folder:
        copy, log, articles = Path(folder, "dump.xml.gz"), Path(folder, "log"), set()
        with gzip.open(copy, "wb", compresslevel=1) as file:
            file.write(header)
            for page, article in pages:
                file.write(page + b"\n")
                articles.update([] if article is None else [article])
            file.write(b"</mediawiki>\n")
        command = [sys.executable, "-X", "utf8", "-m", "wikiextractor.WikiExtractor", *OPTIONS, str(copy)]
        missing = set(articles)
        with (
            log.open("wb") as errors,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as program,
        ):
            for record in map(json.loads, program.stdout or ()):
                if record["id"] in articles:
                    missing.discard(record["id"])
                    yield Document(record["text"], record["title"], record["id"])
        if program.returncode:
            cause = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise WordbreedError(f'wikiextractor failed ({cause}). Try extract.engine = "fast".')
        tally.dropped["left out by wikiextractor"] += len(missing)
