"""Taking a stream of sentences a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def in_batches(items: Iterable[T], size_of: Callable[[T], int], size: float) -> Iterator[list[T]]:
    """Yield a batch as soon as its items' sizes add up to `size`, and at last whatever is left."""
    waiting, total = [], 0
    for item in items:
        waiting.append(item)
        if (total := total + size_of(item)) >= size:
            yield waiting
            waiting, total = [], 0
    if waiting:
        yield waiting
