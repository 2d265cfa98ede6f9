"""`wordbreed tag`."""

import sys
from typing import Annotated, Literal

import typer

from .arabic import Analysis, analysed

Form = Literal["text", "tokens", "columns"]
Output = Literal["columns", "conllu", "jsonl"]
Scheme = Literal["iobes", "iob", "brackets"]


def tag(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="Taggers' folders.")],
    form: Annotated[
        Form,
        typer.Option("--input", help="Raw text; a tokenised sentence a line; or a word a row."),
    ] = "text",
    output: Annotated[
        Output,
        typer.Option("--format", help="SENNA's columns; CoNLL-U; or JSON Lines, with offsets."),
    ] = "columns",
    scheme: Annotated[Scheme, typer.Option(help="How spans are written.")] = "iobes",
    predicates: Annotated[
        bool,
        typer.Option(
            "--predicates", help="The input gives them: as word numbers after a tab, or marked in a column."
        ),
    ] = False,
    analysis: Analysis = None,
) -> None:
    """Tag standard input with each MODEL, and write to standard output."""
    from ...tagging.pipe import tag_stream

    tag_stream(
        [analysed(model, analysis) for model in models],
        sys.stdin.buffer,
        sys.stdout.buffer,
        form=form,
        output=output,
        scheme=scheme,
        predicates=predicates,
    )
