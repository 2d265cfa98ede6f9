"""The formats that vectors can be exported in."""

from enum import StrEnum
from pathlib import PurePosixPath


class Format(StrEnum):
    WORD2VEC = "word2vec"
    BINARY = "word2vec-binary"
    GLOVE = "glove"
    SENNA = "senna"
    SAFETENSORS = "safetensors"
    PARQUET = "parquet"
    FASTTEXT = "fasttext"
    SPACY = "spacy"
    HUGGINGFACE = "huggingface"


BY_SUFFIX = {".bin": Format.BINARY, ".safetensors": Format.SAFETENSORS, ".parquet": Format.PARQUET}
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


def format_for(name: str) -> Format:
    """What a file's name suggests; word2vec text if it suggests nothing."""
    path = PurePosixPath(name.lower())
    return BY_SUFFIX.get((path.with_suffix("") if path.suffix in CODECS else path).suffix, Format.WORD2VEC)
