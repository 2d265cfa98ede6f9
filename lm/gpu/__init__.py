"""The training step on an NVIDIA card. Only `card` may be imported where Triton is absent."""
