"""Word vectors from a ranking-loss window network, with hyperparameters bred on Ray."""

from importlib import import_module
from typing import Any

# Each name is imported when first used, so that `import wordbreed` loads nothing heavy.
_MODULES = {
    "load": "lm.vectors.loading",
    "Vectors": "lm.vectors.table",
    "export": "lm.vectors.exporting",
    "evaluate": "pipeline.evaluation",
    "train_tagger": "pipeline.taggers",
    "load_tagger": "tagging.models",
    "Sentence": "tagging.sentence",
    "tag": "tagging.streaming",
    "evaluate_tagger": "tagging.evaluation",
    "train_arabic": "pipeline.arabic",
    "train_arabic_analyser": "pipeline.arabic",
    "project_to_arabic": "pipeline.arabic",
    "mine_arabic_names": "pipeline.arabic",
    "run": "pipeline.job",
    "prepare": "pipeline.job",
    "train": "pipeline.job",
    "breed": "pipeline.job",
    "status": "pipeline.status",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
