"""An engine holds the weights on a device and takes steps on them."""

from typing import Protocol

from ..data.files import Ids
from .settings import TrainSettings
from .state import Floats, Weights


class Engine(Protocol):
    def train(self, windows: Ids, negatives: Ids, rates: Floats) -> Floats:
        """A step for each of `windows` [steps, batch, width] and `negatives` [steps, groups, each].

        The result is each window's mean loss before its step.
        """

    def losses(self, windows: Ids, negatives: Ids) -> Floats:
        """The same losses, with no step."""

    def weights(self) -> Weights:
        """A copy of the weights, on the host."""


def open_engine(weights: Weights, settings: TrainSettings) -> Engine:
    """The engine for `settings.device`, which the caller has resolved to `cpu` or `cuda`."""
    if settings.device == "cuda":
        from .reference import ReferenceEngine

        return ReferenceEngine(weights, settings, "cuda")
    from .cpu.engine import CpuEngine

    return CpuEngine(weights, settings)
