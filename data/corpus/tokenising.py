"""The normaliser, at speed: it runs once per distinct chunk of text, and compiled loops do the rest.

text -> chunk ids -> (token pattern, on distinct chunks) -> surface forms -> ids, padded by sentence
"""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..artifacts import Ids
from ..text.normaliser import SPECIALS, Normaliser
from ..text.sentences import KIND_BITS, STATES
from ..text.tokens import UNSPLIT, whole_word
from .interning import SLACK, Interner, count_lines, lay_out, tally_chunks

JOINING_JAMO = range(0x1160, 0x1200)  # Korean letters that merge with the one before
SHORT_VOWELS = slice(0x64B, 0x653)  # Arabic marks that no key has, and that never merge with a letter
JOINTS = [*b"-'&"]  # which stay as they are inside a word
LEFT_OUT = 1
CHUNKS_AT_ONCE = 1 << 14  # so that their strings stay in cache


@dataclass(frozen=True)
class Tokens:
    chunks: Ids
    """The text: 0 for a line feed, or the number of a distinct chunk."""
    spelling: Ids
    """The tokens of each distinct chunk in turn, as `id << KIND_BITS | kind`, and a 0 after each chunk."""
    forms: pa.Table
    """The `id`, `surface`, `key` and `count` of each distinct token, and the fewest `documents` that can
    hold it. Ids count from 1."""

    def ids(self, normaliser: Normaliser, renamed: Ids | None = None) -> Ids:
        """The tokens' ids, or `renamed[id]`, with one 0 between sentences and at both ends."""
        spelling, starts = self.spelling, _starts(self.spelling)
        if renamed is not None:
            spelling = renamed[spelling >> KIND_BITS] << KIND_BITS | spelling & (1 << KIND_BITS) - 1
        heads = np.where(np.diff(starts) == 2, spelling[starts[:-1]], ~starts[:-1])
        out = np.empty(2 * self.forms["count"].to_numpy().sum() + 2, np.int32)
        moves = np.frombuffer(bytearray(normaliser.automaton.moves), np.uint8).reshape(STATES, -1, 2)
        return out[: lay_out(self.chunks, np.insert(heads, 0, 0), spelling, moves, out)]


def tokenise(
    texts: Iterable[pa.Array], normaliser: Normaliser, *, tokenised: bool = False, segmented: bool = False
) -> Tokens:
    """The same tokens and sentences as `normaliser` finds in each string of the arrays.

    Text that is `tokenised` is split only at its spaces. Text that is `segmented` needs no further cuts.
    """
    chunks, lines_in_documents = Interner(), [np.zeros(0, np.int64)]
    for array in texts:
        chunks.add(text := _with_slack(array, "\n"))
        ends = np.append(np.cumsum(pc.binary_length(array).to_numpy() + 1, dtype=np.int64), len(text))
        lines_in_documents.append(np.empty_like(ends))
        count_lines(np.frombuffer(text, np.uint8), ends, lines_in_documents[-1])
    # To save matches, a run of plain words is one, and any other token takes the line feed after it along.
    token = (UNSPLIT if tokenised else normaliser.pattern).pattern
    pattern = re.compile(f"(?:{whole_word()}\n)++|(?:{token})\n?")
    tokens = Interner(len(distinct := chunks.distinct()))
    for start in range(0, len(distinct), CHUNKS_AT_ONCE):
        lines = joined(distinct.slice(start, CHUNKS_AT_ONCE), "\n").to_pybytes().decode()
        tokens.add(
            " ".join(
                pattern.findall(lines if tokenised or segmented else normaliser.with_cuts(lines))
            ).encode()
            + SLACK
        )
    surfaces, spelling = tokens.distinct(), tokens.ids()
    keys, kinds = _keys_and_kinds(surfaces, normaliser)
    numbers = np.arange(len(surfaces) + 1, dtype=np.int32)
    packed = numbers << KIND_BITS | (0 if tokenised else np.insert(kinds, 0, 0))

    tallies = np.zeros((len(distinct) + 1, 3), np.int32)
    tally_chunks(chunks.ids(), np.concatenate(lines_in_documents), tallies)
    of_tokens = np.repeat(tallies[1:, :2], np.diff(_starts(spelling)), axis=0)
    counts, documents = np.bincount(spelling, of_tokens[:, 0], len(numbers)), np.zeros_like(numbers)
    np.maximum.at(documents, spelling, of_tokens[:, 1])  # not a sum: `Paris` and `Paris,` share documents
    forms = {
        "id": numbers[1:],
        "surface": surfaces,
        "key": keys,
        "count": counts[1:].astype(np.int64),
        "documents": documents[1:],
    }
    return Tokens(chunks.ids(), packed[spelling], pa.table(forms))


def rows_of(keys: pa.ChunkedArray, words: pa.ChunkedArray, absent: int) -> Ids:
    """Each key's place among the distinct `words`."""
    rows: Ids = pc.index_in(keys, words).fill_null(absent).to_numpy()
    return rows


def _keys_and_kinds(surfaces: pa.Array, normaliser: Normaliser) -> tuple[pa.Array, np.ndarray]:
    """A word of ordinary letters, in any script, needs no Python: its key is those of its letters."""
    lines = joined(pa.concat_arrays([surfaces, pa.array([""], surfaces.type)]), "\n").to_pybytes()
    points = np.frombuffer(lines.decode().encode("utf-32-le"), "<u4")
    present = np.flatnonzero(np.bincount(points, minlength=1))
    key_of, kind_of_first = np.zeros(sys.maxunicode + 1, "<u4"), np.zeros((2, sys.maxunicode + 1), np.uint8)
    key_of[present] = [_key_of_letter(chr(point), normaliser) for point in present]
    key_of[SHORT_VOWELS], key_of[JOINTS] = LEFT_OUT, JOINTS
    automaton = normaliser.automaton
    kind_of_first[:, present] = [
        [automaton.kind_of_unknown(chr(point) * length) for point in present]
        for length in (1, automaton.short + 1)
    ]

    mapped, starts = key_of[points], np.insert(np.flatnonzero(points == ord("\n")) + 1, 0, 0)[:-1]
    unusual = pc.is_in(surfaces, pa.array([*automaton.known], surfaces.type)).to_numpy(zero_copy_only=False)
    unusual[np.searchsorted(starts, np.flatnonzero(mapped == 0), "right") - 1] = True
    unusual |= np.isin(mapped[starts], [LEFT_OUT, *JOINTS])
    mapped = mapped[mapped != LEFT_OUT]
    keys = pc.split_pattern(pa.scalar(str(mapped.data, "utf-32-le"), surfaces.type), "\n").values[:-1]
    if normaliser.settings.keep_case:  # else no key has capitals
        unusual |= pc.is_in(keys, pa.array(SPECIALS, keys.type)).to_numpy(zero_copy_only=False)
    others = surfaces.filter(unusual).to_pylist()
    keys = pc.replace_with_mask(keys, unusual, pa.array(list(map(normaliser.key, others)), keys.type))
    long = np.diff(starts, append=len(points)) > automaton.short + 1
    kinds = kind_of_first[long.view(np.uint8), points[starts]]
    kinds[unusual] = np.frombuffer(bytes(map(automaton.kind_of, others)), np.uint8)
    return keys, kinds


def _key_of_letter(letter: str, normaliser: Normaliser) -> int:
    """The one letter that this becomes wherever it stands, or 0. A line feed stays."""
    if not letter.isalpha():
        return ord(letter) if letter == "\n" else 0
    key = normaliser.key(letter)
    ordinary = len(key) == 1 and key.isalpha() and normaliser.key(letter * 2) == key * 2
    return ord(key) if ordinary and ord(key) not in JOINING_JAMO else 0


def _with_slack(strings: pa.Array, separator: str) -> pa.Buffer:
    return joined(pa.concat_arrays([strings, pa.array([SLACK], strings.type)]), separator)


def _starts(spelling: Ids) -> Ids:
    """Where each chunk's tokens start, and the end of the last."""
    return np.insert(np.flatnonzero(spelling == 0) + 1, 0, 0).astype(np.int32)


def string_buffers(strings: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the bytes of an array that is not a slice."""
    _, offsets, data = strings.buffers()
    return np.frombuffer(offsets, np.int64, len(strings) + 1), np.frombuffer(data or b"", np.uint8)


def joined(strings: pa.Array, separator: str) -> pa.Buffer:
    """`separator.join(strings)`, without making a Python object of each."""
    row = pa.LargeListArray.from_arrays([0, len(strings)], strings)
    return pc.binary_join(row, pa.scalar(separator, strings.type))[0].as_buffer()
