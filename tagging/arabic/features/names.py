"""Gazetteers for Arabic: spellings are folded, and a name is found behind the clitics of its first word."""

from collections.abc import Iterable

import numpy as np

from ...features.batch import Block
from ...features.codes import Codes, CodeTable, Indices, Strings
from ...features.gazetteer import Name, find_names, index_names
from ..spelling import ARABIC_LETTER, CLITIC_LETTERS, NORMALISER, fold, folds_of, keys_of, readings


def index_arabic_names(names: Iterable[Name]) -> CodeTable:
    """Words in other scripts are left out of an Arabic name, since some lists give its English beside it."""
    arabic = ((label, list(filter(ARABIC_LETTER.search, words)) or words) for label, words in names)
    return index_names(((label, list(map(fold, words))) for label, words in arabic), NORMALISER)


def keys_in(block: Block) -> list[str]:
    """`block.keys`, sooner. The network's encoder then finds them there."""
    return block.once(("keys", NORMALISER.settings), lambda: keys_of(block.words))


def folded(block: Block) -> list[str]:
    return block.once("folded", lambda: folds_of(keys_in(block)))


def first_known(table: CodeTable, block: Block) -> Codes:
    """For each distinct word, the code of the first of its readings that the table has, or else its own."""
    spellings, codes, owners = _readings(block)
    firsts = spellings.whole.copy()
    hidden = np.flatnonzero(table[codes])
    hidden = hidden[table[firsts[owners[hidden]]] == 0]
    words, places = np.unique(owners[hidden], return_index=True)
    firsts[words] = codes[hidden[places]]
    return firsts


def find_arabic_names(table: CodeTable, block: Block) -> tuple[Codes, Codes]:
    """As `find_names`. A word starts a name in the first of its readings that starts any."""
    return find_names(table, block, _readings(block)[0], first_known(table, block))


def _readings(block: Block) -> tuple[Strings, Codes, Indices]:
    """The folded words; and what is left of each behind possible clitics, with the place of its word."""

    def work() -> tuple[Strings, Codes, Indices]:
        words = folded(block)
        places = [place for place, word in enumerate(words) if word[0] in CLITIC_LETTERS]
        found = [(place, rest) for place in places for _, rest in readings(words[place])[1:]]
        owners = np.array([place for place, _ in found], np.int64)
        return Strings.of(words), Strings.of([rest for _, rest in found]).whole, owners

    return block.once("readings", work)
