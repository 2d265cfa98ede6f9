"""The paper's features, in the groups that selection works with. The classifiers and the network share them.

A group is a few columns. A column has a value for each token: the features that it gives, between spaces.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...features.batch import SentenceBatch, distinct
from ...features.codes import CodeTable, Indices, Strings
from ..projection.lists import CONTEXTS, Lists, contexts
from ..segments import HEADS, LABELS, NOTHING
from ..settings import NEED_ANALYSIS, WORD
from .names import find_arabic_names, first_known, folded, index_arabic_names

HERE, AROUND, BESIDE = (0,), (-1, 0, 1), (-1, 1)
NGRAM_SIZES = (1, 2, 3)


class Column(NamedTuple):
    name: str
    values: list[str]
    places: Indices
    """Each token's place among `values`."""
    offsets: tuple[int, ...] = HERE
    """The tokens, relative to this one, whose values a classifier sees."""


@dataclass
class Features:
    gazetteers: list[CodeTable] = field(default_factory=list)
    lists: Lists = field(default_factory=Lists)
    lexicon: dict[str, bool] = field(default_factory=dict)
    """By folded word, whether its English gloss is capitalised."""
    analysed: bool = False
    """Whether sentences come with the columns of `segments.COLUMNS`."""

    def available(self, groups: Iterable[str]) -> list[str]:
        """Keep those of `groups` that there are resources for."""
        projected = self.lists.shares
        has = {
            **dict.fromkeys(NEED_ANALYSIS, self.analysed),
            "gazetteers": self.gazetteers,
            "capitals": self.analysed or self.lexicon or "capitals" in projected,
            "projected_names": "names" in projected,
            "projected_contexts": projected.keys() & set(CONTEXTS),
            "projected_syntax": self.analysed and projected.keys() & {"heads", "labels"},
        }
        return [group for group in groups if has.get(group, True)]

    def columns(self, group: str, batch: SentenceBatch) -> list[Column]:
        """Compute the columns of one group of features."""
        given = {
            "pos": (["stem_pos"], AROUND),
            "chunk": (["base_chunk"], AROUND),
            "heads": (HEADS, HERE),
            "first_label": (LABELS[:1], HERE),
            "higher_labels": (LABELS[1:], HERE),
        }
        if group in given:
            return [Column(name, *batch.column(name), given[group][1]) for name in given[group][0]]
        return list(getattr(self, f"_{group}")(batch))

    def _word(self, batch: SentenceBatch) -> Iterator[Column]:
        yield Column(WORD, folded(batch), batch.word_of_token)
        if self.analysed:
            yield from (Column(name, *batch.column(name)) for name in ("stem", "clitics"))

    def _context(self, batch: SentenceBatch) -> Iterator[Column]:
        return (each._replace(name=f"next_{each.name}", offsets=BESIDE) for each in self._word(batch))

    def _ngrams(self, batch: SentenceBatch) -> Iterator[Column]:
        stems, places = batch.column("stem") if self.analysed else (folded(batch), batch.word_of_token)
        yield Column("ngrams", list(map(_ngrams, stems)), places)

    def _morphology(self, batch: SentenceBatch) -> Iterator[Column]:
        bundles, places = batch.column("morphology")
        yield Column("morphology", [bundle.replace("|", " ") for bundle in bundles], places, AROUND)

    def _gazetteers(self, batch: SentenceBatch) -> Iterator[Column]:
        for number, table in enumerate(self.gazetteers):
            yield from _matches(f"gazetteer{number}", table, batch)

    def _projected_names(self, batch: SentenceBatch) -> Iterator[Column]:
        return _matches("projected", self._projected_table, batch)

    def _capitals(self, batch: SentenceBatch) -> Iterator[Column]:
        if self.analysed:
            glosses, places = batch.column("gloss")
            cases = ["none" if gloss == NOTHING else str(gloss[0].isupper()) for gloss in glosses]
            yield Column("gloss_case", cases, places, AROUND)
        for name, (values, table) in self._cases.items():
            yield Column(
                name, values, table[first_known(table, batch)].astype(np.int64)[batch.word_of_token], AROUND
            )

    def _projected_contexts(self, batch: SentenceBatch) -> Iterator[Column]:
        grades, words = self.lists.grades, np.array(folded(batch), object)[batch.word_of_token].tolist()
        values = {kind: [""] * len(words) for kind in CONTEXTS}
        for first, length in zip(batch.starts.tolist(), batch.lengths.tolist(), strict=True):
            for kind, entry, start, stop in contexts(words[first : first + length]):
                if found := grades[kind].get(entry):  # longer contexts come later, and win
                    values[kind][first + start : first + stop] = [found] * (stop - start)
        return (Column(kind, *distinct(values[kind])) for kind in CONTEXTS)

    def _projected_syntax(self, batch: SentenceBatch) -> Iterator[Column]:
        for kind, column in (("heads", HEADS[0]), ("labels", LABELS[0])):
            entries, places = batch.column(column)
            yield Column(
                f"projected_{kind}", [self.lists.grades[kind].get(each, "") for each in entries], places
            )

    @cached_property
    def _cases(self) -> dict[str, tuple[list[str], CodeTable]]:
        """For each source: its values, the first being for other words, and each word's place in them."""
        cases = {}
        for name, words in (("lexicon_case", self.lexicon), ("aligned_case", self.lists.grades["capitals"])):
            values, places = distinct(["none", *map(str, words.values())])
            if words:
                cases[name] = values, CodeTable.of(Strings.of(list(words)).whole, places[1:])
        return cases

    @cached_property
    def _projected_table(self) -> CodeTable:
        names = self.lists.shares["names"]
        return index_arabic_names((label, name.split()) for label in sorted(names) for name in names[label])


def _ngrams(stem: str) -> str:
    edges = (f"<{stem[:size]} {stem[-size:]}>" for size in NGRAM_SIZES)
    inner = (stem[at : at + size] for size in NGRAM_SIZES for at in range(1, min(len(stem), 20) - size))
    return " ".join([*edges, *inner])


def _matches(name: str, table: CodeTable, batch: SentenceBatch) -> Iterator[Column]:
    alone, within = find_arabic_names(table, batch)
    for suffix, codes, kinds in (("alone", alone, 1), ("within", within, 4)):
        found, places = np.unique(codes, return_inverse=True)
        values = [_classes(*divmod(code, kinds)) for code in found.tolist()]
        yield Column(f"{name}_{suffix}", values, places, AROUND)


def _classes(bits: int, place: int) -> str:
    return " ".join(f"{bit}:{place}" for bit in range(bits.bit_length()) if bits >> bit & 1)
