"""All that only a real card runs: copies that overlap training, and steps replayed as a CUDA graph."""

import threading
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

# A capture may be spoiled by another thread's calls to CUDA.
_one_at_a_time = threading.Lock()


@cache
def _copying_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


def send(tensor: Tensor, device: str) -> Tensor:
    """Copy beside the kernels that are running. Only the calling thread waits, until the copy is there.

    Its memory may be reused as soon as it is dropped, so keep it until the kernels that read it are done.
    """
    if device == "cpu":
        return tensor
    with _one_at_a_time, torch.cuda.stream(_copying_stream()):
        return tensor.to(device)


def record(launch: Callable[[], None]) -> Callable[[], None]:
    """What `launch` would launch, as one call. Nothing runs yet. Its kernels must have run before."""
    graph = torch.cuda.CUDAGraph()
    with _one_at_a_time, torch.cuda.graph(graph, capture_error_mode="thread_local"):
        launch()
    return graph.replay
