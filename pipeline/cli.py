"""The `wordbreed` command. Commands import their work when they run, so that start-up stays quick."""

import os
import sys

import typer

from ..infra.errors import WordbreedError
from ..infra.messages import say
from .commands.arabic import arabic
from .commands.dashboard import dashboard, sync
from .commands.evaluate import evaluate
from .commands.export import export
from .commands.job import breed, prepare, run, train
from .commands.neighbours import neighbours
from .commands.settings import settings
from .commands.start_up import collect_less_garbage
from .commands.status import status
from .commands.tag import plain_call, tag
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
    collect_less_garbage()
    try:
        if call := plain_call(sys.argv[1:]):
            tag(**call)
        else:
            app()
    except (BrokenPipeError, KeyboardInterrupt) as error:  # as Typer ends the other commands
        os._exit(1 if isinstance(error, BrokenPipeError) else 130)
    except (WordbreedError, OSError) as error:
        code = error.exit_code if isinstance(error, WordbreedError) else 1
        say(str(error), event="exit", level="error", exit_code=code)
        sys.exit(code)
