"""`wordbreed status`."""

import json
import sys
from typing import Annotated, Any

import typer

from .options import Run


def status(
    folder: Run,
    skipped: Annotated[
        bool, typer.Option("--skipped", help="List the input files that were not read.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a run's state, its corpus report and its rounds."""
    from ..run_folder.status import skipped_files, summary
    from ..run_folder.status import status as read_status

    result: Any = skipped_files(folder) if skipped else read_status(folder)
    if as_json:
        print(json.dumps(result, indent=1, ensure_ascii=False))
    elif skipped:
        sys.stdout.writelines(f"{each['reason']}\t{each['name']}\n" for each in result)
    else:
        print(summary(result))
