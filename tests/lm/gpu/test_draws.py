import numpy as np
import pytest

from wordbreed.lm.gpu.sampler import GpuSampler
from wordbreed.lm.sampling.sampler import Distribution, WindowSampler


@pytest.mark.parametrize(("length", "subsample", "width"), [(3000, 1e-3, 11), (700, 0, 3), (4, 0, 7)])
def test_the_card_draws_what_the_host_draws(device, length, subsample, width):
    counts = 1 / np.arange(1.0, 1001)
    ids = np.random.default_rng(length).choice(1000, length, p=counts / counts.sum()).astype(np.int32)
    ids[0] = 5  # windows must also stop at the ends of a block with no PADDING there
    text = ids, Distribution.of(counts, subsample, 0.75), [3, length]
    host, gpu = WindowSampler(*text), GpuSampler(*text, device)
    assert gpu.batches(100) == host.batches(100) > 0
    for first in (0, 1, 2**27):  # the last counts past 32 bits
        assert gpu.windows(first, 3, 200, width).tolist() == host.windows(first, 3, 200, width).tolist()
        assert gpu.negatives(first, 3, 7, 33).tolist() == host.negatives(first, 3, 7, 33).tolist()


def test_a_block_with_no_centre_has_no_batch(device):
    distribution = Distribution.of(np.ones(5), 0, 0.75)
    assert GpuSampler(np.int32([0, 1, 1, 0]), distribution, [0], device).batches(8) == 0
