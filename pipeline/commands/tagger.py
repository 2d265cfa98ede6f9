"""`wordbreed tagger` and its commands."""

import json
from typing import Annotated, Any

import typer

from ...infra.errors import require
from .arabic import Analysis, Preset, Repeated, analysed
from .options import Config

tagger = typer.Typer(help="Train and score taggers.", no_args_is_help=True, rich_markup_mode=None)
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@tagger.command()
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
    preset: Preset = "default",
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


@tagger.command("eval")
def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A tagger's folder.")],
    file: Annotated[str, typer.Argument(metavar="FILE", help="Labelled sentences, a word a row.")],
    task: Annotated[str | None, typer.Option(metavar="NAME", help="Which, if the model has several.")] = None,
    column: Annotated[
        str | None, typer.Option(metavar="N", help="The tags' column: a number from 1, upos or xpos.")
    ] = None,
    analysis: Analysis = None,
    as_json: Json = False,
) -> None:
    """Tag a labelled file's words, and score the result."""
    from ...tagging.evaluation import evaluate_tagger

    _show(evaluate_tagger(analysed(model, analysis), file, task, column), as_json)


@tagger.command()
def score(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE | GOLD FOUND]",
            help="Rows that end in the gold and the found tag, or two files of roles. Default: stdin.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Score any system's output, as conlleval does or, with two files of roles, as srl-eval does."""
    from ...tagging.scoring.score_files import score_file, score_role_files

    files = files or ["-"]
    require(len(files) <= 2, "FILE", files, "give one file, or two files of roles")
    _show(score_file(files[0]) if len(files) == 1 else score_role_files(*files), as_json)


def _show(result: dict[str, Any], as_json: bool) -> None:
    from ...tagging.scoring.reports import report

    print(json.dumps(result, ensure_ascii=False) if as_json else report(result))
