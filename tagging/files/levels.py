"""A parse tree as the levels of Collobert et al. (2011), each a tag for every word.

At level 0, a run of words that hang from the same phrase is a span with that phrase's label. Each next
level first trims the tree's leaves, so that their words hang from the phrase above. The root's words are `O`.
"""

from itertools import groupby

from ..schemes import iobes
from ..sentence import Span

LEVELS = [f"level{level}" for level in range(5)]
WRAPPERS = ("TOP", "ROOT", "S1")


def levels_of(phrases: list[Span], length: int) -> dict[str, list[str]]:
    """Tag each word at each level. `phrases` has children before their parents."""
    phrases = [phrase for phrase in phrases if phrase.label not in WRAPPERS]
    heights, orphans = list[int](), list[int]()
    for index, phrase in enumerate(phrases):
        heights.append(0)
        while orphans and phrases[orphans[-1]].start >= phrase.start:
            heights[index] = max(heights[index], heights[orphans.pop()] + 1)
        orphans.append(index)
    if len(orphans) == 1 and phrases[-1].label.startswith("S"):
        heights[-1] = -1
    levels, owners = {}, [-1] * length
    for level in reversed(range(len(LEVELS))):
        for index in reversed(range(len(phrases))):
            if min(heights[index], len(LEVELS) - 1) == level:
                start, stop, _ = phrases[index]
                owners[start:stop] = [index] * (stop - start)
        spans, stop = [], 0
        for owner, run in groupby(owners):
            start, stop = stop, stop + len(list(run))
            if owner >= 0:
                spans.append(Span(start, stop, phrases[owner].label))
        levels[LEVELS[level]] = iobes(spans, length)
    return dict(sorted(levels.items()))
