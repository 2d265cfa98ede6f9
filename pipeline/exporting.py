"""The export that ends every run: `vectors.txt` for other tools, a safetensors file for us, and the card.

The safetensors file has its checksum in its name and the card names it, so whoever follows a card gets one
whole export. `vectors.txt` keeps its name, so an earlier card stops listing it before it is replaced.
"""

from contextlib import suppress

import numpy as np

from ..data.corpus.prepared import PADDING, UNKNOWN, Corpus
from ..data.corpus.privacy import LEAST_DOCUMENTS
from ..infra.errors import InputError
from ..infra.records import Record
from ..infra.storage.store import Store
from ..lm.model.state import NgramRows
from ..vectors.arrays import Table, pack
from ..vectors.checks import check_table
from ..vectors.formats.cards import describe, entry, matches
from ..vectors.formats.native_format import write_native
from ..vectors.formats.text_format import write_text
from ..vectors.layout import CARD, CARD_FORMAT, EXPORT, TEXT
from ..vectors.ngrams import Ngrams
from ..vectors.table import SurfaceForms, Vectors


def whole_export(store: Store, folder: str = EXPORT) -> Record | None:
    """The card of the export in `folder`, if every file is as the card describes it."""
    card = _card(store, folder)
    whole = (
        card
        and "text" in card["files"]
        and all(matches(store, f, f"{folder}/") for f in card["files"].values())
    )
    return card if whole else None


def is_exported(store: Store, fingerprint: str, *, to_publish: bool = False) -> bool:
    """Whether that training's export is whole, with nothing left of an earlier one.

    The first releases exported every spelling of the text, so theirs is written again before it is published.
    """
    card = whole_export(store)
    if not card or card["provenance"]["fingerprint"] != fingerprint:
        return False
    return not _replaced(store, card) and ("spellings_in_documents" in card or not to_publish)


def write_run_export(
    store: Store, corpus: Corpus, table: Table, provenance: Record, ngrams: NgramRows | None = None
) -> Record:
    """Export a table with a row for each of `corpus.words`, and return the card."""
    vectors = run_vectors(corpus, table, provenance)
    check_table("The trained table", vectors.words, vectors.table)
    if not vectors.pieces_model:
        vectors.composer = as_composer(ngrams)
        vectors.fitted_composer()
    with store.create(f"{EXPORT}/vectors", ".safetensors") as draft:
        write_native(draft.path, vectors)
        files = {"vectors": entry("", draft.path)}
    files["vectors"]["name"] = draft.name.removeprefix(f"{EXPORT}/")
    with store.writing(f"{EXPORT}/{TEXT}") as path, path.open("wb") as file:
        write_text(file, vectors.words, vectors.table, header=True)
        file.close()
        files["text"] = entry(TEXT, path)
        if earlier := _card(store, EXPORT):
            store.replace(f"{EXPORT}/{CARD}", {**earlier, "files": {"vectors": earlier["files"]["vectors"]}})
    card = describe(vectors, "run", files) | {"spellings_in_documents": LEAST_DOCUMENTS}
    store.replace(f"{EXPORT}/{CARD}", card)
    store.delete(*_replaced(store, card))
    return card


def as_composer(ngrams: NgramRows | None) -> Ngrams | None:
    return ngrams and Ngrams(ngrams.keys, ngrams.lengths, ngrams.rows)


def run_vectors(corpus: Corpus, table: Table, provenance: Record) -> Vectors:
    """The dictionary's order, except that UNKNOWN and PADDING go last."""
    order = np.array([*range(UNKNOWN + 1, len(corpus.words)), UNKNOWN, PADDING])
    forms, rows = [], []
    for form, row, _ in corpus.surface_forms():
        forms.append(form)
        rows.append(row)
    return Vectors(
        [corpus.words[row] for row in order.tolist()],
        table[order],
        corpus.normaliser,
        corpus.pieces_model,
        forms=SurfaceForms(pack(forms), np.argsort(order)[rows]),
        provenance=provenance,
    )


def _card(store: Store, folder: str) -> Record | None:
    with suppress(InputError):  # the export is then written again
        return store.record(f"{folder}/{CARD}", CARD_FORMAT)
    return None


def _replaced(store: Store, card: Record) -> list[str]:
    """The files of earlier exports."""
    current = {f"{EXPORT}/{name}" for name in (CARD, *(file["name"] for file in card["files"].values()))}
    return [name for name in store.written(EXPORT) if name not in current]
