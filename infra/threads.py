"""Sharing compiled loops, which release the GIL, among a fixed number of threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


def in_parts(threads: int, size: int, function: Callable[[int, int], object], least: int = 1 << 15) -> None:
    """Call `function(start, stop)` on parts of `range(size)`, none of them much under `least`."""
    parts = max(min(threads, size // least), 1)
    edges = list(pairwise(size * part // parts for part in range(parts + 1)))
    others = [_pool(threads).submit(function, *part) for part in edges[1:]]
    function(*edges[0])
    for other in others:
        other.result()


os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of its parent's threads
