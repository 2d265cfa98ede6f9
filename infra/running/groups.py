"""Processes that run one unit together, and sum their gradients through `torch.distributed`.

Ray places them and watches them. They listen only on their own node's address in the cluster, which in an
embedded Ray is loopback.
"""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import WordbreedError


class MemberLost(WordbreedError):
    """Another member of the group stopped answering. The runner tries the unit again."""


@dataclass(frozen=True)
class Member:
    rank: int
    size: int
    host: str
    """This node's address."""
    meeting: tuple[str, int]
    """Where the first member listens."""
    seconds: float
    """How long to wait for the others."""
    listener: socket.socket | None = None
    """The first member's."""

    def share(self, count: int) -> slice:
        """This member's part of `count` things."""
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)


@contextmanager
def joined(member: Member | None, device: str) -> Iterator[None]:
    """Within the block, `sum_gradients` and `gather_packets` reach the member's group."""
    if member is None:
        yield
        return
    import psutil
    from torch import distributed

    # Both libraries would otherwise choose an interface by the machine's name.
    interfaces = psutil.net_if_addrs().items()
    interface = next(name for name, found in interfaces if any(each.address == member.host for each in found))
    os.environ["GLOO_SOCKET_IFNAME"] = interface
    os.environ.setdefault("NCCL_SOCKET_IFNAME", f"={interface}")
    timeout, listener = timedelta(seconds=member.seconds), member.listener
    backend = "nccl" if device == "cuda" else "gloo"
    with _noticing_loss():
        store = distributed.TCPStore(  # type: ignore[attr-defined]
            *member.meeting,
            member.size,
            bool(listener),
            timeout,
            master_listen_fd=listener.detach() if listener else None,
        )
        distributed.init_process_group(
            backend, store=store, rank=member.rank, world_size=member.size, timeout=timeout
        )
    try:
        yield
    finally:
        distributed.destroy_process_group()


def sum_gradients(rows: Any, touched: Any, dense: Any) -> None:
    """Sum a step's gradients over the group, in place. Only the rows that someone touched travel."""
    from torch import distributed

    own = touched != 0
    with _noticing_loss():
        distributed.all_reduce(touched, distributed.ReduceOp.MAX)
        index = touched.nonzero()[:, 0]
        # In bfloat16, as the products that gave them were, which halves the bytes.
        sent = rows.index_select(0, index).bfloat16().masked_fill_(~own[index, None], 0)
        for work in [distributed.all_reduce(each, async_op=True) for each in (sent, dense)]:
            work.wait()
    rows.index_copy_(0, index, sent.float())


def gather_packets(packet: NDArray[np.uint8]) -> Callable[[], list[NDArray[np.uint8]]]:
    """Start to swap packets of one size with the group, and return a function that waits for them all."""
    import torch
    from torch import distributed

    packets = [torch.empty(len(packet), dtype=torch.uint8) for _ in range(distributed.get_world_size())]
    with _noticing_loss():
        work = distributed.all_gather(packets, torch.from_numpy(packet), async_op=True)

    def wait() -> list[NDArray[np.uint8]]:
        with _noticing_loss():
            work.wait()
        return [each.numpy() for each in packets]

    return wait


@contextmanager
def _noticing_loss() -> Iterator[None]:
    import torch

    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:  # Gloo's are of no narrower kind
        raise MemberLost(" ".join(str(error).split())[:200]) from error
