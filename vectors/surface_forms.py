"""Tables keyed by words as they are written (`Paris`, `1999`), for tools that lack our normaliser.

Each key is followed by its other spellings, which repeat its vector. Loading folds them back into it.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from ..data.text.normaliser import SPECIALS
from .arrays import pack
from .spellings import spellings
from .table import SurfaceForms, Vectors


def with_surface_forms(vectors: Vectors) -> Vectors:
    words, rows = spellings(vectors)
    keys = dict(zip(words, rows.tolist(), strict=True))
    keys |= {vectors.words[row]: row for row in vectors.lookup.specials}
    words_in_order = sorted(keys, key=keys.__getitem__)
    table = vectors.table[[keys[word] for word in words_in_order]]
    return replace(vectors, words=words_in_order, table=table, pieces_model=None, forms=None)


def without_surface_forms(vectors: Vectors) -> Vectors:
    own = np.arange(len(vectors))
    found = (None if word in SPECIALS else vectors.row(word) for word in vectors.words)
    key_rows = np.array([row if key_row is None else key_row for row, key_row in enumerate(found)])
    is_form = (key_rows != own) & (vectors.table[key_rows] == vectors.table).all(axis=1)
    kept = own[~is_form]
    forms = SurfaceForms(pack(compress(vectors.words, is_form)), np.searchsorted(kept, key_rows[is_form]))
    return replace(
        vectors, words=list(compress(vectors.words, ~is_form)), table=vectors.table[kept], forms=forms
    )
