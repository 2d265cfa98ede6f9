"""A spaCy pipeline with floret vectors: a word is the mean of hashed rows, for itself and for its n-grams.

Words share those rows, so none is exact. The n-grams' rows are fitted first, which serves new words. Then all
rows move to suit the dictionary, its common words most, and a row that many words share moves least.
"""

import json
import math
import struct
from pathlib import Path

import numpy as np

from ...data.text.normaliser import Normaliser
from ...infra.errors import require
from ..arrays import Table
from ..hashing import FLORET_SEED, floret_bags
from ..ngrams import hashed_lengths
from ..ridge import ridge
from ..spellings import Spellings, ordinary_keys, spellings
from ..table import Vectors

ORTH, LOWER = 65, 66  # spaCy's numbers for a token's text, as written and in lower case
MOST_WORDS = 500_000
ROWS_A_WORD, FEWEST_ROWS = 3, 20_000
NOISE = 25.0
RARITY = 0.6
"""A word's importance falls with this power of its rank."""
PENALTY, PENALTY_A_USE = 0.5, 1.0
SWEEPS = 2
DEVIATION = 0.5
"""spaCy does not rescale, and learns more slowly from small values."""
LANGUAGES = (  # noqa: SIM905 (a list would take a page)
    "af am ar az bg bn bo ca cs da de dsb el en es et eu fa fi fo fr ga gd grc gu he hi hr hsb ht hu hy id "
    "is it ja kmr kn ko ky la lb lg lij lt lv mk ml mr ms nb ne nl nn pl pt ro ru sa si sk sl sq sr sv ta te "
    "th ti tl tn tr tt uk ur vi xx yo zh"
).split()
OTHER_CODES = {"arabic": "ar", "no": "nb"}
# As much as it takes to load the pipeline, and to add a component to it and train that.
CONFIG = """[nlp]
lang = LANGUAGE
pipeline = []
disabled = []
batch_size = 1000
tokenizer = {"@tokenizers": "spacy.Tokenizer.v1"}
before_creation = null
after_creation = null
after_pipeline_creation = null

[components]

[training]
optimizer = {"@optimizers": "Adam.v1"}

[initialize]
vectors = null
init_tok2vec = null
vocab_data = null
lookups = null
before_init = null
after_init = null
tokenizer = {}
components = {}
"""


def write(vectors: Vectors, paths: list[Path], language: str | None = None) -> None:
    """spaCy trains only on vectors that name its own language. By default that is the normaliser's."""
    known = language in (None, *LANGUAGES)
    require(known, "language", language, "give one of spaCy's codes, such as en, or xx for any")
    normaliser = vectors.normaliser or Normaliser()
    language = language or normaliser.rules.language.replace("_", "-").partition("-")[0].lower()
    language = OTHER_CODES.get(language, language if language in LANGUAGES else "xx")
    table_file, settings, strings, tokenizer, config, meta = paths
    keys = ordinary_keys(vectors).words
    lower = "\n".join(keys).lower() == "\n".join(keys) and not _keeps_case(vectors)
    lengths = hashed_lengths(keys)
    table = _fitted(vectors, _to_fit(vectors, len(keys), lower), min(len(keys), MOST_WORDS), lengths)
    factor = _factor(vectors)
    table *= factor
    with table_file.open("wb") as file:
        np.save(file, table, allow_pickle=False)
    floret = {"minn": lengths[0], "maxn": lengths[1], "hash_count": 1, "hash_seed": FLORET_SEED}
    settings.write_text(json.dumps({"mode": "floret", **floret, "attr": LOWER if lower else ORTH}))
    strings.write_text("[]")
    tokenizer.write_bytes(_tokenizer(normaliser))
    config.write_text(CONFIG.replace("LANGUAGE", json.dumps(language)))
    shape = {"width": vectors.dimensions, "vectors": len(table), "keys": -1, "mode": "floret"}
    about = {"lang": language, "name": "wordbreed", "version": "1.0.0", "scaled_by": factor}
    meta.write_text(json.dumps({**about, "vectors": {**shape, "name": f"{language}_wordbreed.vectors"}}))


def _factor(vectors: Vectors) -> float:
    """The power of two that brings the values nearest to `DEVIATION`, unless the user has scaled them."""
    deviation = float(vectors.table[:MOST_WORDS].std())
    if "scaled_by" in vectors.provenance or not 1e-20 < deviation < 1e20:
        return 1.0
    return 2.0 ** round(math.log2(DEVIATION / deviation))


def _keeps_case(vectors: Vectors) -> bool:
    return bool(vectors.normaliser and vectors.normaliser.settings.keep_case)


def _to_fit(vectors: Vectors, keys: int, lower: bool) -> Spellings:
    """What spaCy will look up."""
    words, rows = spellings(vectors, recased=False)
    found: dict[str, int] = {}
    pairs = list(zip(map(str.lower, words) if lower else words, rows.tolist(), strict=True))
    del pairs[MOST_WORDS:keys]
    for word, row in pairs:
        found.setdefault(word, row)
    return Spellings(list(found), np.fromiter(found.values(), np.int64, len(found)))


def _fitted(vectors: Vectors, wanted: Spellings, keys: int, lengths: tuple[int, int]) -> Table:
    """The first `keys` of the spellings are the dictionary's."""
    size = max(ROWS_A_WORD * keys, FEWEST_ROWS)
    bags = floret_bags(wanted.words, lengths, size)
    table = bags.fit(size, vectors.table, wanted.rows, NOISE, skip=1)
    sizes, count = bags.sizes, len(wanted.words)
    residuals = vectors.table[wanted.rows] * sizes[:, None] - bags.sums(table)

    ranks = np.arange(count)
    ranks[keys:] = keys // 3  # there are many numbers, and each is rare
    importance = ((keys / (ranks + 100)) ** RARITY * (np.median(sizes) / sizes) ** 2).astype(np.float32)
    uses = np.bincount(bags.rows, minlength=size)
    as_ngram = uses - np.bincount(bags.rows[bags.starts[:-1]], minlength=size)
    pairs = bags.rows.astype(np.int64) << 32 | np.repeat(np.arange(count), np.diff(bags.starts))
    pairs.sort()
    pairs &= 2**32 - 1
    own, shared = np.flatnonzero((uses > 0) & (as_ngram == 0)), np.flatnonzero(as_ngram)
    order = np.concatenate([own, shared[np.argsort(as_ngram[shared], kind="stable")]] * SWEEPS + [own])
    penalties = (PENALTY + PENALTY_A_USE * as_ngram).astype(np.float32)
    table += ridge(np.append(0, uses.cumsum()), pairs, residuals, importance, penalties, order)
    return table


def _tokenizer(normaliser: Normaliser) -> bytes:
    """A MessagePack map of one item, which has spaCy split text by our pattern."""
    name, pattern = b"infix_finditer", normaliser.pattern.pattern.encode()
    return (
        struct.pack(">BB", 0x81, 0xA0 + len(name)) + name + struct.pack(">BI", 0xDB, len(pattern)) + pattern
    )
