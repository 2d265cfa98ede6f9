"""The window network and its training."""
