"""`export`: any vectors, in another format, with a card.

Every file is written aside first. The card goes in before them, holding the one that it replaces, so a kill
leaves the old export or the new: never a partial file, and never one that has lost its normaliser.
"""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from ...infra.errors import InputError, require
from ...infra.records import Record
from ...infra.storage.store import Store
from ...infra.storage.user_files import Location, check_output, parent_and_name
from ..checks import check_table
from ..layout import CARD, CARD_FORMAT, PORTABLE
from ..surface_forms import with_surface_forms
from ..table import Vectors
from .binary_format import write_binary
from .cards import describe, entry, matches, read_card
from .kinds import CODECS, Format, format_for
from .loading import SENNA_LAYOUTS, load
from .native_format import write_native
from .portable_files import draft, write_portable
from .text_format import write_text

FOLDERS = {
    Format.SENNA: dict(zip(("words", "vectors"), SENNA_LAYOUTS[0], strict=True)),
    **{Format(tool): {name: name for name in each.files} for tool, each in PORTABLE.items() if each.files},
}
"""The formats that are folders, and the name of each file by its role."""
UNCOMPRESSED = (Format.SAFETENSORS, Format.PARQUET, Format.FASTTEXT)


def export(
    source: Vectors | Location,
    to: Location,
    format: str | None = None,
    *,
    std: float | None = None,
    surface_forms: bool = False,
    language: str | None = None,
    force: bool = False,
) -> Record:
    """Write vectors to a file or a folder, and return the card that goes with it."""
    store, name = parent_and_name(to)
    require(format in (None, *Format), "format", format, f"use one of {', '.join(Format)}")
    require(std is None or 1e-20 <= std <= 1e20, "std", std, "use a positive number from 1e-20 to 1e20")
    kind = Format(format) if format else format_for(name)
    require(not language or kind is Format.SPACY, "language", language, "only the format spacy takes one")
    if names := dict(FOLDERS.get(kind, {})):
        is_file = store.is_file(name)
        require(not is_file, "to", store.locate(name), f"it is a file, and {kind} is a folder; name one")
        store, card_name = parent_and_name(store.locate(f"{name}/{CARD}"))
    else:
        card_name, names = f"{name}.{CARD}", {"vectors": name}
        _check_file_name(store, name, kind)
    _in_the_way(store, card_name, names, force)  # before the wait for loading

    vectors = _prepared(source if isinstance(source, Vectors) else load(source), kind, std, surface_forms)
    if vectors.pieces_model and kind is not Format.SAFETENSORS and kind not in PORTABLE:
        names["pieces_model"] = f"{names['vectors']}.pieces.model"
    earlier, foreign = _in_the_way(store, card_name, names, force)
    with ExitStack() as moves:
        paths = dict(zip(names, draft(moves, store, list(names.values())), strict=True))
        about: Record = {"keys": "surface forms"} if surface_forms else {}
        if kind in PORTABLE:
            write_portable(kind, vectors, list(paths.values()), language)
            about = {"keys": "words", "normaliser": None}  # the files stand for it
        else:
            for role, path in paths.items():
                _write(path, role, kind, vectors, CODECS.get(PurePosixPath(names[role]).suffix))
        files = {role: entry(names[role], path) for role, path in paths.items()}
        card = describe(vectors, kind.value, files) | about
        for each in foreign:
            store.set_aside(each)
        store.replace(card_name, card | {"replaces": earlier} if earlier else card)
        if kind in PORTABLE and kind in FOLDERS:
            store.delete(PORTABLE[kind].files[-1])
        moves.close()
        if earlier:
            store.replace(card_name, card)
    return card


def _check_file_name(store: Store, name: str, kind: Format) -> None:
    is_folder = not name or Path(store.locate(name)).is_dir()
    require(not is_folder, "to", store.locate(name), "it is a folder; name a file")
    compressed = PurePosixPath(name).suffix in CODECS and kind in UNCOMPRESSED
    require(not compressed, "to", name, f"a {kind} file cannot be compressed; drop the last suffix")


def _in_the_way(
    store: Store, card_name: str, names: dict[str, str], force: bool
) -> tuple[Record | None, list[str]]:
    """An earlier export's card, and the files that it does not vouch for, which `force` must set aside."""
    card, cards = None, []
    with suppress(InputError):
        if (stored := store.record(card_name, CARD_FORMAT)) and stored["format"] != "run":
            # A kill may have left some files of each export.
            card, cards = read_card(store, card_name), [stored, stored.get("replaces", stored)]
    listed = [file for each in cards for file in each["files"].values() if file["name"] in names.values()]
    listed = [file for place, file in enumerate(listed) if file not in listed[:place]]
    ours = [file["name"] for file in listed if matches(store, file)] + [card_name] * bool(card)
    foreign = [name for name in (*names.values(), card_name) if name not in ours and store.exists(name)]
    for name in foreign:
        check_output(store, name, force, "export")
    return card, foreign


def _prepared(vectors: Vectors, kind: Format, std: float | None, surface_forms: bool) -> Vectors:
    if std is not None:
        vectors = scaled(vectors, std)
    if surface_forms and kind not in PORTABLE:  # which have them anyway
        vectors = with_surface_forms(vectors)
    if kind is Format.SENNA:
        vectors = vectors.with_specials()
        order = sorted(range(len(vectors)), key=vectors.words.__getitem__)  # code points sort as UTF-8 does
        vectors = replace(vectors, words=[vectors.words[row] for row in order], table=vectors.table[order])
    check_table("The table to export", vectors.words, vectors.table)
    return vectors


def scaled(vectors: Vectors, std: float) -> Vectors:
    """The vectors times one factor, which gives all their values this standard deviation."""
    table = vectors.table
    squares = np.einsum("ij,ij->", table, table, dtype=np.float64) / table.size
    variance = squares - table.mean(dtype=np.float64) ** 2
    require(variance > 0, "std", std, "all the values are equal, so no scaling can give it")
    require(1e-30 < std / math.sqrt(variance) < 1e30, "std", std, "float32 cannot hold values of that size")
    factor = np.float32(std / math.sqrt(variance))
    composer = vectors.composer and replace(vectors.composer, weights=vectors.composer.weights * factor)
    factor_so_far = vectors.provenance.get("scaled_by", 1.0) * float(factor)
    provenance = {**vectors.provenance, "scaled_by": factor_so_far}
    return replace(vectors, table=table * factor, composer=composer, provenance=provenance)


def _write(path: Path, role: str, kind: Format, vectors: Vectors, codec: str | None) -> None:
    if role == "pieces_model":
        path.write_bytes(vectors.pieces_model or b"")
    elif role == "words":
        path.write_bytes("".join(f"{word}\n" for word in vectors.words).encode())
    elif kind is Format.SAFETENSORS:
        write_native(path, vectors)
    elif kind is Format.PARQUET:
        from .parquet_format import write_parquet

        write_parquet(path, vectors.words, vectors.table)
    else:
        with _compressing(path, codec) as file:
            if kind is Format.BINARY:
                write_binary(file, vectors.words, vectors.table)
            else:
                keys = None if kind is Format.SENNA else vectors.words
                write_text(file, keys, vectors.table, header=kind is Format.WORD2VEC)


@contextmanager
def _compressing(path: Path, codec: str | None) -> Iterator[IO[bytes]]:
    import pyarrow as pa

    with pa.output_stream(str(path), compression=codec) as file:
        yield file
