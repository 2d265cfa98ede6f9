"""fastText's `.bin`. A word there is the mean of its own row, if it is listed, and its n-grams' rows.

We fit the n-grams' rows to our vectors, and list every spelling, with the row that makes its mean exact.
"""

import struct
from itertools import compress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ...infra.errors import InputError
from ..checks import MOST_DIMENSIONS, decode_key, without_odd_keys
from ..ngrams import WORDS_AT_ONCE, HashedNgrams, hashed_lengths
from ..spellings import spellings
from ..table import Vectors

MAGIC = struct.pack("<i", 793712314)
HEADER = struct.Struct("<4s13id3i2q")
ENTRY = struct.Struct("<qb")  # a count, and 1 for a label
MATRIX = struct.Struct("<?2q")  # whether it is quantised, and its shape
END_OF_LINE = "</s>"  # the one word that has no n-grams
FEWEST_BUCKETS, MOST_BUCKETS = 1_000, 2_000_000
COUNT = 5  # of every word, since an export has no counts
NOISE = 50.0
BLOCK_BYTES = 1 << 22


class Header(NamedTuple):
    """The settings of training are fastText's defaults, since readers insist on some."""

    magic: bytes = MAGIC
    version: int = 12
    dimensions: int = 0
    window: int = 5
    epochs: int = 5
    least_count: int = 5
    negatives: int = 5
    word_ngrams: int = 1
    loss: int = 2
    model: int = 2
    buckets: int = 0
    shortest: int = 0
    longest: int = 0
    rate_updates: int = 100
    sampling: float = 1e-4
    entries: int = 0
    words: int = 0
    labels: int = 0
    tokens: int = 0
    pruned: int = -1


def write(vectors: Vectors, paths: list[Path]) -> None:
    from ..hashing import fasttext_bags

    words, rows = spellings(vectors)
    # A NUL ends a key. gensim gives END_OF_LINE n-grams and fastText none, so no row would suit both.
    listable = [word != END_OF_LINE and "\0" not in word for word in words]
    words, rows = list(compress(words, listable)), rows[listable]
    lengths, buckets = hashed_lengths(vectors.words), min(max(len(words) // 2, FEWEST_BUCKETS), MOST_BUCKETS)
    bags = fasttext_bags(words, lengths, buckets)
    ngrams = bags.fit(buckets, vectors.table, rows, NOISE)
    header = Header(dimensions=vectors.dimensions, buckets=buckets, shortest=lengths[0], longest=lengths[1])
    with paths[0].open("wb") as file:
        file.write(
            HEADER.pack(*header._replace(entries=len(words), words=len(words), tokens=COUNT * len(words)))
        )
        file.write(("\0" + ENTRY.pack(COUNT, 0).decode()).join([*words, ""]).encode())
        file.write(MATRIX.pack(False, len(words) + buckets, vectors.dimensions))
        for start in range(0, len(words), WORDS_AT_ONCE):
            some = bags._replace(starts=bags.starts[start : start + WORDS_AT_ONCE + 1])
            own = vectors.table[rows[start : start + WORDS_AT_ONCE]] * (some.sizes[:, None] + 1)
            file.write((own - some.sums(ngrams)).data)
        file.write(ngrams.data)
        file.write(MATRIX.pack(False, 0, vectors.dimensions))  # the output layer, which only training needs


def read(file: IO[bytes], source: str) -> Vectors:
    try:
        header = Header(*HEADER.unpack(file.read(HEADER.size)))
        keys, rest = _read_keys(file, header.entries)
        quantised, *shape = MATRIX.unpack_from(rest)
        if quantised or header.pruned >= 0:
            raise InputError(f"{source} is a quantised fastText model. Give the .bin or the .vec instead.")
        sound = 0 < header.dimensions <= MOST_DIMENSIONS and 0 <= header.words <= header.entries
        if not sound or header.buckets < 0 or shape != [header.words + header.buckets, header.dimensions]:
            raise ValueError
        values, size = bytearray(rest[MATRIX.size :]), shape[0] * shape[1]
        while len(values) < 4 * size and (block := file.read(BLOCK_BYTES)):
            values += block
        matrix = np.frombuffer(values, "<f4", size).reshape(shape)
    except (struct.error, ValueError, OverflowError):
        raise InputError(
            f"{source} starts as a fastText model, but is cut off or of another kind, such as floret's. "
            "Copy it again, or give the model's .vec file."
        ) from None
    words = [decode_key(key) for key in keys[: header.words]]
    table, ngrams = matrix[: header.words], None
    old_classifier = header.version == 11 and header.model == 3  # whose n-grams fastText ignores
    if header.buckets and 0 < header.shortest <= header.longest and not old_classifier:
        ngrams = HashedNgrams((header.shortest, header.longest), matrix[header.words :])
        for start in range(0, len(words), WORDS_AT_ONCE):
            some = words[start : start + WORDS_AT_ONCE]
            sums, sizes = ngrams.sums(some)
            spelt = np.array([[word != END_OF_LINE] for word in some])
            own = table[start : start + WORDS_AT_ONCE]
            np.divide(own + sums, sizes + 1, out=own, where=spelt)
    return Vectors(*without_odd_keys(source, words, table), composer=ngrams)


def _read_keys(file: IO[bytes], count: int) -> tuple[list[bytes], bytes]:
    """The dictionary's keys, and what was read beyond them."""
    keys: list[bytes] = []
    block, at = b"", 0
    while len(keys) < count:
        end = block.find(b"\0", at)
        if 0 <= end < len(block) - ENTRY.size:
            keys.append(block[at:end])
            at = end + 1 + ENTRY.size
        elif more := file.read(BLOCK_BYTES):
            block, at = block[at:] + more, 0
        else:
            raise ValueError
    return keys, block[at:] + file.read(MATRIX.size)
