"""The one definition of the networks. Training runs it in torch, and tagging runs its ONNX export.

All tasks share the words' layers: look-up tables, and a linear layer over a window. A window task adds
the activation and a linear layer. Roles add the distances, and a view of the whole sentence.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import hardtanh

from ..features.encoder import Encoder
from ..sentence import ROLES
from ..settings import TaggerSettings
from .examples import Examples
from .layers import BothWays, Dropout, Linear, gather, max_over_positions, padded

InputTensors = Mapping[str, Tensor]
RANDOM_DIMENSIONS = 50
FURTHEST = 20  # distances beyond this are all the same
FEATURE_SCALE, VECTOR_SCALE = 0.1, 0.5


class LookUp(nn.Module):
    """Each word's vector and discrete features, concatenated."""

    def __init__(self, encoder: Encoder, settings: TaggerSettings) -> None:
        super().__init__()
        vectors, features = encoder.vectors, len(encoder.vocabularies)
        self.scale = VECTOR_SCALE / max(float(vectors.table[:20_000].std()), 1e-6) if vectors else 0.0
        self.width = vectors.dimensions if vectors else 0
        self.tuning = None
        if settings.vectors == "tuned" or not vectors:
            # The first feature is the word. Its row here is what training adds to its vector.
            self.width = self.width or RANDOM_DIMENSIONS
            rows = torch.randn(features + len(encoder.vocabularies[0]), self.width)
            self.tuning = nn.Parameter(rows * (0 if vectors else FEATURE_SCALE))
        self.skipped = int(self.tuning is not None and "word" not in settings.features)
        self.table = nn.Parameter(torch.randn(encoder.rows, settings.feature_width) * FEATURE_SCALE)
        self.width += (features - self.skipped) * settings.feature_width
        self.discrete = features > self.skipped

    def forward(self, batch: InputTensors) -> Tensor:
        ids = batch["ids"]
        parts = [batch["vectors"] * self.scale] if self.scale else []
        if self.tuning is not None:
            parts = [sum(parts, gather(self.tuning, ids[:, 0]))]
        if self.discrete:
            parts.append(gather(self.table, ids[:, self.skipped :] if self.skipped else ids).flatten(1))
        return torch.cat(parts, 1)


class WordLayers(nn.Module):
    def __init__(self, encoder: Encoder, settings: TaggerSettings) -> None:
        super().__init__()
        self.look_up, self.dropout = LookUp(encoder, settings), Dropout(settings.dropout)
        self.activation = torch.relu if settings.activation == "relu" else hardtanh
        self.mix = Linear(self.look_up.width, settings.mix) if settings.mix else None
        narrow = settings.mix or self.look_up.width
        self.padding = nn.Parameter(torch.zeros(1, narrow))
        self.width = settings.hidden
        self.window = Linear(narrow * settings.window, self.width)
        sizes = [narrow] + [self.width] * settings.layers if settings.recurrent else []
        self.lstms = nn.ModuleList(BothWays(size, settings.recurrent) for size in sizes)
        self.joins = nn.ModuleList(Linear(2 * settings.recurrent, self.width) for _ in sizes)

    def forward(self, batch: InputTensors) -> Tensor:
        """The words' part of the convolution, before its activation. An LSTM adds what lies further off."""
        words: Tensor = self.dropout(self.look_up(batch))
        if self.mix:
            words = self.activation(self.mix(words))
        rows: Tensor = self.window(torch.cat([words, self.padding.to(words.dtype)], 0), batch["windows"])
        for depth, (lstm, join) in enumerate(zip(self.lstms, self.joins, strict=True)):
            rows = rows + join(lstm(self.activate(rows) if depth else words, batch["grid"], batch["cells"]))
        return rows

    def activate(self, rows: Tensor) -> Tensor:
        dropped: Tensor = self.dropout(self.activation(rows))
        return dropped


class WindowHead(nn.Module):
    def __init__(self, words: WordLayers, tags: int, settings: TaggerSettings) -> None:
        super().__init__()
        self.output = Linear(words.width, tags)

    def forward(self, words: WordLayers, rows: Tensor, batch: InputTensors) -> Tensor:
        scores: Tensor = self.output(words.activate(rows))
        return scores


class Distances(nn.Module):
    """What a distance feature adds to a convolution. It depends on nothing else, so it is a table."""

    def __init__(self, width: int, settings: TaggerSettings) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(1, settings.feature_width, 2 * FURTHEST + settings.window))
        self.convolution = nn.Conv1d(settings.feature_width, width, settings.window)

    def forward(self, distances: Tensor) -> Tensor:
        rows = self.convolution(self.table)[0].T.contiguous()
        return gather(rows, distances.clamp(-FURTHEST, FURTHEST) + FURTHEST)


class MaxHead(nn.Module):
    """The paper's sentence network."""

    def __init__(self, words: WordLayers, tags: int, settings: TaggerSettings) -> None:
        super().__init__()
        width = words.width
        self.to_predicate, self.to_word = Distances(width, settings), Distances(width, settings)
        self.hidden, self.output = Linear(width, settings.role_hidden), Linear(settings.role_hidden, tags)
        self.dropout = Dropout(settings.dropout)

    def forward(self, words: WordLayers, rows: Tensor, batch: InputTensors) -> Tensor:
        rows = gather(rows, batch["words"]) + self.to_predicate(batch["words"] - batch["predicates"])
        grid = batch["role_grid"][0]
        steps = torch.arange(grid.shape[0], device=grid.device)
        best = max_over_positions(
            gather(padded(rows, -1e4), grid), self.to_word(steps[None] - steps[:, None])
        )
        rows = gather(best.flatten(0, -2), batch["role_cells"][0])
        scores: Tensor = self.output(self.dropout(hardtanh(self.hidden(rows))))
        return scores


class RecurrentHead(nn.Module):
    """Each word with its predicate and the distance between them, through LSTMs."""

    def __init__(self, words: WordLayers, tags: int, settings: TaggerSettings) -> None:
        super().__init__()
        width = words.width
        units = settings.role_hidden
        self.word, self.predicate = Linear(width, units), Linear(width, units)
        self.to_predicate, self.dropout = Distances(units, settings), Dropout(settings.dropout)
        self.lstms = nn.ModuleList(BothWays(units, units) for _ in range(settings.role_layers))
        self.joins = nn.ModuleList(Linear(2 * units, units) for _ in range(settings.role_layers))
        self.lexical, self.output = Linear(words.look_up.width, units), Linear(units, tags)

    def forward(self, words: WordLayers, rows: Tensor, batch: InputTensors) -> Tensor:
        rows, own, predicates = words.activate(rows), batch["words"], batch["predicates"]
        # Which role an argument has depends on the predicate's own word, which so gets a short way in.
        predicate = self.predicate(rows) + self.lexical(self.dropout(words.look_up(batch)))
        rows = gather(self.word(rows), own) + gather(predicate, predicates)
        rows = rows + self.to_predicate(own - predicates)
        for lstm, join in zip(self.lstms, self.joins, strict=True):
            rows = rows + join(self.dropout(lstm(hardtanh(rows), batch["role_grid"], batch["role_cells"])))
        scores: Tensor = self.output(rows.relu())
        return scores


class TaggingNetwork(nn.Module):
    """The words' layers and, for each task, a head, transitions and the heads of its side tasks."""

    def __init__(self, encoder: Encoder, settings: TaggerSettings, tasks: Sequence[Examples]) -> None:
        super().__init__()
        self.words = WordLayers(encoder, settings)
        roles = MaxHead if settings.roles == "max" else RecurrentHead
        self.heads = nn.ModuleList(
            (roles if each.task == ROLES else WindowHead)(self.words, len(each.labels.tags), settings)
            for each in tasks
        )
        self.transitions = nn.ParameterList(torch.zeros(each.forbidden.shape) for each in tasks)
        self.sides = nn.ModuleList(
            nn.ModuleList(Linear(self.words.width, len(side.tags)) for side in each.sides) for each in tasks
        )

    def forward(self, task: int, batch: InputTensors) -> tuple[Tensor, Tensor]:
        """A task's scores, and the words' layer that they came from."""
        rows = self.words(batch)
        return self.heads[task](self.words, rows, batch), rows
