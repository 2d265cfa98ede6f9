"""The export that ends every run: `vectors.txt` for other tools, a safetensors file for us, and the card.

The safetensors file has its checksum in its name and the card names it, so whoever follows a card gets one
whole export. `vectors.txt` keeps its name, so an earlier card stops listing it before it is replaced.
"""

import fnmatch

import numpy as np

from ...data.corpus import PADDING, UNKNOWN, Corpus
from ...infra.records import Record
from ...infra.store import Store
from .arrays import Table, pack
from .cards import CARD, describe, entry
from .checks import check_table
from .native_format import write_native
from .table import SurfaceForms, Vectors
from .text_format import write_text

TEXT = "vectors.txt"
EXPORT = "export"


def is_exported(store: Store, fingerprint: str) -> bool:
    """Whether that training's export is whole, with nothing left of an earlier one."""
    card = store.record(f"{EXPORT}/{CARD}")
    if not card or card["provenance"]["fingerprint"] != fingerprint:
        return False
    listed = {f"{EXPORT}/{file['name']}" for file in card["files"].values()}
    return "text" in card["files"] and listed <= set(store.names(EXPORT)) and not _replaced(store, card)


def write_run_export(store: Store, corpus: Corpus, table: Table, provenance: Record) -> Record:
    """Export a table with a row for each of `corpus.words`, and return the card."""
    vectors = run_vectors(corpus, table, provenance)
    check_table("The trained table", vectors.words, vectors.table)
    if not vectors.pieces_model:
        vectors.fitted_composer()
    with store.create(f"{EXPORT}/vectors", ".safetensors") as draft:
        write_native(draft.path, vectors)
        files = {"vectors": entry("", draft.path)}
    files["vectors"]["name"] = draft.name.removeprefix(f"{EXPORT}/")
    with store.writing(f"{EXPORT}/{TEXT}") as path, path.open("wb") as file:
        write_text(file, vectors.words, vectors.table, header=True)
        file.close()
        files["text"] = entry(TEXT, path)
        if earlier := store.record(f"{EXPORT}/{CARD}"):
            store.replace(f"{EXPORT}/{CARD}", {**earlier, "files": {"vectors": earlier["files"]["vectors"]}})
    card = describe(vectors, "run", files)
    store.replace(f"{EXPORT}/{CARD}", card)
    store.delete(*_replaced(store, card))
    return card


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


def _replaced(store: Store, card: Record) -> list[str]:
    """The safetensors files of earlier exports."""
    ours = fnmatch.filter(store.names(EXPORT), f"{EXPORT}/vectors-*.safetensors")
    return [name for name in ours if name != f"{EXPORT}/{card['files']['vectors']['name']}"]
