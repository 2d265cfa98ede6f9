"""Messages and progress, on stderr: a live bar on a terminal, otherwise plain or JSON lines."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TextIO

from . import activity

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


def text_table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines, with each column aligned on the right."""
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return ["".join(map(str.rjust, row, widths)) for row in rows]


@contextmanager
def progress(title: str, done: float = 0.0) -> Iterator[Callable[[float], None]]:
    """Show how far a stage is and its time left. Call the result with the fraction done."""
    started = time.monotonic()
    with _progress_lines(title) if _json_lines or not sys.stderr.isatty() else _progress_bar(title) as show:

        def advance(fraction: float) -> None:
            seconds = time.monotonic() - started
            left = seconds * max(1 - fraction, 0) / (fraction - done) if fraction > done else None
            activity.current.advance(title, fraction, left)
            show(fraction, left)

        advance(done)
        yield advance


@contextmanager
def _progress_bar(title: str) -> Iterator[Callable[[float, float | None], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        row = bar.add_task(escape(title), total=1.0)
        yield lambda fraction, _: bar.update(row, completed=fraction)


@contextmanager
def _progress_lines(title: str) -> Iterator[Callable[[float, float | None], None]]:
    last_line = time.monotonic()

    def show(fraction: float, left: float | None) -> None:
        nonlocal last_line
        if left and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            message = f"{title}: {fraction:.0%}, {duration(left)} left"
            say(message, event="progress", stage=title, fraction=round(fraction, 4), seconds_left=round(left))

    yield show


def say_waiting(message: str) -> None:
    """Warn of what holds the work up. The views show it too, until the work moves on."""
    activity.current.waiting = redact(message)
    say(message, event="waiting", level="warning")
