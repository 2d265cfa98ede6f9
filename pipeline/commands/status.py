"""`wordbreed status`."""

import json
import sys
from typing import Annotated, Any

import typer

from .options import Json, Run
from .publish import versions


def status(
    folder: Run,
    skipped: Annotated[
        bool, typer.Option("--skipped", help="List the input files that were not read.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show a run's state, its corpus report and its rounds; or a publish folder's versions."""
    from ...infra.storage.opening import open_store
    from ...vectors.layout import LATEST
    from ..run_folder.manifest import MANIFEST
    from ..run_folder.status import skipped_files, summary
    from ..run_folder.status import status as read_status

    if not (store := open_store(folder)).exists(MANIFEST) and store.exists(LATEST):
        versions(folder, as_json=as_json)
        return
    result: Any = skipped_files(folder) if skipped else read_status(folder)
    if as_json:
        print(json.dumps(result, indent=1, ensure_ascii=False))
    elif skipped:
        sys.stdout.writelines(f"{each['reason']}\t{each['name']}\n" for each in result)
    else:
        print(summary(result))
