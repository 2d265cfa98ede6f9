"""Whether a corpus is written without spaces between its words, so that a token is a whole phrase."""

import re

from ...infra.storage.store import Store
from ..artifacts import load_parts, load_table
from ..records import DocumentsRecord

# Runs too long to be one word: of Han and kana, and of Thai, Lao, Burmese and Khmer.
PHRASE = re.compile(
    r"[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff]{8,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{20,}"
)
LEAST_SHARE = 0.25
PARTS, DOCUMENTS, CHARACTERS = 5, 100, 500  # the sample


def is_unspaced(store: Store, documents: DocumentsRecord) -> bool:
    parts = load_parts(store, documents)
    share, sampled = 0.0, parts[:: -(-len(parts) // PARTS)]
    for part in sampled:
        if not documents["sources"][part["source"]]["tokenised"]:
            texts = load_table(store, part["text"], ["text"])["text"]
            chosen = texts[:: -(-len(texts) // DOCUMENTS)].to_pylist()
            sample = " ".join(text[:CHARACTERS] for text in chosen)
            share += part["bytes"] * sum(map(len, PHRASE.findall(sample))) / max(len(sample), 1)
    return bool(share > LEAST_SHARE * sum(part["bytes"] for part in sampled))
