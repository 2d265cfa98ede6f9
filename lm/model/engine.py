"""What training needs of an engine, which holds the weights on a device and takes steps on them."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from ...data.artifacts import Ids
from ...infra.jit import Bytes
from ..sampling.sampler import Distribution
from .state import Floats, Weights

Exchange = Callable[[Any, Any, Any], None]
"""Sums a step's gradients over the processes that share it, in place: the rows', which rows have one, and
the dense weights'. They are tensors. A row without a gradient may hold anything."""
Gather = Callable[[Bytes], Callable[[], list[Bytes]]]
"""Starts to send a packet to those processes. What it returns waits for all their packets, in rank order."""


class Engine(Protocol):
    name: str
    fallback: str | None
    """Why this is not the engine that was asked for."""

    def train(self, windows: Ids, negatives: Ids, rates: Floats) -> Floats:
        """A step for each of `windows` [steps, batch, width] and `negatives` [steps, groups, each].

        Returns each batch's mean loss before its step.
        """

    def losses(self, windows: Ids, negatives: Ids) -> Floats:
        """Each window's mean loss, with no step."""

    def edit_table(self, edit: Callable[[Floats], None]) -> None:
        """Let `edit` change the vectors, on the host, with their columns padded to a multiple of 16."""

    def weights(self) -> Weights:
        """A copy of the weights, on the host."""


class Batches(Protocol):
    """A `sampler.WindowSampler`, or its like on a device, whose arrays are those that its engine takes."""

    def batches(self, batch: int) -> int: ...

    def windows(self, first: int, count: int, batch: int, width: int, share: slice = ...) -> Any: ...

    def negatives(self, first: int, count: int, groups: int, each: int) -> Any: ...


@runtime_checkable
class SamplingEngine(Engine, Protocol):
    def block(self, ids: Ids, distribution: Distribution, key: list[int]) -> Batches:
        """Send a block to the engine's device. Another thread may call this during training."""
