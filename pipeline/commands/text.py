"""`wordbreed text`."""

import sys
from typing import Annotated

import typer

from .options import Run


def text(
    folder: Run,
    tokens: Annotated[
        bool, typer.Option("--tokens", help="The training text's keys, a sentence a line.")
    ] = False,
) -> None:
    """Print a run's documents, with an empty line after each."""
    from ...data.corpus.stage import token_lines
    from ...data.documents.stage import document_texts
    from ...infra.storage.opening import open_store
    from ..run_folder.manifest import Manifest

    store = open_store(folder)
    stage = Manifest.read(store).stage(store, "corpus" if tokens else "documents")
    chunks = (
        token_lines(store, stage)
        if tokens
        else (f"{each}\n\n".encode() for each in document_texts(store, stage))
    )
    sys.stdout.buffer.writelines(chunks)
    sys.stdout.buffer.flush()
