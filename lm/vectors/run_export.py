"""The export that ends every run: `vectors.txt` for other tools, a safetensors file for us, and the card.

The safetensors file has its checksum in its name and the card names it, so whoever follows a card gets one
whole export. `vectors.txt` keeps its name, so an earlier card stops listing it before it is replaced.
"""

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


def write_run_export(
    store: Store, corpus: Corpus, table: Table, provenance: Record, folder: str = "export"
) -> Record:
    """Export a table with a row for each of `corpus.words`, unless that is done, and return the card."""
    card_name = f"{folder}/{CARD}"
    card = store.record(card_name)
    present = {name.removeprefix(f"{folder}/") for name in store.names(folder)}
    if not (card and _is_finished(card, provenance, present)):
        vectors = run_vectors(corpus, table, provenance)
        check_table("The trained table", vectors.words, vectors.table)
        if not vectors.pieces_model:
            vectors.fitted_composer()
        with store.create(f"{folder}/vectors", ".safetensors") as draft:
            write_native(draft.path, vectors)
            files = {"vectors": entry("", draft.path)}
        files["vectors"]["name"] = draft.name.removeprefix(f"{folder}/")
        with store.writing(f"{folder}/{TEXT}") as path, path.open("wb") as file:
            write_text(file, vectors.words, vectors.table, header=True)
            file.close()
            files["text"] = entry(TEXT, path)
            if card:
                store.replace(card_name, {**card, "files": {"vectors": card["files"]["vectors"]}})
        card = describe(vectors, "run", files)
        store.replace(card_name, card)
    earlier = {name for name in present if name.startswith("vectors-") and name.endswith(".safetensors")}
    store.delete(*(f"{folder}/{name}" for name in sorted(earlier - {card["files"]["vectors"]["name"]})))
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


def _is_finished(card: Record, provenance: Record, present: set[str]) -> bool:
    listed = {file["name"] for file in card["files"].values()}
    return card["provenance"]["fingerprint"] == provenance["fingerprint"] and TEXT in listed <= present
