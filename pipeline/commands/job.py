"""`wordbreed run`, `prepare`, `train` and `breed`: one job, with different stages."""

from datetime import datetime
from typing import Annotated, Literal

import typer

from . import options as o
from .start_up import load_arrow_without_pandas


def _start(command: str, settings: list[str] | None, log_format: o.LogFormat, **options: object) -> None:
    """Call the function of that name, whose parameters are the command's. The log has been chosen by now."""
    from .. import job
    from ..status import summary

    load_arrow_without_pandas()
    result = getattr(job, command)(settings=settings or (), **options)
    print("\n".join(result["estimate"]) if "estimate" in result else summary(result))


def run(
    inputs: o.Inputs,
    out: o.Out,
    settings: o.Set = None,
    config: o.Config = None,
    preset: o.Preset = None,
    origin: o.Origin = None,
    ray: o.Ray = None,
    publish: o.Publish = None,
    period: Annotated[
        str | None,
        typer.Option(metavar="month|week|day", help="Work in a subfolder of --out for each period."),
    ] = None,
    day: Annotated[
        datetime | None,
        typer.Option("--date", formats=["%Y-%m-%d"], help="The period's date, if not today (UTC)."),
    ] = None,
    time_limit: o.TimeLimit = None,
    dry_run: o.DryRun = False,
    force: o.Force = False,
    log_format: o.Log = o.LogFormat.text,
) -> None:
    """Turn text into bred word vectors. The same command resumes."""
    _start("run", **locals())


def prepare(
    inputs: o.Inputs,
    out: o.Out,
    settings: o.Set = None,
    config: o.Config = None,
    preset: o.Preset = None,
    until: Annotated[Literal["documents", "corpus"], typer.Option(help="The last stage to run.")] = "corpus",
    origin: o.Origin = None,
    ray: o.Ray = None,
    time_limit: o.TimeLimit = None,
    dry_run: o.DryRun = False,
    force: o.Force = False,
    log_format: o.Log = o.LogFormat.text,
) -> None:
    """Turn text into documents, a dictionary and token shards."""
    _start("prepare", **locals())


def train(
    folder: o.Run,
    settings: o.Set = None,
    config: o.Config = None,
    preset: o.Preset = None,
    publish: o.Publish = None,
    time_limit: o.TimeLimit = None,
    dry_run: o.DryRun = False,
    force: o.Force = False,
    log_format: o.Log = o.LogFormat.text,
) -> None:
    """Train one lineage on a prepared run, without Ray, and export it."""
    _start("train", **locals())


def breed(
    folder: o.Run,
    settings: o.Set = None,
    config: o.Config = None,
    preset: o.Preset = None,
    ray: o.Ray = None,
    publish: o.Publish = None,
    time_limit: o.TimeLimit = None,
    dry_run: o.DryRun = False,
    force: o.Force = False,
    log_format: o.Log = o.LogFormat.text,
) -> None:
    """Run the breeding rounds on a prepared run, and export the winner."""
    _start("breed", **locals())
