"""SIGTERM and the time limit.

Every write is safe against a kill, so a stop is normally just an exception. While units that can save
their state are running, it is only noted, and they end by themselves.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from .errors import Stopped

_reason: str | None = None
_deferred = False


def requested() -> bool:
    return _reason is not None


def raise_if_requested() -> None:
    if _reason:
        raise Stopped(f"Stopped by {_reason}. The work so far is saved: run the same command to go on.")


def _handle(number: int, frame: FrameType | None) -> None:
    global _reason
    repeated = requested()
    _reason = "the time limit" if number == signal.SIGALRM else signal.Signals(number).name
    if not _deferred or (repeated and number == signal.SIGINT):
        raise_if_requested()


@contextmanager
def on_signals(time_limit: float | None = None) -> Iterator[None]:
    """Turn SIGTERM, Ctrl-C and the end of `time_limit` seconds into `Stopped`."""
    global _reason
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [signal.SIGTERM, signal.SIGINT, *([signal.SIGALRM] if time_limit else [])]
    earlier = {number: signal.signal(number, _handle) for number in numbers}
    if time_limit:
        signal.setitimer(signal.ITIMER_REAL, time_limit)
    try:
        yield
    finally:
        if time_limit:
            signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in earlier.items():
            signal.signal(number, handler)
        _reason = None


@contextmanager
def deferred() -> Iterator[None]:
    """Within this block a stop is only noted; the block polls `requested`."""
    global _deferred
    earlier, _deferred = _deferred, True
    try:
        yield
    finally:
        _deferred = earlier


@contextmanager
def keeping_handlers() -> Iterator[None]:
    """Undo a library's taking over of SIGTERM within this block."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
