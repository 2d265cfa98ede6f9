"""Prepared corpora for the training benchmarks, made once and kept in the cache."""

import ast
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import wordbreed
from benchmarks.common import CACHE, DATA
from wordbreed.data.corpus.prepared import Corpus
from wordbreed.infra.records import fingerprint
from wordbreed.infra.storage.opening import open_store
from wordbreed.pipeline.run_folder.manifest import Manifest


def prepared(parts: int = 10) -> Path:
    """A run folder with the first `parts` of the English Wikipedia sample."""
    folder = CACHE / f"enwiki-{parts}"
    wordbreed.prepare(sorted((DATA / "enwiki").iterdir())[:parts], folder, {"workers": 1}, force=True)
    return folder


def corpus_of(folder: Path) -> Corpus:
    store = open_store(folder)
    return Corpus(store, Manifest.read(store).stage(store, "corpus"))


@contextmanager
def scratch_copy(folder: Path) -> Iterator[Path]:
    """A copy to train in. A run's files never change in place, so links will do."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        copy = Path(scratch, "run")
        shutil.copytree(folder, copy, copy_function=lambda old, new: Path(new).hardlink_to(old))
        (copy / ".lock").unlink()
        yield copy


@cache
def training_version() -> str:
    """Cached rows of our own training are measured again when its code changes."""
    root = Path(wordbreed.__file__).parent
    files = [path for folder in ("lm", "breeding") for path in sorted((root / folder).rglob("*.py"))]
    return fingerprint([ast.dump(ast.parse(path.read_text())) for path in files])
