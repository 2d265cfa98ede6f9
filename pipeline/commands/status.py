"""`wordbreed status`."""

import json
from typing import Annotated

import typer

from .options import Run


def status(folder: Run, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show a run's state, its corpus report and its rounds."""
    from ..status import status as read_status
    from ..status import summary

    run = read_status(folder)
    print(json.dumps(run, indent=1, ensure_ascii=False) if as_json else summary(run))
