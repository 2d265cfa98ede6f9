"""The `wordbreed` command. Commands import their work when they run, so that start-up stays quick."""

import io
import os
import sys

import typer

from ..infra.errors import as_short_error
from ..infra.messages import say
from .commands.arabic import arabic
from .commands.dashboard import dashboard, sync
from .commands.evaluate import evaluate
from .commands.export import export
from .commands.job import breed, prepare, run, train
from .commands.neighbours import neighbours
from .commands.publish import publish, versions
from .commands.settings import settings
from .commands.status import status
from .commands.tag import tag
from .commands.tagger import tagger
from .commands.text import text

app = typer.Typer(
    help="Train word vectors with a ranking-loss window network, breeding its hyperparameters.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    run,
    prepare,
    train,
    breed,
    status,
    versions,
    publish,
    dashboard,
    sync,
    text,
    export,
    neighbours,
    evaluate,
    tag,
    settings,
):
    app.command()(command)
app.add_typer(tagger, name="tagger")
app.add_typer(arabic, name="arabic")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for words that the terminal's encoding lacks
    try:
        app()
    except (BrokenPipeError, KeyboardInterrupt) as error:  # as Typer ends the other commands
        os._exit(1 if isinstance(error, BrokenPipeError) else 130)
    except Exception as error:
        if not (failure := as_short_error(error)):
            raise
        say(str(failure), event="exit", level="error", exit_code=failure.exit_code)
        sys.exit(failure.exit_code)
