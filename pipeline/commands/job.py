"""`wordbreed run`, `prepare`, `train` and `breed`: one job, with different stages."""

from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from ...infra.messages import say_result
from . import options as o


def _show(result: dict[str, Any]) -> None:
    from ..run_folder.status import summary

    say_result("\n".join(result["estimate"]) if "estimate" in result else summary(result))


def run(
    inputs: o.Inputs,
    out: o.Out,
    settings: o.Set = None,
    config: o.Config = None,
    preset: o.Preset = None,
    origin: o.Origin = None,
    cold: o.Cold = False,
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
    from .. import job

    _show(
        job.run(
            inputs,
            out,
            settings or (),
            origin=origin,
            cold=cold,
            ray=ray,
            publish=publish,
            period=period,
            day=day,
            config=config,
            preset=preset,
            time_limit=time_limit,
            dry_run=dry_run,
            force=force,
        )
    )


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
    from .. import job

    _show(
        job.prepare(
            inputs,
            out,
            settings or (),
            until,
            origin=origin,
            ray=ray,
            config=config,
            preset=preset,
            time_limit=time_limit,
            dry_run=dry_run,
            force=force,
        )
    )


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
    """Train a single model on a prepared run, without Ray, and export it."""
    from .. import job

    _show(
        job.train(
            folder,
            settings or (),
            publish=publish,
            config=config,
            preset=preset,
            time_limit=time_limit,
            dry_run=dry_run,
            force=force,
        )
    )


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
    from .. import job

    _show(
        job.breed(
            folder,
            settings or (),
            ray=ray,
            publish=publish,
            config=config,
            preset=preset,
            time_limit=time_limit,
            dry_run=dry_run,
            force=force,
        )
    )
