"""The card: a small JSON file that says what an export is, where it came from, and its files' checksums.

A folder's card is `card.json`; a single file's is the file's name plus `.card.json`.
"""

import hashlib
from pathlib import Path

from ...infra.records import Record
from ...infra.storage.store import Store
from ..layout import CARD_FORMAT, VERSION
from ..table import Vectors


def describe(vectors: Vectors, format: str, files: dict[str, Record]) -> Record:
    """`files` maps each file's role to its `entry`."""
    return {
        "version": VERSION,
        "format": format,
        "words": len(vectors),
        "dimensions": vectors.dimensions,
        "keys": "pieces" if vectors.pieces_model else "words",
        "normaliser": vectors.normaliser and vectors.normaliser.to_record(),
        "provenance": vectors.provenance,
        "files": files,
    }


def entry(name: str, path: Path) -> Record:
    """A card's line for the file at `path`, which will lie beside the card as `name`."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"name": name, "bytes": path.stat().st_size, "sha256": digest}


def matches(store: Store, file: Record, folder: str = "") -> bool:
    """Whether a file that a card lists is there, with the bytes that the card describes."""
    name = folder + file["name"]
    return store.is_file(name) and entry(file["name"], store.fetch(name)) == file


def read_card(store: Store, name: str) -> Record | None:
    """While an export is being replaced, the earlier card stands for as long as its files do."""
    card = store.record(name, CARD_FORMAT)
    if not card or not (earlier := card.pop("replaces", None)):
        return card
    return earlier if all(matches(store, file) for file in earlier["files"].values()) else card
