"""`wordbreed versions` and `wordbreed publish`."""

import json
from typing import Annotated, Any

import typer

from ...infra.messages import say_result, text_table
from . import options as o

Folder = Annotated[str, typer.Argument(metavar="URI", help="A publish folder: a path or an s3:// URI.")]
NUMBERS = {"tokens": ",", "words": ",", "loss": ".4f"}


def versions(
    folder: Folder,
    pin: Annotated[str | None, typer.Option(metavar="VERSION", help="Never prune this version.")] = None,
    unpin: Annotated[str | None, typer.Option(metavar="VERSION", help="Let it be pruned again.")] = None,
    as_json: o.Json = False,
) -> None:
    """List the published versions, with their dates, scores and the gate's verdicts."""
    from .. import catalogue

    for version, pinned in ((unpin, False), (pin, True)):
        if version:
            catalogue.pin(folder, version, pinned)
    listing = catalogue.versions(folder)
    print(json.dumps(listing, indent=1, ensure_ascii=False) if as_json else _listed(listing))


def publish(
    source: Annotated[
        str, typer.Argument(metavar="RUN|VERSION", help="A finished run, or a version that URI holds.")
    ],
    folder: Folder,
    settings: o.Set = None,
    force: Annotated[bool, typer.Option("--force", help="Publish a run that the gate refuses.")] = False,
    log_format: o.Log = o.LogFormat.text,
) -> None:
    """Publish a run, or roll back to an earlier version."""
    from .. import job

    say_result(_listed([job.publish(source, folder, settings or (), force=force)]))


def _listed(listing: list[dict[str, Any]]) -> str:
    from ..catalogue import STATES
    from ..run_folder.progress import clock_time
    from ..run_folder.status import describe_verdict

    rows = [["version", "run", "published", *NUMBERS, "probe", "gate", "state"]]
    details = []
    for each in listing:
        passed = "passed" if all(verdict["passed"] for verdict in each["gate"]) else "forced"
        rows.append(
            [
                each["id"],
                each["run"].rpartition("/")[2] or "-",
                clock_time(each["published"]) if each["published"] else "-",
                *("-" if each["damaged"] else format(each[key], style) for key, style in NUMBERS.items()),
                f"{each['probe']['score']:.2f}" if each["probe"] else "-",
                passed if each["gate"] else "-",
                ", ".join(name for name in STATES if each[name]) or "-",
            ]
        )
        if each["gate"]:
            details += ["", f"The gate on {each['id']}:", *(f"  {describe_verdict(v)}" for v in each["gate"])]
    return "\n".join([*text_table(rows), *details])
