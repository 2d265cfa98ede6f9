"""From a dependency tree to what the paper took from a phrase tree: ancestors and base phrase chunks."""

from collections.abc import Sequence

from ..segments import DEPTH, Ancestor, Segment

PHRASES = {
    **dict.fromkeys(("NOUN", "PROPN", "X", "PRON", "NUM", "DET"), "NP"),
    **dict.fromkeys(("VERB", "AUX"), "VP"),
    "ADP": "PP",
    "ADJ": "ADJP",
    "ADV": "ADVP",
    "SCONJ": "SBAR",
}
TIGHT = (
    *("amod", "nmod", "det", "nummod", "aux", "auxpass", "neg"),
    *("flat", "name", "compound", "foreign", "fixed", "mwe", "goeswith"),
)
"""Relations that keep a word in its head's chunk, if nothing else stands between them."""


def add_syntax(segments: Sequence[Segment]) -> None:
    """Fill in `ancestors` and `chunk` from `head` and `relation`."""
    for segment in segments:
        above = segment.head
        while above is not None and above >= 0 and len(segment.ancestors) < DEPTH:
            parent = segments[above]
            segment.ancestors.append(Ancestor(f"{parent.pos}:{parent.relation}", parent.form))
            above = parent.head
    owners = _chunk_heads(segments)
    for place, (segment, owner) in enumerate(zip(segments, owners, strict=True)):
        if phrase := PHRASES.get(segments[owner].pos):
            segment.chunk = f"{'I' if place and owners[place - 1] == owner else 'B'}-{phrase}"


def _chunk_heads(segments: Sequence[Segment]) -> list[int]:
    """For each segment, the one that heads its chunk."""
    chunks: list[tuple[int, int]] = []  # where each starts, and its head
    for place in range(len(segments)):
        start = owner = place
        while chunks and _tight_head(segments[chunks[-1][1]]) == place:
            start, _ = chunks.pop()
        if chunks and chunks[-1][0] <= _tight_head(segments[place]) < start:
            start, owner = chunks.pop()
        chunks.append((start, owner))
    stops = [start for start, _ in chunks[1:]] + [len(segments)]
    return [owner for (start, owner), stop in zip(chunks, stops, strict=False) for _ in range(start, stop)]


def _tight_head(segment: Segment) -> int:
    tight = segment.relation.partition(":")[0] in TIGHT
    return segment.head if tight and segment.head is not None else -1
