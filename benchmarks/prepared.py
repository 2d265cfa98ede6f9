"""Prepared corpora for the training benchmarks, made once and kept in the cache."""

import ast
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import wordbreed
from benchmarks.common import CACHE
from benchmarks.data import need
from wordbreed.data.corpus.prepared import Corpus
from wordbreed.data.corpus.stage import token_lines
from wordbreed.infra.records import fingerprint
from wordbreed.infra.storage.opening import open_store
from wordbreed.pipeline.run_folder.manifest import Manifest


@cache
def prepared(corpus: str = "enwiki", parts: int | None = None) -> Path:
    """A run folder with a corpus, or with the first `parts` of its files."""
    folder = CACHE / f"{corpus}-{parts or 'whole'}"
    inputs = sorted(need(corpus).iterdir())[:parts] if parts else need(corpus)
    wordbreed.prepare(inputs, folder, {"workers": 1, "tracking.enabled": False}, force=True)
    return folder


def tokens_of(folder: Path, most: int | None = None) -> Path:
    """What `wordbreed text --tokens` prints: the training text's keys, in the dictionary or not."""
    corpus, count = corpus_of(folder), 0
    if not (path := CACHE / f"tokens-{corpus.fingerprint}-{most or 'all'}.txt").exists():
        with path.with_suffix(".part").open("wb") as file:
            for lines in token_lines(corpus.store, corpus.record):
                file.write(lines)
                count += bytes(lines).count(b" ")
                if most and count >= most:
                    break
        path.with_suffix(".part").replace(path)
    return path


def corpus_of(folder: Path) -> Corpus:
    store = open_store(folder)
    return Corpus(store, Manifest.read(store).stage(store, "corpus"))


@contextmanager
def scratch_copy(folder: Path) -> Iterator[Path]:
    """A copy to train in. A run's files never change in place, so links will do."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        copy = Path(scratch, "run")
        shutil.copytree(folder, copy, copy_function=lambda old, new: Path(new).hardlink_to(old))
        (copy / ".lock").unlink(missing_ok=True)
        yield copy


def training_version(folders: Sequence[str] = ("lm", "breeding")) -> str:
    """Cached rows of our own training are measured again when its code changes."""
    root = Path(wordbreed.__file__).parent
    files = [path for folder in folders for path in sorted((root / folder).rglob("*.py"))]
    return fingerprint([ast.dump(ast.parse(path.read_text())) for path in files])
