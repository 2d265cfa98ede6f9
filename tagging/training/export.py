"""From trained networks to the ONNX graph of one task. An ensemble's graph averages their scores."""

import io
import warnings
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..inference.onnx_graph import Graph
from ..inference.passages import Inputs
from .layers import Linear
from .network import Network

OPSET = 17


class _Scores(nn.Module):
    def __init__(self, networks: Sequence[Network], task: int, names: list[str]) -> None:
        super().__init__()
        self.networks, self.task, self.names = nn.ModuleList(networks), task, names

    def forward(self, *arrays: Tensor) -> Tensor:
        batch = dict(zip(self.names, arrays, strict=True))
        first, *others = (network(self.task, batch)[0] for network in self.networks)
        scores: Tensor = sum(others, first) / len(self.networks) if others else first
        return scores


@torch.no_grad()
def export(networks: Sequence[Network], task: int, samples: Sequence[Inputs]) -> Graph:
    """`samples` show how large each layer's inputs get."""
    batches = [tuple(map(torch.as_tensor, inputs.values())) for inputs in samples]
    names = list(samples[0])
    scores = _Scores(networks, task, names).cpu().eval()
    layers = [layer for layer in scores.modules() if isinstance(layer, Linear)]
    for layer in layers:
        layer.measuring = True
    for batch in batches:
        scores(*batch)
    for layer in layers:
        layer.measuring = False
    # Only the number of tokens, steps and sequences varies.
    axes = {name: [1, 2] if "grid" in name else [1] if "cells" in name else [0] for name in names}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter takes a fraction of a second, and lets a layer choose its own operators.
        torch.onnx.export(
            scores,
            batches[0],
            file,  # type: ignore[arg-type]
            input_names=names,
            output_names=["scores"],
            dynamic_axes={**axes, "scores": [0]},
            opset_version=OPSET,
            dynamo=False,
        )
    return Graph(file.getvalue())
