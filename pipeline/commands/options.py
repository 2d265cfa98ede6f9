"""The options that the job's commands share."""

import re
from enum import StrEnum
from typing import Annotated

import typer

from ...infra.errors import SettingsError
from ...infra.messages import use_json_lines


class LogFormat(StrEnum):
    text = "text"
    json = "json"


def _seconds(text: str) -> float:
    found = re.fullmatch(r"(\d+\.?\d*) *([smhd]?)", text.strip().lower())
    if found is None:
        raise SettingsError(f"--time-limit {text} is not a duration. Write it as 90s, 45m, 12h or 2d.")
    return float(found[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[found[2]]


def _choose_log(chosen: LogFormat) -> LogFormat:
    use_json_lines(chosen == LogFormat.json)
    return chosen


Inputs = Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders, globs or URLs.")]
Run = Annotated[str, typer.Argument(metavar="RUN", help="A run folder: a path or an s3:// URI.")]
Out = Annotated[str, typer.Option("--out", metavar="RUN", help="The run folder: a path or an s3:// URI.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting; `wordbreed settings` lists them."),
]
Config = Annotated[str | None, typer.Option("--config", metavar="FILE", help="A TOML file of settings.")]
Preset = Annotated[str | None, typer.Option("--preset", metavar="NAME", help="`paper` is the 2011 recipe.")]
Force = Annotated[bool, typer.Option("--force", help="Replace work made from other input or settings.")]
Ray = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="A Ray cluster: HOST:PORT or auto.")
]
Origin = Annotated[
    str | None,
    typer.Option("--from", metavar="RUN", help="Continue a run, a publish folder, or one of its versions."),
]
Cold = Annotated[bool, typer.Option("--cold", help="Start from random weights, not the published ones.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Publish = Annotated[
    str | None,
    typer.Option("--publish", metavar="URI", help="Make the vectors URI's latest, if they pass the gate."),
]
TimeLimit = Annotated[
    float | None,
    typer.Option(
        "--time-limit", metavar="TIME", parser=_seconds, help="Save and stop after this long, as in 12h."
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Check inputs and resources, and estimate time and disk.")
]
Log = Annotated[
    LogFormat,
    typer.Option("--log-format", callback=_choose_log, is_eager=True, help="The form of stderr's lines."),
]
