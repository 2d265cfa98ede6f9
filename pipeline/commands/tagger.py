"""`wordbreed tagger` and its commands."""

import json
import sys
from typing import Annotated, Any

import typer

from ...infra.errors import require
from .arabic import Analysis, analysed
from .tagger_train import train

tagger = typer.Typer(help="Train and score taggers.", no_args_is_help=True, rich_markup_mode=None)
tagger.command()(train)
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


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


@tagger.command()
def gazetteer(model: Annotated[str, typer.Argument(metavar="MODEL", help="A tagger of names.")]) -> None:
    """Print the names that a model finds in the text on stdin, as rows for --gazetteer."""
    from ...tagging.files.lines import read_lines
    from ...tagging.mining import mine_names

    lines = (line for batch in read_lines(sys.stdin.buffer) for _, line in batch)
    sys.stdout.buffer.writelines(f"{label} {name}\n".encode() for label, name in mine_names(model, lines))


def _show(result: dict[str, Any], as_json: bool) -> None:
    from ...tagging.scoring.reports import report

    print(json.dumps(result, ensure_ascii=False) if as_json else report(result))
