"""The text from which a corpus learns its normaliser. The documents alone decide which it is."""

import numpy as np

from ...infra.storage.store import Store
from ..artifacts import load_parts, load_table
from ..documents.duplicates import kept_rows
from ..records import DocumentsRecord, Part
from ..text.learning import is_segmented, learn
from ..text.normaliser import Normaliser
from ..text.settings import TextSettings

SHARE, LEAST_BYTES, MOST_BYTES = 1 / 200, 1_000_000, 30_000_000
BYTES_OF_A_PART = 500_000
LONGEST_DOCUMENT = 20_000  # characters, so that no one document decides


def learn_normaliser(store: Store, documents: DocumentsRecord, settings: TextSettings) -> Normaliser:
    parts = load_parts(store, documents)
    ends = np.cumsum([part["bytes"] for part in parts])
    wanted = min(max(int(SHARE * ends[-1]), LEAST_BYTES), MOST_BYTES)
    stretches = wanted // BYTES_OF_A_PART
    # At even steps through the bytes, so that each source counts by its size.
    places = np.searchsorted(ends, (np.arange(stretches) + 0.5) * ends[-1] / stretches)
    chosen = zip(*np.unique(places, return_counts=True), strict=True)
    sample = "\n".join(_sample(store, parts[at], times * BYTES_OF_A_PART) for at, times in chosen)
    return learn(settings, sample, documents.get("language", ""))


def segmented_sources(store: Store, documents: DocumentsRecord, normaliser: Normaliser) -> list[int]:
    """The sources in which the user has put spaces between the words of a script that has none."""
    if not normaliser.rules.unspaced:
        return []
    firsts = {part["source"]: part for part in reversed(load_parts(store, documents))}
    return sorted(source for source, part in firsts.items() if is_segmented(_sample(store, part, 50_000)))


def _sample(store: Store, part: Part, size: int) -> str:
    """About `size` bytes, from documents all through a part."""
    texts, rows = load_table(store, part["text"], ["text"])["text"], np.flatnonzero(kept_rows(store, part))
    typical = min(part["bytes"] / part["rows"], LONGEST_DOCUMENT)
    chosen = texts.take(rows[:: max(int(len(rows) * typical / size), 1)]).to_pylist()
    longest = max(LONGEST_DOCUMENT, size // max(len(chosen), 1))
    return "\n".join(text[:longest] for text in chosen)
