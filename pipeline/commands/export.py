"""`wordbreed export`."""

from typing import Annotated

import typer

from ...infra.messages import say
from ...vectors.formats.kinds import Format


def export(
    source: Annotated[str, typer.Argument(metavar="VECTORS", help="A run, an export or any vector file.")],
    to: Annotated[
        str,
        typer.Option(metavar="PATH", help="The file to write; for senna, spacy and huggingface, the folder."),
    ],
    format: Annotated[
        Format | None, typer.Option(help="By default, what the suffix of --to suggests, or word2vec.")
    ] = None,
    std: Annotated[float | None, typer.Option(help="Scale the values to this standard deviation.")] = None,
    surface_forms: Annotated[
        bool,
        typer.Option(
            "--surface-forms", help="Add other spellings (Paris, PARIS, 1999, 0000) to a table of keys."
        ),
    ] = False,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="For spacy: its code, if not the corpus's language.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Set aside a file that is not an export.")] = False,
) -> None:
    """Write vectors in another format, with a card that says where they came from."""
    from ...vectors.formats import exporting

    card = exporting.export(
        source, to, format, std=std, surface_forms=surface_forms, language=language, force=force
    )
    say(f"Wrote {card['words']:,} vectors of {card['dimensions']} dimensions to {to} as {card['format']}.")
