"""The training step on an NVIDIA GPU. Only `selection` may be imported where Triton is absent."""
