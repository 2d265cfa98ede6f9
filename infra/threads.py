"""Sharing compiled loops, which release the GIL, among a fixed number of threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

LEAST = 1 << 15


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


def parts_of(threads: int, size: int, least: int) -> list[tuple[int, int]]:
    """Divide `range(size)` between threads, into parts of which none is much under `least`."""
    parts = max(min(threads, size // least), 1)
    return list(pairwise(size * part // parts for part in range(parts + 1)))


def in_parts(threads: int, size: int, function: Callable[[int, int], object], least: int = LEAST) -> None:
    """Call `function(start, stop)` on each thread's part of `range(size)`."""
    edges = parts_of(threads, size, least)
    others = [_pool(threads).submit(function, *part) for part in edges[1:]]
    function(*edges[0])
    for other in others:
        other.result()


os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of its parent's threads
