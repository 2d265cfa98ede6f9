"""Word vectors from a ranking-loss window network, with hyperparameters bred on Ray."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .pipeline.api.arabic import mine_arabic_names, project_to_arabic, train_arabic, train_arabic_analyser
    from .pipeline.api.evaluation import evaluate
    from .pipeline.api.taggers import train_tagger
    from .pipeline.catalogue import pin, versions
    from .pipeline.job import breed, prepare, publish, run, train
    from .pipeline.run_folder.status import status
    from .tagging.evaluation import evaluate_tagger
    from .tagging.model_folder import load_tagger
    from .tagging.pipe import tag
    from .tagging.sentence import Sentence
    from .vectors.embedding import WordEmbedding
    from .vectors.formats.exporting import export
    from .vectors.formats.loading import load
    from .vectors.table import Vectors

__all__ = [
    "Sentence", "Vectors", "WordEmbedding", "breed", "evaluate", "evaluate_tagger", "export", "load",
    "load_tagger", "mine_arabic_names", "pin", "prepare", "project_to_arabic", "publish", "run", "status",
    "tag", "train", "train_arabic", "train_arabic_analyser", "train_tagger", "versions",
]  # fmt: skip
# Each name is imported when first used, so that `import wordbreed` loads nothing heavy.
_MODULES = {
    "pipeline.api.arabic": "mine_arabic_names project_to_arabic train_arabic train_arabic_analyser",
    "pipeline.api.evaluation": "evaluate",
    "pipeline.api.taggers": "train_tagger",
    "pipeline.catalogue": "pin versions",
    "pipeline.job": "breed prepare publish run train",
    "pipeline.run_folder.status": "status",
    "tagging.evaluation": "evaluate_tagger",
    "tagging.model_folder": "load_tagger",
    "tagging.pipe": "tag",
    "tagging.sentence": "Sentence",
    "vectors.embedding": "WordEmbedding",
    "vectors.formats.exporting": "export",
    "vectors.formats.loading": "load",
    "vectors.table": "Vectors",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
