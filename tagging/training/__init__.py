"""Training a tagger. Only this folder imports torch."""

from .fitting import Resources, fit

__all__ = ["Resources", "fit"]
