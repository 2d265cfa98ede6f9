"""Sub-word units: a sentencepiece BPE model, with its pieces ordered so that vocabularies nest.

Rows are PADDING, UNKNOWN, the characters by frequency, then the merges in the order learnt. A merged
piece is made of earlier rows, so a smaller vocabulary spells it with those.
"""

import io
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise

import sentencepiece

from .normaliser import SPECIALS

UNKNOWN = SPECIALS.index("UNKNOWN")
WORD_START = "▁"
LONGEST_LINE = 500  # characters; sentencepiece silently skips lines over 4,192 bytes


class Pieces:
    """Look-up for a stored model: `Pieces(model).rows(normaliser.key(token))`."""

    def __init__(self, model: bytes) -> None:
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        pieces = self._processor.id_to_piece(list(range(self._processor.get_piece_size())))
        order = sorted(range(1, len(pieces)), key=lambda id_: len(pieces[id_]) > 1)
        self.words: list[str] = [*SPECIALS, *(pieces[id_] for id_ in order)]
        self._row_of_id = [UNKNOWN] * len(pieces)
        for row, id_ in enumerate(order, len(SPECIALS)):
            self._row_of_id[id_] = row

    def rows(self, key: str, size: int | None = None) -> list[int]:
        """The rows that spell a key, in the whole vocabulary or in its first `size` rows."""
        rows = self.rows_of_each([key])[0]
        return rows if size is None else [part for row in rows for part in self.within(row, size)]

    def rows_of_each(self, keys: list[str]) -> list[list[int]]:
        row_of = self._row_of_id
        return [
            [row_of[id_] for id_ in ids] or [UNKNOWN] for ids in self._processor.encode(keys, num_threads=1)
        ]

    def within(self, row: int, size: int) -> list[int]:
        """A row, spelled with the first `size` rows: BPE, stopped before the later merges."""
        if row < size:
            return [row]
        if row >= len(self.words):
            return [UNKNOWN]
        index, symbols = self._index, list(self.words[row])
        while len(symbols) > 1:
            best, at = min((index.get(a + b, size), i) for i, (a, b) in enumerate(pairwise(symbols)))
            if best >= size:
                break
            symbols[at : at + 2] = [self.words[best]]
        return [index[symbol] if index.get(symbol, size) < size else UNKNOWN for symbol in symbols]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {piece: row for row, piece in enumerate(self.words) if row >= len(SPECIALS)}


def train_pieces(keys: Sequence[str], counts: Sequence[int], size: int) -> bytes:
    """A model of at most `size` pieces, from distinct keys and how often each occurs."""
    characters: Counter[str] = Counter()
    for key, count in zip(keys, counts, strict=True):
        for character in key:
            characters[character] += count
    # The trainer fails unless every character fits, so the rarest give way to merges.
    kept = set(sorted(characters, key=lambda c: (-characters[c], c))[: size * 3 // 4]) - {WORD_START}
    lines = []
    for key, count in zip(keys, counts, strict=True):
        runs = (
            [key] if kept.issuperset(key) else ["".join(r) for ok, r in groupby(key, kept.__contains__) if ok]
        )
        lines += [
            f"{run[i : i + LONGEST_LINE]}\t{count}" for run in runs for i in range(0, len(run), LONGEST_LINE)
        ]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        input_format="tsv",
        vocab_size=size + 1,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()
