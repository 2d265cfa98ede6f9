"""The draws of `lm/sampling/sampler.py`, bit for bit, from a block of ids that lies on the GPU."""

# Triton reads annotations as its own types, so kernels have none.
# mypy: allow-untyped-defs, allow-incomplete-defs

from functools import cached_property

import torch
import triton
import triton.language as tl
from torch import Tensor

from ...data.artifacts import Ids
from ..sampling.sampler import ALL, CERTAIN, Distribution, hash_keys, scattering_stride
from .streams import send

TILE = tl.constexpr(512)
LOW_BITS = tl.constexpr(CERTAIN - 1)


class GpuSampler:
    """Making one only copies, so any thread may. The kernels run in the thread that trains."""

    def __init__(self, ids: Ids, distribution: Distribution, key: list[int], device: str) -> None:
        arrays = (ids, distribution.keep, distribution.alias, hash_keys(key))
        self.ids, self.keep, self.alias, self.keys = (send(torch.from_numpy(each), device) for each in arrays)

    @cached_property
    def centres(self) -> Tensor:
        kept = torch.empty_like(self.ids, dtype=torch.int8)
        _mark_centres[_grid(len(kept))](self.ids, self.keep, self.keys, kept, len(kept))
        return kept.nonzero().flatten()

    @cached_property
    def stride(self) -> int:
        return scattering_stride(len(self.centres))

    def batches(self, batch: int) -> int:
        return -(-len(self.centres) // batch)

    def windows(self, first: int, count: int, batch: int, width: int, share: slice = ALL) -> Tensor:
        windows, kept = self.ids.new_empty(count, batch, width), len(self.centres)
        start = first * batch * self.stride % kept
        _fill_windows[_grid(count * batch)](
            self.ids, self.centres, windows, len(self.ids), kept, start, self.stride, count * batch, width
        )
        return windows[:, share]

    def negatives(self, first: int, count: int, groups: int, each: int) -> Tensor:
        negatives = self.ids.new_empty(count, groups, each)
        _fill_negatives[_grid(negatives.numel())](
            self.alias, self.keys, negatives, len(self.alias), first * groups * each, negatives.numel()
        )
        return negatives


def _grid(count: int) -> tuple[int]:
    return (triton.cdiv(count, TILE.value),)


@triton.jit
def _tile():
    return tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)


@triton.jit
def _hash(key, counters):
    bits = key + counters.to(tl.uint64) * 0x9E3779B97F4A7C15
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits ^ (bits >> 31)


# Triton would compile a kernel again whenever one of these numbers was 1 or a multiple of 16.
@triton.jit(do_not_specialize=["length"])
def _mark_centres(ids, keep, keys, kept, length):
    places = _tile()
    thresholds = tl.load(keep + tl.load(ids + places, places < length, 0))
    tl.store(kept + places, _hash(tl.load(keys), places) >> 33 < thresholds.to(tl.uint64), places < length)


@triton.jit(do_not_specialize=["length", "kept", "start", "stride", "count", "width"])
def _fill_windows(ids, centres, windows, length, kept, start, stride, count, width):
    rows = _tile()
    places = tl.load(centres + (start + rows * stride) % kept)
    middles = windows + rows * width + width // 2
    left = tl.load(ids + places)
    right = left
    tl.store(middles, left, rows < count)
    # PADDING is 0, and carries on to the window's edge.
    for away in range(1, width // 2 + 1):
        left = tl.load(ids + tl.maximum(places - away, 0), left != 0, 0)
        right = tl.load(ids + tl.minimum(places + away, length - 1), right != 0, 0)
        tl.store(middles - away, left, rows < count)
        tl.store(middles + away, right, rows < count)


@triton.jit(do_not_specialize=["words", "first", "count"])
def _fill_negatives(alias, keys, negatives, words, first, count):
    places = _tile()
    bits = _hash(tl.load(keys + 1), first + places)
    rows = ((bits >> 32) * words.to(tl.uint64) >> 32).to(tl.int64)
    stays = bits & LOW_BITS < tl.load(alias + 2 * rows).to(tl.uint64)
    others = tl.load(alias + 2 * rows + 1).to(tl.int64)
    tl.store(negatives + places, tl.where(stays, rows, others).to(tl.int32), places < count)
