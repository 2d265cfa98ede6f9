"""Holding out dev data. Neighbouring sentences share their named entities, so they stay together in runs."""

from collections.abc import Iterable, Sequence

from .sentence import Sentence

Run = Sequence[Sentence]


def in_runs(sentences: Sequence[Sentence], count: int, longest: int) -> list[Run]:
    """Cut the sentences into about `count` runs, or into more if a run would exceed `longest`."""
    size = min(max(len(sentences) // count, 1), longest)
    return [sentences[start : start + size] for start in range(0, len(sentences), size)]


def split_dev(runs: Sequence[Run], held_out: Iterable[int]) -> tuple[list[Sentence], list[Sentence]]:
    """Join the runs into train and dev. Dev has those at the places `held_out`, or else the last."""
    held = set(held_out) or {len(runs) - 1}
    train, dev = list[Sentence](), list[Sentence]()
    for place, run in enumerate(runs):
        (dev if place in held else train).extend(run)
    return train, dev
