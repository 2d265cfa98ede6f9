"""Where vectors lie in a run or a publish folder, and the records that lead to them."""

from dataclasses import replace
from typing import NamedTuple

from ..infra.errors import InputError
from ..infra.records import Record, RecordFormat
from ..infra.storage.store import Store

VERSION = 1
EXPORT, CARD, TEXT, LATEST = "export", "card.json", "vectors.txt", "latest.json"
CARD_FORMAT = RecordFormat(
    VERSION, ("format", "keys", "normaliser", "provenance", "files"), InputError, "Export it again."
)
LATEST_FORMAT = RecordFormat(
    1,
    ("folder", "network", "tokens", "kept"),
    remedy="Restore it from a backup, or publish to another folder.",
)


class Portable(NamedTuple):
    """An export for other tools."""

    name: str
    tools: str
    files: tuple[str, ...] = ()
    """Those in it, if it is a folder. Without the last, its tools load nothing."""


PORTABLE = {
    "fasttext": Portable("fasttext.bin", "fastText, gensim and flair"),
    "spacy": Portable(
        "spacy",
        "spaCy",
        ("vocab/vectors", "vocab/vectors.cfg", "vocab/strings.json", "tokenizer", "config.cfg", "meta.json"),
    ),
    "huggingface": Portable(
        "huggingface",
        "tokenizers, model2vec and sentence-transformers",
        ("model.safetensors", "config.json", "modules.json", "README.md", "tokenizer.json"),
    ),
}


def portable_names(tool: str) -> list[str]:
    """A tool's files, within a run's export."""
    name, _, files = PORTABLE[tool]
    return [f"{name}/{file}" for file in files] or [name]


def listed_files(card: Record) -> list[Record]:
    """A run's card lists those for other tools apart, since loading needs none of them."""
    return [*card["files"].values(), *(file for files in card.get("portable", {}).values() for file in files)]


def portable_paths(folder: str, card: Record) -> dict[str, str]:
    """Where the export in `folder` has each tool's file or folder. The first release wrote none."""
    listed = card.get("portable", {})
    return {tool: f"{folder}/{each.name}" for tool, each in PORTABLE.items() if tool in listed}


def read_latest(store: Store, *, to_load: bool = False) -> Record | None:
    """Read a publish folder's `latest.json`. Loading its vectors needs only the `folder`."""
    loading = replace(LATEST_FORMAT, fields=("folder",), error=InputError)
    return store.record(LATEST, loading if to_load else LATEST_FORMAT)
