"""The card: a small JSON file that says what an export is, where it came from, and its files' checksums.

A folder's card is `card.json`; a single file's is the file's name plus `.card.json`.
"""

import hashlib
import json
from pathlib import Path

from ...infra.errors import InputError
from ...infra.records import Record, check_version
from ...infra.store import Store
from .files import is_file
from .table import Vectors

VERSION = 1
CARD = "card.json"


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


def read_record(store: Store, name: str, *fields: str) -> Record | None:
    """A versioned JSON file with these fields, or None if there is no such file."""
    data = store.read(name)
    if data is None:
        return None
    try:
        record: Record = json.loads(data)
        check_version(record, VERSION, store.locate(name), InputError)
        for field in fields:
            record[field]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{store.locate(name)} is damaged or not ours ({error!r}). Export it again."
        ) from error
    return record


def read_card(store: Store, name: str) -> Record | None:
    """While an export is being replaced, the earlier card stands for as long as its files do."""
    card = read_record(store, name, "format", "keys", "normaliser", "provenance", "files")
    if not card or not (earlier := card.pop("replaces", None)):
        return card
    files = earlier["files"].values()
    stands = all(is_file(store, f["name"]) and entry(f["name"], store.fetch(f["name"])) == f for f in files)
    return earlier if stands else card
