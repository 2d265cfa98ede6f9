"""Features that put words in classes: Brown clusters, and a corpus's letter case."""

from dataclasses import dataclass

import numpy as np

from ...data.text.normaliser import Normaliser
from ...infra.errors import InputError
from ...infra.storage.user_files import Location, parent_and_name, text_lines
from ...vectors.arrays import unpack
from ...vectors.table import Vectors
from .batch import distinct
from .codes import CodeTable, Strings

PATH_LENGTHS = (4, 6, 10, 20)


@dataclass(frozen=True)
class WordClasses:
    words: list[str]
    """Commonest first: of those with one key, the first counts."""
    classes: dict[str, np.ndarray]
    """For each feature, a number from 0 for each word."""

    def tables(self, normaliser: Normaliser) -> dict[str, CodeTable]:
        codes = Strings.of(normaliser.keys(self.words)).whole
        return {name: CodeTable.of(codes, numbers + 1) for name, numbers in self.classes.items()}


def read_brown_clusters(path: Location) -> WordClasses:
    """Read rows of a bit string, a word and perhaps a count. Prefixes of the bits are coarser classes."""
    store, name = parent_and_name(path)
    rows = []
    for place, (number, line) in enumerate(text_lines(store, name)):
        cells = line.split()
        if len(cells) in (2, 3) and not cells[0].strip("01") and all(map(str.isdecimal, cells[2:])):
            rows.append((int(cells[2]) if cells[2:] else 0, cells[0], cells[1]))
        elif place:  # the first may be a title
            raise InputError(
                f"{store.locate(name)}, line {number}: write a bit string, a word and its count."
            )
    if not rows:
        raise InputError(
            f"{store.locate(name)} has no clusters. Write rows of a bit string, a word and its count."
        )
    rows.sort(key=lambda row: -row[0])
    classes = {
        f"cluster{length}": distinct(bits[:length] for _, bits, _ in rows)[1] for length in PATH_LENGTHS
    }
    return WordClasses([word for _, _, word in rows], classes)


def corpus_casing(vectors: Vectors) -> WordClasses | None:
    """Class each word by how much commoner it is with a capital, judged by its spellings' ranks."""
    if vectors.forms is None:
        return None
    forms = unpack(vectors.forms.packed)
    ranks = np.full((3, len(vectors)), np.inf)
    cases = [0 if form.islower() else 2 if form.isupper() and len(form) > 1 else 1 for form in forms]
    np.minimum.at(ranks, (np.array(cases, np.int64), vectors.forms.rows), np.log2(np.arange(len(forms)) + 50))
    lower, capital = np.minimum(ranks[0], 100), np.minimum(ranks[1:].min(axis=0), 100)
    lean = np.digitize(lower - capital, [-50, -4, -2.5, -1.5, -0.75, 0, 0.75, 1.5, 3, 50])
    return WordClasses(vectors.words, {"casing": lean * 2 + (ranks[2] < ranks[1])})
