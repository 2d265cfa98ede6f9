"""Exact nearest neighbours by cosine, for many queries at once.

The table is scored a block at a time, so that the scores stay in the cache. Only those that beat a query's
k-th best so far are kept, and after the first few blocks hardly any do.
"""

import numpy as np

from .arrays import Rows, Table, unit

QUERIES_AT_ONCE = 1024
SCORES_AT_ONCE = 1 << 18


def nearest(table: Table, inverse_norms: Table, queries: Table, count: int) -> tuple[Rows, Table]:
    """For each query, the `count` closest rows and their cosines, best first. Ties go to the earlier row."""
    count = min(count, len(table))
    rows, cosines = np.empty((len(queries), count), np.int64), np.empty((len(queries), count), np.float32)
    for start in range(0, len(queries), QUERIES_AT_ONCE):
        batch = slice(start, start + QUERIES_AT_ONCE)
        rows[batch], cosines[batch] = _search(table, inverse_norms, unit(queries[batch]), count)
    return rows, cosines


def _search(table: Table, inverse_norms: Table, queries: Table, count: int) -> tuple[Rows, Table]:
    width = len(queries)
    columns = np.ascontiguousarray(queries.T)
    height = min(SCORES_AT_ONCE // width, 4096)
    bar = np.full(width, -np.inf, np.float32)
    places: list[Rows] = []  # row * width + query
    scores: list[Table] = []
    start = waiting = 0
    while start < len(table):
        # The first blocks are short, since most of their scores pass the bar.
        stop = min(start + min(max(start, count), height), len(table))
        block = (table[start:stop] * inverse_norms[start:stop, None]) @ columns
        passed = np.flatnonzero(block > bar)
        places.append(passed + start * width)
        scores.append(block.ravel()[passed])
        start, waiting = stop, waiting + len(passed)
        if waiting >= count * width or start == len(table):
            best_places, best_scores = _best(np.concatenate(places), np.concatenate(scores), width, count)
            places, scores, waiting = [best_places.ravel()], [best_scores.ravel()], 0
            bar = best_scores[:, -1].copy()
    return best_places // width, best_scores


def _best(places: Rows, scores: Table, width: int, count: int) -> tuple[Rows, Table]:
    owners = places % width
    # Cosines span 2, so this one key sorts by query and then by falling score.
    order = np.argsort(owners * 4.0 - scores, kind="stable")
    kept = order[np.searchsorted(owners[order], np.arange(width))[:, None] + np.arange(count)]
    return places[kept], scores[kept]
