"""Carrying English names across word alignments to the Arabic side, and dropping the doubtful ones."""

from collections import Counter
from collections.abc import Mapping

from ...schemes import spans_of
from ...sentence import Span
from ..spelling import ARABIC_LETTER
from .parallel import Links, Pair

KEPT = "kept"


def project_names(pair: Pair, classes: Mapping[str, str], outcomes: Counter[str]) -> list[Span]:
    """The Arabic names. `classes` renames English classes, or with "" drops them; `outcomes` counts fates."""
    carried = []
    for name in spans_of(pair.english.tags["ner"]):
        label = classes.get(name.label, name.label)
        found = _carry(name, pair.links or [], pair.arabic.words) if label else "class left out"
        if isinstance(found, str):
            outcomes[found] += 1
        else:
            carried.append(Span(*found, label))
    claims = Counter(place for span in carried for place in range(span.start, span.stop))
    kept = [span for span in carried if all(claims[place] == 1 for place in range(span.start, span.stop))]
    outcomes[KEPT] += len(kept)
    outcomes["overlaps another"] += len(carried) - len(kept)
    return sorted(kept)


def _carry(name: Span, links: Links, words: list[str]) -> tuple[int, int] | str:
    """Where the name lies in the Arabic, or why that is in doubt."""
    own = [(source, target) for source, target in links if name.start <= source < name.stop]
    targets = {target for _, target in own if any(map(str.isalnum, words[target]))}
    if not targets:
        return "unaligned"
    start, stop, length = min(targets), max(targets) + 1, name.stop - name.start
    gaps = set(range(start, stop)) - targets
    if len(gaps) > 1 or any(target in gaps for _, target in links):
        return "scattered"
    if 2 * len({source for source, _ in own}) < length:
        return "mostly unaligned"
    if stop - start > 2 * length + 1:
        return "too long"
    if not any(map(ARABIC_LETTER.search, words[start:stop])):
        return "not in Arabic letters"
    return start, stop
