"""What a network is given, in training and in tagging: a batch of passages, as flat arrays and indices.

A passage is a stretch of tokens that gets one tag sequence: a sentence or, for roles, a sentence and one
predicate. Passages that cover the same tokens share them, so the words' layers run once for a sentence.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..features.batch import SentenceBatch
from ..features.codes import Indices
from ..features.encoder import Encoded

Inputs = dict[str, np.ndarray]
ROLE_CONTEXT = 200
"""In a longer sentence, a predicate's arguments are sought among this many words around it."""
LONGEST_WHOLE, PIECE, MARGIN = 256, 96, 8
"""A longer passage is tagged in pieces, each with a margin of context on either side."""


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """Concatenate the ranges that have these starts and lengths."""
    stops = np.cumsum(lengths)
    found: Indices = np.arange(stops[-1] if len(stops) else 0) + np.repeat(starts - stops + lengths, lengths)
    return found


def time_major(lengths: Indices) -> tuple[Indices, list[int]]:
    """Order the tokens of sequences by step, longest sequence first, and count the sequences at each."""
    order = np.argsort(-lengths, kind="stable")
    sizes = np.cumsum(np.bincount(lengths)[:0:-1])[::-1]
    starts = (np.cumsum(lengths) - lengths)[order]
    tokens = starts[ranges(np.zeros_like(sizes), sizes)] + np.repeat(np.arange(len(sizes)), sizes)
    return tokens, sizes.tolist()


@dataclass(frozen=True)
class Passages:
    sentences: Indices
    starts: Indices
    lengths: Indices
    predicates: Indices | None = None  # tokens of the batch

    @classmethod
    def of_sentences(cls, batch: SentenceBatch) -> Self:
        filled = np.flatnonzero(batch.lengths)
        return cls(filled, batch.starts[filled], batch.lengths[filled])

    @classmethod
    def of_predicates(cls, batch: SentenceBatch) -> Self:
        found = [
            (index, frame.position)
            for index, each in enumerate(batch.sentences)
            for frame in each.frames or ()
        ]
        sentences, positions = np.array(found, np.int64).reshape(-1, 2).T
        whole, step = batch.lengths[sentences], ROLE_CONTEXT // 4
        lengths = np.minimum(whole, ROLE_CONTEXT)
        firsts = np.clip((positions - (ROLE_CONTEXT - step) // 2) // step * step, 0, whole - lengths)
        return cls(sentences, batch.starts[sentences] + firsts, lengths, batch.starts[sentences] + positions)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Indices) -> "Passages":
        predicates = None if self.predicates is None else self.predicates[chosen]
        return Passages(self.sentences[chosen], self.starts[chosen], self.lengths[chosen], predicates)

    def in_pieces(self) -> tuple["Passages", Indices, Indices]:
        """Cut up the long passages. Also return where each piece's own words start, and how many they are."""
        steps = np.where(self.lengths > LONGEST_WHOLE, PIECE, LONGEST_WHOLE)
        counts = -(-self.lengths // steps)
        wholes = np.repeat(np.arange(len(self)), counts)
        pieces, steps = self[wholes], steps[wholes]
        own = ranges(np.zeros_like(counts), counts) * steps
        firsts, stops = np.maximum(own - MARGIN, 0), np.minimum(own + steps + MARGIN, pieces.lengths)
        cut = replace(pieces, starts=pieces.starts + firsts, lengths=stops - firsts)
        return cut, own - firsts, np.minimum(steps, pieces.lengths - own)

    def batches(self, order: Indices, words: int) -> Iterator[Indices]:
        """Cut `order` into parts of about so many words."""
        lengths = self.lengths[order]
        numbers = (np.cumsum(lengths) - lengths) // words
        return iter(np.split(order, np.flatnonzero(np.diff(numbers)) + 1) if len(order) else [])


@dataclass(frozen=True)
class Layout:
    """Which indices a network needs. In each, the index after the last token stands for padding."""

    window: int
    recurrent: bool

    def inputs(self, encoded: Encoded, passages: Passages) -> tuple[Inputs, Indices]:
        """Build a network's inputs for the passages. Also return which encoded tokens its words are."""
        starts, lengths, inputs = passages.starts, passages.lengths, Inputs()
        if passages.predicates is not None:
            starts, firsts, shared = np.unique(starts, return_index=True, return_inverse=True)
            lengths = lengths[firsts]
            offsets = (np.cumsum(lengths) - lengths)[shared]
            inputs["words"] = ranges(offsets, passages.lengths)
            inputs["predicates"] = np.repeat(
                offsets + passages.predicates - passages.starts, passages.lengths
            )
            inputs["role_grid"], inputs["role_cells"] = _grid(passages.lengths)
        tokens = ranges(starts, lengths)
        inputs["vectors"] = encoded.vectors.take(encoded.word_of_token[tokens], axis=0)
        inputs["ids"] = encoded.ids.take(tokens, axis=0)
        inputs["windows"] = _windows(lengths, self.window)
        if self.recurrent:
            inputs["grid"], inputs["cells"] = _grid(lengths)
        return inputs, tokens


def _windows(lengths: Indices, width: int) -> Indices:
    total, reach = int(lengths.sum()), width // 2
    places = np.arange(total) + np.repeat(np.arange(len(lengths)) * reach, lengths)
    padded = np.full(total + reach * (len(lengths) + 1), total)
    padded[places + reach] = np.arange(total)
    return padded.take(places[:, None] + np.arange(width))


def _grid(lengths: Indices) -> tuple[Indices, Indices]:
    """The token at each (step, sequence), forwards and backwards; and the cell of each token in each."""
    total, count = int(lengths.sum()), len(lengths)
    steps, sequences = ranges(np.zeros_like(lengths), lengths), np.repeat(np.arange(count), lengths)
    cells = np.stack([steps, lengths[sequences] - 1 - steps]) * count + sequences
    grid = np.full((2, lengths.max() * count), total)
    grid[0, cells[0]] = grid[1, cells[1]] = np.arange(total)
    return grid.reshape(2, -1, count), cells
