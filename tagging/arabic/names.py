"""Gazetteers for Arabic: spellings are folded, and a name is found behind the clitics of its first word."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from ..block import Block
from ..codes import Codes, CodeTable, Indices, Strings
from ..gazetteer import Name, find_names, index_names
from .spelling import ARABIC_LETTER, NORMALISER, fold, readings


def index_arabic_names(names: Iterable[Name]) -> CodeTable:
    """Words in other scripts are left out of an Arabic name, since some lists give its English beside it."""
    arabic = ((label, list(filter(ARABIC_LETTER.search, words)) or words) for label, words in names)
    return index_names(((label, list(map(fold, words))) for label, words in arabic), NORMALISER)


def folded(block: Block) -> list[str]:
    return block.once("folded", lambda: list(map(fold, block.words)))


def find_arabic_names(table: CodeTable, block: Block) -> tuple[Codes, Codes]:
    """As `find_names`. A word starts a name in the first of its readings that starts any."""
    spellings, codes, owners = block.once("readings", lambda: _readings(block))
    known = np.flatnonzero(table[codes])
    words, places = np.unique(owners[known], return_index=True)
    firsts = spellings.whole.copy()
    firsts[words] = codes[known[places]]
    return find_names(table, block, spellings, firsts)


def _readings(block: Block) -> tuple[Strings, Codes, Indices]:
    found = list(map(readings, folded(block)))
    rests = Strings.of([rest for _, rest in chain.from_iterable(found)])
    return Strings.of(folded(block)), rests.whole, np.repeat(np.arange(len(found)), list(map(len, found)))
