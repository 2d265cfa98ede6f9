"""`Vectors`: words and their table, with look-up, encoding, neighbours and analogies.

A word goes through `lookup` to its row. One without a row gets a vector from `composer`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from ..data.text.normaliser import SPECIALS, Normaliser
from ..infra.errors import require
from ..infra.records import Record
from .arrays import Bytes, Rows, Table, inverse_norms, unit
from .composer import Composer
from .lookup import Lookup
from .ngrams import HashedNgrams, Ngrams
from .search import nearest

if TYPE_CHECKING:
    import torch

Text = str | Sequence[str]
"""Raw text, or its tokens."""
Neighbours = list[tuple[str, float]]
MOST_WORDS_FITTED = 200_000


class Batch(NamedTuple):
    ids: Rows
    """A row for each text, filled up with the padding id."""
    lengths: Rows
    tokens: list[list[str]]


class SurfaceForms(NamedTuple):
    """The corpus's own spellings, commonest first, and the row of each."""

    packed: Bytes
    rows: Rows


@dataclass(eq=False, repr=False)
class Vectors:
    """`Vectors(words, table)` is enough; `wordbreed.load` fills in the rest."""

    words: list[str]
    table: Table
    normaliser: Normaliser | None = None
    pieces_model: bytes | None = None
    """The sentencepiece model, if the rows are pieces and not words."""
    composer: Ngrams | HashedNgrams | Composer | None = None
    """What gives unknown words their vectors. Without trained n-grams, one is fitted when first needed."""
    forms: SurfaceForms | None = None
    provenance: Record = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.table = np.ascontiguousarray(self.table, np.float32)
        if self.table.ndim != 2 or len(self.table) != len(self.words):
            raise ValueError(f"{len(self.words)} words cannot have a table of shape {self.table.shape}")

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} words, {self.dimensions} dimensions)"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return self.row(word) is not None

    def __getitem__(self, word: str) -> Table:
        vector: Table = self.vectors([word])[0]
        return vector

    @property
    def dimensions(self) -> int:
        return int(self.table.shape[1])

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.words, self.normaliser, self.pieces_model)

    def row(self, word: str) -> int | None:
        """A word's row, or None if it is outside the dictionary."""
        return self.lookup.row(word)

    def vectors(self, words: Sequence[str]) -> Table:
        """A vector for each word: its row, or else one composed from its spelling."""
        places: dict[str, int] = {}
        order = [places.setdefault(word, len(places)) for word in words]
        return self.vectors_of_distinct(list(places))[order]

    def vectors_of_distinct(self, words: list[str], keys: list[str] | None = None) -> Table:
        """`keys` are the normaliser's, if the caller has them."""
        rows = self.lookup.rows(words, keys)
        found = self.table.take(rows, axis=0).astype(np.float32, copy=False)
        if missing := np.flatnonzero(rows < 0).tolist():
            found[missing] = self._compose([words[index] for index in missing])
        return found

    def _compose(self, words: list[str]) -> Table:
        if self.pieces_model:
            spelled = self.lookup.piece_rows(words)
            lengths = np.array(list(map(len, spelled)))
            pieces = self.table[list(chain.from_iterable(spelled))].astype(np.float32)
            means: Table = np.add.reduceat(pieces, np.cumsum(lengths) - lengths) / lengths[:, None].astype(
                "f"
            )
            return means
        row_of = self.lookup.index.get if self.normaliser else self.row  # a part of a key is a key
        return self.fitted_composer().compose(list(map(self.lookup.key, words)), row_of, self.table)

    def fitted_composer(self) -> Ngrams | HashedNgrams | Composer:
        if self.composer is None:
            rows = [row for row, word in enumerate(self.words[:MOST_WORDS_FITTED]) if word not in SPECIALS]
            self.composer = Composer.fit([self.words[row] for row in rows], self.table[rows])
        return self.composer

    def similarity(self, first: str, second: str) -> float:
        one, other = unit(self.vectors([first, second]))
        return float(one @ other)

    def neighbours(self, word: str, count: int = 10) -> Neighbours:
        """The closest other words, with their cosines."""
        return self.neighbours_of_each([word], count)[0]

    def neighbours_of_each(self, words: Sequence[str], count: int = 10) -> list[Neighbours]:
        """Far quicker than `neighbours` in a loop."""
        return self._closest(self.vectors(words), [[word] for word in words], count)

    def analogy(self, a: str, b: str, c: str, count: int = 10) -> Neighbours:
        """`a` is to `b` as `c` is to what? `analogy("man", "king", "woman")` should find `queen`."""
        first, second, third = unit(self.vectors([a, b, c]))
        return self._closest((second - first + third)[None], [[a, b, c]], count)[0]

    def _closest(self, queries: Table, asked: list[list[str]], count: int) -> list[Neighbours]:
        require(count >= 1, "count", count, "ask for 1 or more")
        spare = len(self.lookup.specials) + max(map(len, asked), default=0)
        rows, cosines = nearest(self.table, self._inverse_norms, queries, count + spare)
        answers = []
        for words, its_rows, its_cosines in zip(asked, rows.tolist(), cosines.tolist(), strict=True):
            left_out = {*self.lookup.specials, *map(self.row, words)}
            found = zip(its_rows, its_cosines, strict=True)
            answers.append(
                [(self.words[row], cosine) for row, cosine in found if row not in left_out][:count]
            )
        return answers

    @cached_property
    def _inverse_norms(self) -> Table:
        return inverse_norms(self.table)

    def tokens(self, text: Text) -> list[str]:
        if not isinstance(text, str):
            return list(text)
        return [text[start:end] for start, end in (self.normaliser or Normaliser()).split(text)]

    def encode(self, texts: Iterable[Text]) -> Batch:
        """Ids for `embedding()`. A word without a row is `unknown_id`; `embed` composes it."""
        tokens = self.tokens_of_each(texts)
        flat = [token for text in tokens for token in text]
        ids = {token: self.unknown_id if (row := self.row(token)) is None else row for token in set(flat)}
        values = np.fromiter(map(ids.__getitem__, flat), np.int64, len(flat))
        return Batch(*_padded(values, tokens, self.padding_id), tokens)

    def embed(self, texts: Iterable[Text]) -> tuple[Table, Rows]:
        """Vectors shaped (texts, longest, dimensions), with zeros past each text's end, and the lengths."""
        tokens = self.tokens_of_each(texts)
        return _padded(self.vectors([token for text in tokens for token in text]), tokens, 0)

    def tokens_of_each(self, texts: Iterable[Text]) -> list[list[str]]:
        if isinstance(texts, str):
            raise TypeError("Give a list of texts, even for one: [text].")
        return [self.tokens(text) for text in texts]

    @property
    def unknown_id(self) -> int:
        return self.lookup.index.get("UNKNOWN", len(self))

    @property
    def padding_id(self) -> int:
        return self.lookup.index.get("PADDING", max(len(self), self.unknown_id + 1))

    def embedding(self, *, freeze: bool = True) -> "torch.nn.Embedding":
        """A copy of the table for the ids of `encode`."""
        import torch

        weights = torch.tensor(self.with_specials().table)
        layer: torch.nn.Embedding = torch.nn.Embedding.from_pretrained(weights, freeze, self.padding_id)
        return layer

    def with_specials(self) -> Self:
        """These vectors, with UNKNOWN (the mean of the last fifth) and PADDING (zeros) added if absent."""
        rarest = self.table[-max(len(self) // 5, 1) :].mean(axis=0, dtype=np.float64)
        rows = {"UNKNOWN": rarest, "PADDING": np.zeros_like(rarest)}
        absent = [word for word in rows if word not in self.lookup.index]
        return self._appended(absent, np.array([rows[word] for word in absent], np.float32))

    def extended(self, words: Iterable[str]) -> Self:
        """These vectors, with a composed row for each of `words` that has none. Other rows keep their ids.

        The new ids follow the order of `words`, so a model that is saved should use `WordEmbedding` instead.
        """
        new = {self.lookup.key(word): word for word in dict.fromkeys(words) if word not in self}
        return self._appended(list(new), self.vectors(list(new.values())))

    def _appended(self, words: list[str], rows: Table) -> Self:
        return replace(self, words=self.words + words, table=np.vstack([self.table, rows])) if words else self


def _padded(values: np.ndarray, tokens: list[list[str]], fill: int) -> tuple[np.ndarray, Rows]:
    lengths = np.array([len(text) for text in tokens], np.int64)
    filled = np.arange(lengths.max(initial=0)) < lengths[:, None]
    padded = np.full(filled.shape + values.shape[1:], fill, values.dtype)
    padded[filled] = values
    return padded, lengths
