"""`load`: from any path or s3:// URI to `Vectors`.

A folder leads to its card, directly or through `export/` or `latest.json`. A file is told by its first
bytes. A card beside it, if there is one, vouches for it and brings the normaliser.
"""

import os

from ...data.text.normaliser import Normaliser
from ...infra.errors import InputError
from ...infra.records import Record
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...infra.storage.user_files import Location, parent_and_name, reading, text_lines
from ..layout import CARD, EXPORT, LATEST, TEXT, read_latest
from ..portable import fasttext
from ..surface_forms import without_surface_forms
from ..table import Vectors
from .archives import unpacked
from .binary_format import is_binary, read_binary
from .cards import matches, read_card
from .native_format import is_native, read_native
from .text_format import read_text

SENNA_LAYOUTS = (("words.lst", "embeddings.txt"), ("hash/words.lst", "embeddings/embeddings.txt"))
HEAD_BYTES = 1 << 16


def load(path: Location) -> Vectors:
    """Load a run, a publish folder, an export, or anyone's word2vec, GloVe, fastText or SENNA files."""
    location = os.fspath(path)
    store, name = parent_and_name(location)
    if store.is_file(name):
        return _load_file(store, name)
    vectors = _load_folder(open_store(location))
    if vectors is None and name == "latest" and store.is_file(LATEST):
        vectors = _load_folder(store)
    if vectors is None:
        raise InputError(
            f"There are no vectors at {location}. Give a vector file, an export, or a run that has finished."
        )
    return vectors


def _load_folder(store: Store) -> Vectors | None:
    if latest := read_latest(store, to_load=True):
        store = open_store(store.locate(latest["folder"]))
    for place in (store, open_store(store.locate(EXPORT))):
        while card := read_card(place, CARD):
            try:
                return _load_export(place, card)
            except (InputError, FileNotFoundError):
                if read_card(place, CARD) == card:  # otherwise a new export took its place as we read
                    raise
    for words, numbers in SENNA_LAYOUTS:
        if store.is_file(words) and store.is_file(numbers):
            return _read_senna(store, words, numbers)
    return None


def _load_file(store: Store, name: str) -> Vectors:
    if name in (CARD, LATEST, *SENNA_LAYOUTS[0]) and (vectors := _load_folder_of(store, name)):
        return vectors
    if card := read_card(store, name if name.endswith(f".{CARD}") else f"{name}.{CARD}"):
        return _load_export(store, card)
    if (
        name == TEXT
        and (card := read_card(store, CARD))
        and card["format"] == "run"
        and "text" in card["files"]
    ):
        _require_match(store, card["files"]["text"])
        if store.is_file(card["files"]["vectors"]["name"]):  # it has the same table, and loads sooner
            return _load_export(store, card)
    if name.startswith("vectors-") and name.endswith(".safetensors") and (card := read_card(store, CARD)):
        return (
            _load_export(store, card) if card["files"]["vectors"]["name"] == name else _read_file(store, name)
        )
    return _read_file(store, name)


def _load_folder_of(store: Store, name: str) -> Vectors | None:
    """`embeddings.txt` is also a common name for a file that stands alone."""
    belongs = name not in SENNA_LAYOUTS[0] or all(store.is_file(part) for part in SENNA_LAYOUTS[0])
    return _load_folder(store) if belongs else None


def _load_export(store: Store, card: Record) -> Vectors:
    if "vectors" not in card["files"]:
        raise InputError(
            f"{store.uri} is a {card['format']} export, which only other tools read. Give the vectors "
            "that it was made from."
        )
    files = {role: file for role, file in card["files"].items() if role != "text"}
    for file in files.values():
        if not store.is_file(file["name"]):
            raise InputError(
                f"{store.locate(file['name'])} is missing. Copy the whole export, or export again."
            )
    name = files["vectors"]["name"]
    # Read first: a fault that has a line number is more use than a wrong checksum.
    vectors = (
        _read_senna(store, files["words"]["name"], name) if "words" in files else _read_file(store, name)
    )
    for file in files.values():
        _require_match(store, file)
    return _described(vectors, store, card)


def _require_match(store: Store, file: Record) -> None:
    if not matches(store, file):
        raise InputError(
            f"{store.locate(file['name'])} does not match the checksum on its card. Copy or export it "
            "again or, if you changed it on purpose, move it away from the card."
        )


def _described(vectors: Vectors, store: Store, card: Record) -> Vectors:
    vectors.normaliser = card["normaliser"] and Normaliser.from_record(card["normaliser"])
    vectors.provenance = card["provenance"]
    if "pieces_model" in card["files"]:
        vectors.pieces_model = store.fetch(card["files"]["pieces_model"]["name"]).read_bytes()
    return without_surface_forms(vectors) if card["keys"] == "surface forms" else vectors


def _read_file(store: Store, name: str) -> Vectors:
    path, source = store.fetch(name), store.locate(name)
    with path.open("rb") as raw:
        head = raw.read(9)
    if is_native(head):
        return read_native(path, source, Vectors)
    if head.startswith(b"PAR1") and not head[4:5].isspace():
        from .parquet_format import read_parquet

        return Vectors(*read_parquet(path, source))
    with unpacked(store, name) as file:
        head = file.read(HEAD_BYTES)
    with unpacked(store, name) as file:
        if head.startswith(fasttext.MAGIC):
            return fasttext.read(file, source)
        return Vectors(*(read_binary if is_binary(head) else read_text)(file, source))


def _read_senna(store: Store, words: str, numbers: str) -> Vectors:
    keys = [line.strip(" \t") for _, line in text_lines(store, words)]
    with reading(store, numbers) as file:
        return Vectors(*read_text(file, f"{store.locate(numbers)} (with {words})", keys))
