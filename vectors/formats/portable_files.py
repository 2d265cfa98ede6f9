"""Writing an export for another tool, which reads no card and checks no checksum.

So a folder's files are written aside, and the one without which its tool loads nothing is taken away first
and put back last. After a kill the tool finds the old export, the new one, or none, but never a mixture.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ...infra.storage.store import Store
from ..table import Vectors


def draft(moves: ExitStack, store: Store, names: Sequence[str]) -> list[Path]:
    """Paths to write aside at. The files move in, in this order, when `moves` closes."""
    return [moves.enter_context(store.writing(name)) for name in reversed(names)][::-1]


def write_portable(tool: str, vectors: Vectors, paths: list[Path], language: str | None = None) -> None:
    """`paths` are for the tool's `files`, in their order. Only spaCy needs the `language`."""
    from ..portable import fasttext, huggingface, spacy
    from ..spellings import as_words

    if tool == "spacy":
        spacy.write(as_words(vectors), paths, language)
    else:
        {"fasttext": fasttext, "huggingface": huggingface}[tool].write(as_words(vectors), paths)
