"""A network's training after its latest epoch, kept in the model's folder until the model is written.

A checkpoint is named by everything that decides the weights, so other data or settings never meet it.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor

from ...infra.storage.store import Store
from ...infra.storage.tensors import save_tensors
from ..inference.model_files import CHECKPOINTS

RECIPE = 2  # raise it when the same data and settings come to give other weights


class Progress(NamedTuple):
    epoch: int = 0
    best_epoch: int = 0
    best_score: float = -1.0


@dataclass(frozen=True)
class Checkpoint:
    store: Store
    name: str

    @classmethod
    def of(cls, store: Store, decisive: Iterable[object]) -> Self:
        """Of `decisive`, an array counts by its bytes and anything else by its `repr`."""
        digest = hashlib.sha256(bytes([RECIPE]))
        for part in decisive:
            digest.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
        return cls(store, f"{CHECKPOINTS}/{digest.hexdigest()[:16]}.safetensors")

    def save(self, progress: Progress, tensors: dict[str, Tensor]) -> None:
        arrays = {name: each.detach().cpu().numpy() for name, each in tensors.items()}
        with self.store.writing(self.name) as path:
            save_tensors(path, arrays, "wordbreed", json.dumps(progress))

    def load(self) -> tuple[Progress, dict[str, Tensor]] | None:
        """None if there is none, or it is not as it was written."""
        if not (self.store.is_file(self.name) and self.store.owns(self.name)):
            return None
        with safe_open(self.store.fetch(self.name), "numpy") as file:
            tensors = {name: torch.tensor(file.get_tensor(name)) for name in file.keys()}  # noqa: SIM118 (not a dict)
            return Progress(*json.loads(file.metadata()["wordbreed"])), tensors
