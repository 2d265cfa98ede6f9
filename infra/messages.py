"""Messages and progress, on stderr: a live bar on a terminal, otherwise plain or JSON lines."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TextIO

SECONDS_BETWEEN_LINES = 15
USER_INFO = re.compile(r"(?<=://)[^\s]*@(?=[^\s@]*(?:\s|$))")
QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"]*=[^\s'\"]*")

_json_lines = False


def use_json_lines(wanted: bool) -> None:
    global _json_lines
    _json_lines = wanted


def redact(text: str) -> str:
    """`text` without the user names, passwords and signed queries of the URIs in it."""
    return QUERY.sub(r"\1", USER_INFO.sub("", text))


def say(message: str, *, event: str = "message", level: str = "info", **fields: object) -> None:
    """Tell the user something. `event` and `fields` are for readers of the JSON log."""
    line = redact(message)
    if _json_lines:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        line = json.dumps({"time": now, "level": level, "event": event, "message": line, **fields})
    elif level != "info":
        line = f"{level.capitalize()}: {line}"
    _print(line, sys.stderr)


def say_result(text: str) -> None:
    """Print a job's summary, on stdout."""
    _print(text, sys.stdout)


def _print(text: str, stream: TextIO) -> None:
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:  # whoever was reading has gone, which is no reason for a job to fail
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(title: str, done: float = 0.0) -> Iterator[Callable[[float], None]]:
    """Show how far a stage is and its time left. Call the result with the fraction done."""
    if _json_lines or not sys.stderr.isatty():
        yield _progress_lines(title, done)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        row = bar.add_task(escape(title), total=1.0, completed=done)  # type: ignore[arg-type]
        yield lambda fraction: bar.update(row, completed=fraction)


def _progress_lines(title: str, first: float) -> Callable[[float], None]:
    started = last_line = time.monotonic()

    def show(fraction: float) -> None:
        nonlocal last_line
        now = time.monotonic()
        if now - last_line >= SECONDS_BETWEEN_LINES and first < fraction < 1:
            last_line = now
            left = (now - started) * (1 - fraction) / (fraction - first)
            message = f"{title}: {fraction:.0%}, {duration(left)} left"
            say(message, event="progress", stage=title, fraction=round(fraction, 4), seconds_left=round(left))

    return show
