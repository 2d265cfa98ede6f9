"""What `wordbreed arabic train` and `wordbreed arabic analyser` can be told."""

from dataclasses import dataclass, field
from typing import Literal

from ...infra.errors import require
from ..settings import TaggerSettings, preset

WORD = "word"
"""The group of features that every classifier has."""
BASE = ("context", "ngrams", "gazetteers", "pos", "chunk", "morphology", "capitals")
PROJECTED = ("projected_names", "projected_contexts")
SYNTACTIC = ("heads", "first_label", "higher_labels", "projected_syntax")
EXTENDED = (*BASE, *PROJECTED, *SYNTACTIC)
SETS = {"base": BASE, "no_syntax": (*BASE, *PROJECTED), "extended": EXTENDED}
NEED_ANALYSIS = ("pos", "chunk", "morphology", *SYNTACTIC)


def groups_in(features: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(group for name in features for group in SETS.get(name, (name,))))


def _check_features(setting: str, features: tuple[str, ...]) -> None:
    known = (*SETS, *EXTENDED)
    require(set(features) <= set(known), setting, features, f"choose among {', '.join(known)}")


def _check_network(network: TaggerSettings) -> None:
    require(not network.columns, "network.columns", network.columns, "Arabic models do not use it")


@dataclass(frozen=True)
class ArabicSettings:
    system: Literal["best", "network", "classifiers", "frequency"] = "best"
    """`classifiers` is the paper's system and `frequency` its baseline. `best`: with vectors, the network."""
    features: tuple[str, ...] = ("no_syntax",)
    """The groups that the classifiers choose from, or the sets `base`, `no_syntax` and `extended`."""
    learner: Literal["best", "svm", "crf"] = "best"
    """What each class's classifier is. `best` tries both on dev."""
    select: bool = True
    """Choose each class's features on dev; otherwise all are used."""
    dev_share: float = 0.15
    """Without a dev file, the share of train on which classifiers are chosen. They then learn from all."""
    network_features: tuple[str, ...] = ("gazetteers", "capitals", "projected_names")
    """The groups that the network sees beside vectors and spelling. Any that need an analysis are slow."""
    network: TaggerSettings = field(default=preset("default", ["ner"]))

    def __post_init__(self) -> None:
        _check_features("features", self.features)
        _check_features("network_features", self.network_features)
        _check_network(self.network)
        require(0.01 <= self.dev_share <= 0.9, "dev_share", self.dev_share, "use 0.01 to 0.9")


def arabic_preset(name: str = "default") -> ArabicSettings:
    """The network has the general tagger's preset. `paper` is Benajiba et al.'s classifiers."""
    if name == "paper":
        return ArabicSettings(system="classifiers", features=("extended",))
    return ArabicSettings(network=preset(name, ["ner"]))


@dataclass(frozen=True)
class AnalyserSettings:
    parser_epochs: int = 4
    """The parser's passes over the trees. 0 trains no parser."""
    network: TaggerSettings = field(
        default=TaggerSettings(
            features=("shape", "word", "prefix1", "prefix2", "prefix3", "suffix1", "suffix2", "suffix3"),
            feature_width=12,
            window=3,
            hidden=192,
            activation="hardtanh",
            loss="word",
            optimiser="adaptive",
            decay=0.05,
            batch=1024,
            side_tasks=0.0,
            dropout=0.15,
            epochs=4,
            rate=5e-3,
            table_rate=3e-3,
            compose=True,
            recurrent=0,
        )
    )

    def __post_init__(self) -> None:
        _check_network(self.network)
        require(0 <= self.parser_epochs <= 1000, "parser_epochs", self.parser_epochs, "use 0 to 1000")
