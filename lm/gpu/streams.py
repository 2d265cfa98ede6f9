"""All that only a real GPU runs: copies that overlap training, and steps replayed as a CUDA graph."""

import gc
import threading
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

# A capture may be spoiled by another thread's calls to CUDA.
_one_at_a_time = threading.Lock()


@cache
def _stream(device: torch.device, purpose: str) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def send(tensor: Tensor, device: str) -> Tensor:
    """Copy beside the kernels that are running. Only the calling thread waits, until the copy is there.

    Its memory may be reused as soon as it is dropped, so keep it until the kernels that read it are done.
    """
    if device == "cpu":
        return tensor
    with _one_at_a_time, torch.cuda.stream(_stream(torch.device(device), "copying")):
        return tensor.to(device)


def record(launch: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """What `launch` would launch, as one call. Nothing runs yet. Its kernels must have run before."""
    # torch's own capture stream stays on the first GPU that the process used.
    graph, stream, collecting = torch.cuda.CUDAGraph(), _stream(device, "capture"), gc.isenabled()
    gc.disable()  # an earlier graph that is collected during a capture spoils it
    try:
        with _one_at_a_time, torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            launch()
    finally:
        if collecting:
            gc.enable()
    return graph.replay
