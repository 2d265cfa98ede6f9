"""Waiting out a service that fails or throttles: S3, a download's server, a webhook.

A request is tried again, with growing pauses, until the service has been away for longer than the process's
patience. The time counts from the first failure in any thread, so a job that gives up does not then wait as
long again for each write that tidies up.
"""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from . import stopping
from .errors import Unavailable
from .messages import duration, say, say_waiting

T = TypeVar("T")
BRIEF_SECONDS = 5.0  # the patience of a command that someone is waiting for, and of a job told to stop
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 10.0
SECONDS_REMEMBERED = 120  # an older failure belongs to another outage
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)  # of HTTP


class PassingFault(Exception):
    """A request failed in a way that time may mend. The server may have said how long to wait."""

    def __init__(self, cause: object, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


@dataclass
class _Outage:
    since: float
    last: float
    announced: bool = False


_patience = BRIEF_SECONDS
_outages: dict[str, _Outage] = {}


@contextmanager
def patience(seconds: float) -> Iterator[None]:
    """Within this block, every thread waits out an outage of up to this long."""
    global _patience
    earlier, _patience = _patience, seconds
    _outages.clear()
    try:
        yield
    finally:
        _patience = earlier


def outlast(service: str, request: Callable[[], T]) -> T:
    """Make a request until it no longer raises `PassingFault`, or raise `Unavailable`."""
    started, pause = time.monotonic(), FIRST_PAUSE
    while True:
        try:
            result = request()
        except PassingFault as fault:
            _wait(service, fault, started, max(random.uniform(pause / 2, pause), fault.retry_after))
            pause = min(2 * pause, LONGEST_PAUSE)
        else:
            if (ended := _outages.pop(service, None)) and ended.announced:
                say(f"{service} answers again.", event="recovered")
            return result


def _wait(service: str, fault: PassingFault, started: float, pause: float) -> None:
    now, outage = time.monotonic(), _outages.get(service)
    if outage is None or now - outage.last > SECONDS_REMEMBERED:
        outage = _outages[service] = _Outage(now, now)
    outage.last, since = now, min(started, outage.since)
    if now + pause - outage.since > BRIEF_SECONDS < _patience and not outage.announced:
        outage.announced = True
        say_waiting(f"{service} is failing ({fault}). Waiting up to {duration(_patience)} for it.")
    until = max(min(now + pause, since + _patience), now + fault.retry_after)
    while True:
        allowed = min(_patience, BRIEF_SECONDS) if stopping.requested() else _patience
        if now + fault.retry_after - since >= allowed:
            raise Unavailable(
                f"{service} is still failing after {duration(time.monotonic() - since)} ({fault}). Nothing "
                "is lost: run the same command again later."
            ) from None
        if (left := until - time.monotonic()) <= 0:
            return
        time.sleep(min(left, 1.0))
