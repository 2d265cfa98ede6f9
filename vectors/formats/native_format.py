"""Our own format: one safetensors file that holds everything a `Vectors` has.

`vectors` is the table and `words` its keys, packed. The normaliser and provenance are JSON in the metadata.
"""

import json
from pathlib import Path
from typing import TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open

from ...data.text.normaliser import Normaliser
from ...infra.errors import InputError
from ...infra.records import Record, check_version, encode
from ...infra.storage.tensors import save_tensors
from ..arrays import pack, unpack
from ..checks import check_table
from ..composer import Composer
from ..layout import VERSION
from ..ngrams import HashedNgrams, Ngrams
from ..table import SurfaceForms, Vectors

V = TypeVar("V", bound=Vectors)


def is_native(head: bytes) -> bool:
    return head[4:9] == b"\0\0\0\0{"


def write_native(path: Path, vectors: Vectors) -> None:
    tensors: dict[str, np.ndarray] = {"vectors": vectors.table, "words": pack(vectors.words)}
    if vectors.pieces_model:
        tensors["pieces_model"] = np.frombuffer(vectors.pieces_model, np.uint8)
    if isinstance(vectors.composer, Ngrams):
        tensors["ngrams.keys"], tensors["ngrams.rows"] = vectors.composer.keys, vectors.composer.weights
        tensors["ngrams.lengths"] = np.array(vectors.composer.lengths)
    elif isinstance(vectors.composer, HashedNgrams):
        tensors["hashed.rows"] = vectors.composer.weights
        tensors["hashed.lengths"] = np.array(vectors.composer.lengths)
    elif vectors.composer:
        tensors["composer.model"] = np.frombuffer(vectors.composer.model, np.uint8)
        tensors["composer.endings"] = pack(vectors.composer.endings)
        tensors["composer.weights"] = vectors.composer.weights
    if vectors.forms:
        tensors["forms.words"], tensors["forms.rows"] = vectors.forms
    normaliser = vectors.normaliser and vectors.normaliser.to_record()
    about = {"version": VERSION, "normaliser": normaliser, "provenance": vectors.provenance}
    save_tensors(path, tensors, "wordbreed", encode(about).decode())


def read_native(path: Path, source: str, kind: type[V]) -> V:
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads(file.metadata()["wordbreed"])
            check_version(about, VERSION, source, InputError)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        vectors = kind(unpack(tensors["words"]), tensors["vectors"], provenance=about["provenance"])
        _add_parts(vectors, about, tensors)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{source} is cut off, or is not a safetensors file from `wordbreed export` ({error}). "
            "Copy or export it again."
        ) from error
    check_table(source, vectors.words, vectors.table)
    return vectors


def _add_parts(vectors: Vectors, about: Record, tensors: dict[str, np.ndarray]) -> None:
    if about["normaliser"]:
        vectors.normaliser = Normaliser.from_record(about["normaliser"])
    if "pieces_model" in tensors:
        vectors.pieces_model = tensors["pieces_model"].tobytes()
    if "composer.endings" in tensors:
        model, endings = tensors["composer.model"].tobytes(), unpack(tensors["composer.endings"])
        vectors.composer = Composer(model, endings, tensors["composer.weights"])
    if "ngrams.keys" in tensors:
        shortest, longest = tensors["ngrams.lengths"].tolist()
        vectors.composer = Ngrams(tensors["ngrams.keys"], (shortest, longest), tensors["ngrams.rows"])
    if "hashed.rows" in tensors:
        shortest, longest = tensors["hashed.lengths"].tolist()
        vectors.composer = HashedNgrams((shortest, longest), tensors["hashed.rows"])
    if "forms.words" in tensors:
        vectors.forms = SurfaceForms(tensors["forms.words"], tensors["forms.rows"])
