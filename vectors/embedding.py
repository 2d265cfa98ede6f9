"""A torch module from words to vectors, whose `state_dict` holds the dictionary as well as the weights."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .formats.native_format import read_native, write_native
from .table import Text, Vectors


class WordEmbedding(torch.nn.Module):
    """Takes texts, raw or as tokens, and gives their vectors and lengths, as `Vectors.embed` does.

    Unless it is frozen, the rows of the dictionary's words are trained. Other words' vectors are composed
    from their spelling, and stay as they are.
    """

    def __init__(self, vectors: Vectors, *, freeze: bool = True) -> None:
        super().__init__()
        if not vectors.pieces_model:
            vectors.fitted_composer()  # now, so that it is saved with the rest
        self.vectors = replace(vectors, forms=None, provenance={})
        self.weight = torch.nn.Parameter(torch.tensor(vectors.table), requires_grad=not freeze)
        self.register_load_state_dict_pre_hook(_take_saved_rows)

    @property
    def embedding_dim(self) -> int:
        return self.weight.shape[1]

    def forward(self, texts: Iterable[Text]) -> tuple[torch.Tensor, torch.Tensor]:
        """Vectors shaped (texts, longest, dimensions), with zeros past each text's end, and the lengths."""
        tokens = self.vectors.tokens_of_each(texts)
        words = [word for text in tokens for word in text]
        rows, device = self.vectors.lookup.rows(words), self.weight.device
        found = torch.nn.functional.embedding(torch.from_numpy(rows.clip(0)).to(device), self.weight)
        if missing := np.flatnonzero(rows < 0).tolist():
            composed = self.vectors.vectors([words[place] for place in missing])
            found[missing] = torch.from_numpy(composed).to(found)
        lengths = torch.tensor([len(text) for text in tokens], dtype=torch.int64)
        filled = torch.arange(max(map(len, tokens), default=0)) < lengths[:, None]
        padded = found.new_zeros((*filled.shape, self.embedding_dim))
        padded[filled.to(device)] = found
        return padded, lengths

    def extra_repr(self) -> str:
        return repr(self.vectors)

    def get_extra_state(self) -> torch.Tensor:
        """Our safetensors file, as bytes in a tensor, which loads without running any code."""
        with tempfile.TemporaryDirectory() as folder:
            write_native(path := Path(folder, "vectors"), self.vectors)
            return torch.from_numpy(np.fromfile(path, np.uint8))

    def set_extra_state(self, state: torch.Tensor) -> None:
        with tempfile.TemporaryDirectory() as folder:
            state.cpu().numpy().tofile(path := Path(folder, "vectors"))
            self.vectors = read_native(path, "The saved WordEmbedding", Vectors)


def _take_saved_rows(module: WordEmbedding, state: dict[str, Any], prefix: str, *_: object) -> None:
    """The saved dictionary replaces the module's, and may have another size."""
    saved = state.get(f"{prefix}weight")
    if saved is not None and f"{prefix}_extra_state" in state and len(saved) != len(module.weight):
        module.weight.data = module.weight.new_zeros((len(saved), module.embedding_dim))
        module.weight.grad = None
