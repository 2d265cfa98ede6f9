"""Holding out dev data. Neighbouring sentences share their named entities, so they stay together in runs."""

from collections.abc import Sequence

from .sentence import Sentence

Run = Sequence[Sentence]


def in_runs(sentences: Sequence[Sentence], count: int, longest: int) -> list[Run]:
    """Cut the sentences into about `count` runs, or into more if a run would exceed `longest`."""
    size = min(max(len(sentences) // count, 1), longest)
    return [sentences[start : start + size] for start in range(0, len(sentences), size)]


def split_dev(runs: Sequence[Run], share: float, shift: int = 0) -> tuple[list[Sentence], list[Sentence]]:
    """Return train and dev. Dev is `share` of the runs, evenly spaced, and at least one.

    It has the last run of each stretch, or that `shift` places earlier.
    """
    held = {at for at in range(len(runs)) if int((at + shift + 1) * share) > int((at + shift) * share)}
    train, dev = list[Sentence](), list[Sentence]()
    for at, run in enumerate(runs):
        (dev if at in (held or {len(runs) - 1}) else train).extend(run)
    return train, dev
