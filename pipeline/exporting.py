"""The export that ends every run: a safetensors file for us, files for other tools, and the card.

The safetensors file has its checksum in its name and the card names it, so whoever follows a card gets one
whole export. The others keep their names, so an earlier card stops listing them before they are replaced.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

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
from ..vectors.formats.portable_files import draft, write_portable
from ..vectors.formats.text_format import write_text
from ..vectors.layout import CARD, CARD_FORMAT, EXPORT, PORTABLE, TEXT, listed_files, portable_names
from ..vectors.ngrams import Ngrams
from ..vectors.table import SurfaceForms, Vectors


def whole_export(store: Store, folder: str = EXPORT) -> Record | None:
    """The card of the export in `folder`, if every file is as the card describes it."""
    card = _card(store, folder)
    whole = (
        card and "text" in card["files"] and all(matches(store, f, f"{folder}/") for f in listed_files(card))
    )
    return card if whole else None


def is_exported(store: Store, fingerprint: str, *, to_publish: bool = False) -> bool:
    """Whether that training's export is whole, with nothing left of an earlier one.

    The first releases exported every spelling of the text, and nothing for other tools, so theirs is written
    again before it is published.
    """
    card = whole_export(store)
    if not card or card["provenance"]["fingerprint"] != fingerprint:
        return False
    return not _replaced(store, card) and ("portable" in card or not to_publish)


def write_run_export(
    store: Store,
    corpus: Corpus,
    table: Table,
    provenance: Record,
    ngrams: NgramRows | None = None,
    threads: int = 1,
) -> Record:
    """Export a table with a row for each of `corpus.words`, and return the card."""
    vectors = run_vectors(corpus, table, provenance)
    check_table("The trained table", vectors.words, vectors.table)
    if not vectors.pieces_model:
        vectors.composer = as_composer(ngrams)
        vectors.fitted_composer()
    with ExitStack() as moves:
        [text] = draft(moves, store, [f"{EXPORT}/{TEXT}"])
        paths = {
            tool: draft(moves, store, [f"{EXPORT}/{name}" for name in portable_names(tool)])
            for tool in PORTABLE
        }
        with store.create(f"{EXPORT}/vectors", ".safetensors") as native, ThreadPoolExecutor(threads) as pool:
            portable = {tool: pool.submit(_write_for_tool, tool, vectors, paths[tool]) for tool in PORTABLE}
            files = pool.submit(_write_own, vectors, native.path, text).result()
            entries = {tool: each.result() for tool, each in portable.items()}
        files["vectors"]["name"] = native.name.removeprefix(f"{EXPORT}/")
        if earlier := _card(store, EXPORT):
            kept = {"files": {"vectors": earlier["files"]["vectors"]}, "portable": {}}
            store.replace(f"{EXPORT}/{CARD}", earlier | kept)
        close_folders(store, EXPORT)
    card = describe(vectors, "run", files) | {"portable": entries, "spellings_in_documents": LEAST_DOCUMENTS}
    store.replace(f"{EXPORT}/{CARD}", card)
    store.delete(*_replaced(store, card))
    return card


def _write_own(vectors: Vectors, native: Path, text: Path) -> dict[str, Record]:
    write_native(native, vectors)
    with text.open("wb") as file:
        write_text(file, vectors.words, vectors.table, header=True)
    return {"vectors": entry("", native), "text": entry(TEXT, text)}


def _write_for_tool(tool: str, vectors: Vectors, paths: list[Path]) -> list[Record]:
    write_portable(tool, vectors, paths)
    return list(map(entry, portable_names(tool), paths))


def close_folders(store: Store, export: str) -> None:
    """Take from each tool's folder the file without which it loads nothing, until the others are replaced."""
    for name in (f"{export}/{each.name}/{each.files[-1]}" for each in PORTABLE.values() if each.files):
        if store.exists(name):
            store.delete(name) if store.owns(name) else store.set_aside(name)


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
    current = {f"{EXPORT}/{name}" for name in (CARD, *(file["name"] for file in listed_files(card)))}
    return [name for name in store.written(EXPORT) if name not in current]
