"""Gazetteers and lexicons for Arabic. Spellings are folded, and a name is found behind its clitics."""

import os
import re
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from ....data.tables import read_table
from ....infra.errors import InputError
from ....infra.storage.user_files import Location
from ...features.arabic_spelling import ARABIC_LETTER, CLITIC_LETTERS, NORMALISER, fold, fold_key, readings
from ...features.batch import SentenceBatch
from ...features.codes import Codes, CodeTable, Indices, Strings
from ...features.gazetteer import Name, find_names, index_names


def index_arabic_names(names: Iterable[Name]) -> CodeTable:
    """Index a gazetteer. An Arabic name loses its words in other scripts, which are often its English."""
    arabic = ((label, list(filter(ARABIC_LETTER.search, words)) or words) for label, words in names)
    return index_names(((label, list(map(fold, words))) for label, words in arabic), NORMALISER)


def folded(batch: SentenceBatch) -> list[str]:
    return batch.once("folded", lambda: list(map(fold_key, batch.keys(NORMALISER))))


def first_known(table: CodeTable, batch: SentenceBatch) -> Codes:
    """Code each distinct word by the first of its readings that the table has, or else as it stands."""
    spellings, codes, owners = _readings(batch)
    firsts = spellings.whole.copy()
    hidden = np.flatnonzero(table[codes])
    hidden = hidden[table[firsts[owners[hidden]]] == 0]
    words, places = np.unique(owners[hidden], return_index=True)
    firsts[words] = codes[hidden[places]]
    return firsts


def find_arabic_names(table: CodeTable, batch: SentenceBatch) -> tuple[Codes, Codes]:
    """Match names as `find_names` does. A word starts one in the first of its readings that starts any."""
    return find_names(table, batch, _readings(batch)[0], first_known(table, batch))


def _readings(batch: SentenceBatch) -> tuple[Strings, Codes, Indices]:
    """The folded words; and what is left of each behind possible clitics, with the place of its word."""

    def work() -> tuple[Strings, Codes, Indices]:
        words = folded(batch)
        places = [place for place, word in enumerate(words) if word[0] in CLITIC_LETTERS]
        found = [(place, rest) for place in places for _, rest in readings(words[place])[1:]]
        owners = np.array([place for place, _ in found], np.int64)
        return Strings.of(words), Strings.of([rest for _, rest in found]).whole, owners

    return batch.once("readings", work)


def read_lexicon(path: Location) -> dict[str, str]:
    """Read rows of Arabic words and their English gloss. A word's first row counts."""
    glosses: dict[str, str] = {}
    table = read_table(path, 2)
    table.skip_title(lambda row: ARABIC_LETTER.search("".join(row.cells)))
    counted = table.ends_in_counts()
    for row in table.rows:
        given = row.cells[:-1] if counted else row.cells
        if table.delimited:  # the Arabic columns, wherever they are, and the first other one
            arabic = list(filter(ARABIC_LETTER.search, given))
            given = (
                arabic + [cell for cell in given if cell not in arabic and any(map(str.isalpha, cell))][:1]
            )
        cells = re.findall(r"[^\s,;\"]+", " ".join(given))
        words = list(takewhile(ARABIC_LETTER.search, cells))
        if 0 < len(words) < len(cells):
            for word in words:
                glosses.setdefault(word, " ".join(cells[len(words) :]))
        elif row is not table.rows[0]:  # the first may be a header in Arabic
            raise table.error(row, "write an Arabic word and then its English gloss.")
    if not glosses:
        raise InputError(
            f"{os.fspath(path)} has no glosses. Write an Arabic word and its English on each row."
        )
    return glosses
