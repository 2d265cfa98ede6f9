"""`wordbreed neighbours`."""

import json
from typing import Annotated

import typer

from ...infra.messages import say


def neighbours(
    source: Annotated[str, typer.Argument(metavar="VECTORS", help="A run, an export or any vector file.")],
    words: Annotated[list[str], typer.Argument(metavar="WORD...")],
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Neighbours for each word.")] = 10,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also draw a map of the words: .png, .svg or .pdf.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the words closest to each WORD, with their cosines."""
    from ...vectors.formats.loading import load

    vectors = load(source)
    found = dict(zip(words, vectors.neighbours_of_each(words, count), strict=True))
    for word in found:
        if word not in vectors:
            say(f"{word!r} is not in the dictionary, so its vector is composed from its spelling.")
    if as_json:
        records = {
            word: [{"word": w, "cosine": cosine} for w, cosine in near] for word, near in found.items()
        }
        print(json.dumps(records, ensure_ascii=False))
    else:
        for word, near in found.items():
            print(word, *(f"  {cosine:6.3f}  {other}" for other, cosine in near), sep="\n")
    if plot:
        from ...vectors.evaluation.word_map import draw_map

        draw_map(vectors, found, plot)
        say(f"Drew the map in {plot}.")
