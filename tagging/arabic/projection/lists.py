"""The feature lists that projected named entities leave behind, and the file that holds them.

A list gives, for each class, entries with the share of their occurrences that went with an entity of it.
The projected sentences themselves are not kept, so they cannot become training data.
"""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from ....infra.errors import InputError
from ....infra.records import Record, RecordFormat, decode
from ....infra.storage.user_files import Location, parent_and_name, reading
from ...features.arabic_spelling import fold, stems_in
from ...sentence import Sentence, Span
from ..segments import HEADS, LABELS, NOTHING
from .parallel import SentencePair

FORMAT, VERSION = "wordbreed-arabic-lists", 1
RECORD = RecordFormat(VERSION, ("lists", "report"), InputError, "Give what `wordbreed arabic project` wrote.")
CONTEXTS = ("before", "after", "around")
LONGEST_CONTEXT = LONGEST_SURROUNDED = 3
CAPITAL = "capital"
LEAST_HITS, LEAST_SHARE, LEAST_NAME_SHARE = 2, 0.05, 0.2
GRADES = (0.15, 0.4, 0.7)
Shares = dict[str, dict[str, float]]
"""By class, then by entry."""


@dataclass
class Lists:
    shares: dict[str, Shares] = field(default_factory=dict)
    """By list: `names`, `capitals`, the three `CONTEXTS`, `heads` and `labels`."""
    report: Record = field(default_factory=dict)

    @cached_property
    def grades(self) -> dict[str, dict[str, str]]:
        """By list and entry, the features that it gives: each class, with the grade of its share."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for kind, classes in self.shares.items():
            for label, entries in classes.items():
                for entry, share in entries.items():
                    grade = sum(share >= least for least in GRADES)
                    found[kind][entry] = f"{found[kind].get(entry, '')} {label}:{grade}".lstrip()
        return found

    def to_bytes(self) -> bytes:
        record = {"format": FORMAT, "version": VERSION, "report": self.report, "lists": self.shares}
        return json.dumps(record, ensure_ascii=False, sort_keys=True, indent=0).encode()

    @classmethod
    def load(cls, path: Location) -> Self:
        with reading(*parent_and_name(path)) as file:
            record = decode(file.read(), os.fspath(path), RECORD)
        return cls(record["lists"], record["report"])


def contexts(words: Sequence[str]) -> Iterator[tuple[str, str, int, int]]:
    """Yield each context in folded `words`: its list, its entry, and the words that it marks as an entity."""
    count = len(words)
    for size in range(1, LONGEST_CONTEXT + 1):
        runs = [" ".join(words[start : start + size]) for start in range(count - size + 1)]
        for start, run in enumerate(runs):
            name = start + size
            if name < count:
                yield "before", run, name, name + 1
            if start:
                yield "after", run, start - 1, start
            for stop in range(name + 1, min(name + LONGEST_SURROUNDED + 1, len(runs))):
                yield "around", f"{run} … {runs[stop]}", name, stop


def collect(pairs: Sequence[SentencePair], entities: Sequence[list[Span]]) -> dict[str, Shares]:
    """Count the lists from aligned pairs and each one's projected entities."""
    stems = stems_in(word for pair in pairs for word in pair.arabic.words)
    hits: Counter[tuple[str, str, str]] = Counter()
    for pair, spans in zip(pairs, entities, strict=True):
        hits.update(_capitals(pair, stems))
        if spans:
            hits.update(each for each in _entries(pair.arabic, spans, stems) if each[2])
    hits = Counter(
        {each: n for each, n in hits.items() if n >= LEAST_HITS or each[0] in ("names", "capitals")}
    )
    seen = _occurrences(pairs, {each[:2] for each in hits}, stems)
    shares: dict[str, Shares] = {}
    for (kind, entry, label), count in hits.items():
        share = count / (seen[kind, entry] + 1)
        if share >= (LEAST_NAME_SHARE if kind == "names" else LEAST_SHARE):
            shares.setdefault(kind, {}).setdefault(label, {})[entry] = round(share, 3)
    return shares


def _capitals(pair: SentencePair, stems: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Words aligned to a capitalised one. A sentence's first word and a headline's show nothing."""
    english = pair.english.words
    if 2 * sum(word[0].isupper() for word in english) <= len(english):
        for target in {
            target for source, target in pair.links or () if source and english[source][0].isupper()
        }:
            yield "capitals", stems[fold(pair.arabic.words[target])], CAPITAL


def _entries(sentence: Sentence, spans: list[Span], stems: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each list, entry and class in a sentence. The class is empty away from entities."""
    words = list(map(fold, sentence.words))
    starts, stops = {span.start: span for span in spans}, {span.stop: span for span in spans}
    for kind, entry, start, stop in contexts(words):
        span = stops.get(stop) if kind == "after" else starts.get(start)
        yield kind, entry, span.label if span and (kind != "around" or span.stop == stop) else ""
    labels = {place: span.label for span in spans for place in range(span.start, span.stop)}
    for kind, column in (("heads", HEADS[0]), ("labels", LABELS[0])):
        for place, entry in enumerate(sentence.tags.get(column, ())):
            if entry != NOTHING:
                yield kind, entry, labels.get(place, "")
    for start, stop, label in spans:
        yield "names", " ".join([stems[words[start]], *words[start + 1 : stop]]), label


def _occurrences(
    pairs: Sequence[SentencePair], wanted: set[tuple[str, str]], stems: dict[str, str]
) -> Counter[tuple[str, str]]:
    longest: dict[str, int] = {}
    for words in (entry.split() for kind, entry in wanted if kind == "names"):
        longest[words[0]] = max(longest.get(words[0], 0), len(words))
    seen: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        words = list(map(fold, pair.arabic.words))
        found = [each[:2] for each in _entries(pair.arabic, [], stems)]
        for start, stem in enumerate(map(stems.__getitem__, words)):
            stops = range(start + 1, min(start + longest.get(stem, 0), len(words)) + 1)
            found += [
                ("capitals", stem),
                *(("names", " ".join([stem, *words[start + 1 : stop]])) for stop in stops),
            ]
        seen.update(filter(wanted.__contains__, found))
    return seen
