"""`wordbreed tagger train`."""

from typing import Annotated

import typer

from ...infra.errors import require
from .options import Config

Repeated = list[str] | None


def train(
    tasks: Annotated[
        list[str],
        typer.Option(
            "--task", metavar="NAME", help="pos, chunk, ner, srl, or your own. Repeat it for multi-task."
        ),
    ],
    files: Annotated[
        list[str], typer.Option("--train", metavar="FILE", help="Labelled sentences; one a task.")
    ],
    out: Annotated[str, typer.Option("--out", metavar="MODEL", help="The model's folder.")],
    dev: Annotated[
        Repeated, typer.Option(metavar="FILE", help="For early stopping; else split from train.")
    ] = None,
    column: Annotated[
        Repeated, typer.Option(metavar="N", help="The tags' column: from 1, upos or xpos.")
    ] = None,
    vectors: Annotated[
        str | None, typer.Option("--vectors", metavar="VECTORS", help="A run, an export or a vector file.")
    ] = None,
    gazetteer: Annotated[
        Repeated, typer.Option(metavar="[CLASS=]FILE", help="Rows of a class and a name. Repeatable.")
    ] = None,
    clusters: Annotated[str | None, typer.Option(metavar="FILE", help="Brown clusters.")] = None,
    cascade: Annotated[
        Repeated, typer.Option(metavar="MODEL", help="A tagger whose tags are features. Repeatable.")
    ] = None,
    preset: Annotated[str, typer.Option(metavar="NAME", help="`paper` is the 2011 networks.")] = "default",
    config: Config = None,
    settings: Annotated[
        Repeated,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A setting; `wordbreed settings --tagger` lists them."
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the model that is there.")] = False,
) -> None:
    """Train a tagger, and print its score on dev."""
    from ..api.taggers import train_tagger

    tasks = [task.lower() for task in tasks]
    require(len(set(tasks)) == len(tasks), "--task", tasks, "name each task once")

    def by_task(option: str, values: Repeated) -> dict[str, str]:
        require(
            not values or len(values) == len(tasks),
            option,
            values,
            "give one for each --task, or `-` for none",
        )
        return {task: value for task, value in zip(tasks, values or (), strict=False) if value != "-"}

    tagger = train_tagger(
        by_task("--train", files),
        out,
        settings or (),
        dev=by_task("--dev", dev),
        columns=by_task("--column", column),
        vectors=vectors,
        gazetteers=gazetteer or (),
        clusters=clusters,
        cascade=cascade or (),
        preset=preset,
        config=config,
        force=force,
    )
    for task, score in tagger.training["dev"].items():
        print(f"{task} on dev: {score:.2f}")
