"""The fused CPU step: numba kernels from the gather to the update, with no Python in between."""
