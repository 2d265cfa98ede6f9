"""Projection: English named entities are carried across word alignments, and leave feature lists behind."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ....infra.errors import require
from ....infra.messages import say
from ...features.arabic_spelling import ARABIC_LETTER
from ...inference.tagger import Tagger, annotate_in_batches
from ...schemes import spans_of
from ...sentence import Span
from ..segments import is_analysed
from .alignment import align
from .lists import Lists, collect
from .parallel import Links, SentencePair


def project(
    corpus: Sequence[SentencePair], classes: Mapping[str, str], tagger: Tagger | None, analyser: Tagger | None
) -> Lists:
    """Tag the English, align the words, carry the entities across, and collect their lists."""
    pairs = [pair for pair in corpus if pair.english.words and pair.arabic.words]
    if tagger:
        list(annotate_in_batches([tagger], (pair.english for pair in pairs)))
    found = {tag[2:] for pair in pairs for tag in pair.english.tags["ner"] if tag != "O"}
    unknown = sorted(set(classes) - found)
    require(not unknown, "--map", unknown, f"the English classes are {', '.join(sorted(found)) or 'none'}")
    if unaligned := [pair for pair in pairs if pair.links is None]:
        say(f"Aligning {len(unaligned):,} pairs.")
        align(unaligned)
    outcomes: Counter[str] = Counter()
    spans = [project_entities(pair, classes, outcomes) for pair in pairs]
    named = (pair.arabic for pair, own in zip(pairs, spans, strict=True) if own)
    if analyser and (bare := [each for each in named if not is_analysed(each)]):
        analyser.annotate(bare)
    shares = collect(pairs, spans)
    report = {
        "pairs": len(pairs),
        "pairs_with_an_empty_side": len(corpus) - len(pairs),
        "arabic_words": sum(len(pair.arabic.words) for pair in pairs),
        "names": dict(outcomes.most_common()),
        "entries": {kind: sum(map(len, entries.values())) for kind, entries in shares.items()},
    }
    return Lists(shares, report)


def project_entities(pair: SentencePair, classes: Mapping[str, str], outcomes: Counter[str]) -> list[Span]:
    """Carry a pair's entities across. `classes` renames or, with "", drops; `outcomes` counts fates."""
    carried = []
    for entity in spans_of(pair.english.tags["ner"]):
        label = classes.get(entity.label, entity.label)
        found = _carry(entity, pair.links or [], pair.arabic.words) if label else "class left out"
        if isinstance(found, str):
            outcomes[found] += 1
        else:
            carried.append(Span(*found, label))
    claims = Counter(place for span in carried for place in range(span.start, span.stop))
    kept = [span for span in carried if all(claims[place] == 1 for place in range(span.start, span.stop))]
    outcomes["kept"] += len(kept)
    outcomes["overlaps another"] += len(carried) - len(kept)
    return sorted(kept)


def _carry(entity: Span, links: Links, words: list[str]) -> tuple[int, int] | str:
    """Where the entity lies in the Arabic, or why that is in doubt."""
    own = [(source, target) for source, target in links if entity.start <= source < entity.stop]
    targets = {target for _, target in own if any(map(str.isalnum, words[target]))}
    if not targets:
        return "unaligned"
    start, stop, length = min(targets), max(targets) + 1, entity.stop - entity.start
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
