"""A tagger's network and recipe. Each task starts from its own defaults, and a preset is only settings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from ..infra.errors import require, require_ranges
from .sentence import ROLES

SPELLING = (
    "caps",
    "shape",
    "word",
    *(f"{end}{size}" for end in ("prefix", "suffix") for size in range(1, 6)),
)


@dataclass(frozen=True)
class TaggerSettings:
    features: tuple[str, ...] = (
        "shape",
        "word",
        "prefix1",
        "prefix3",
        "suffix2",
        "suffix3",
        "suffix4",
        "casing",
        "stems",
    )
    """Of `word`, `caps`, `shape`, `prefix1`-`5`, `suffix1`-`5`, `casing` and, for Arabic, `stems`."""
    columns: tuple[str, ...] = ()
    """Features that must come with the text, such as the parse levels `level0` to `level4`."""
    feature_width: int = 16
    """Numbers in a discrete feature's vector."""
    vectors: Literal["frozen", "tuned"] = "frozen"
    """Whether training changes the word vectors. Without any, random ones are tuned."""
    compose: bool = False
    """Only for vectors without n-grams: compose an unknown word's vector, in place of `UNKNOWN`."""
    mix: int = 128
    """Units of a layer that mixes each word's features before the window. 0 leaves it out."""
    window: int = 3
    """Words that the first hidden layer sees; odd."""
    hidden: int = 256
    """Its units."""
    activation: Literal["relu", "hardtanh"] = "relu"
    """The non-linearity of those two layers."""
    recurrent: int = 48
    """Units, each way, of an LSTM that adds the rest of the sentence to the second. 0 leaves it out."""
    layers: int = 0
    """Further such LSTMs, each reading the layer so far."""
    roles: Literal["max", "recurrent"] = "recurrent"
    """How a word learns of the rest of the sentence and the predicate: by the paper's max, or an LSTM."""
    role_hidden: int = 80
    """Units after the max, or each way in that LSTM."""
    role_layers: int = 2
    """Layers of that LSTM."""
    loss: Literal["sentence", "word"] = "sentence"
    """The likelihood of the whole tag sequence, or of each tag alone."""
    side_tasks: float = 0.3
    """The weight of learning the file's other columns (POS, chunks, parse levels) too, in training only."""
    dropout: float = 0.3
    """The share of inputs and hidden units dropped in training."""
    word_dropout: float = 0.1
    """The share of words made unknown in training."""
    affix_dropout: float = 0.0
    """The share of words whose prefixes and suffixes are made unknown in training."""
    optimiser: Literal["muon", "adaptive", "sgd"] = "muon"
    """`muon` is Muon for hidden layers and AdamW for the rest. `adaptive` is AdamW, and `sgd` the paper's."""
    rate: float = 3e-3
    """The learning rate of the layers."""
    table_rate: float = 2e-3
    """The learning rate of look-up tables and transitions."""
    decay: float = 0.15
    """The weight decay of Muon and AdamW."""
    averaging: float = 1.0
    """The epochs over which weights are averaged. 0 keeps the last."""
    batch: int = 2048
    """Words in a step; for roles, each counts once for each predicate."""
    epochs: int = 20
    """The most passes over the data. An epoch has at least 15 steps, so a small file is repeated."""
    patience: int = 0
    """Stop after this many epochs without a better score on dev, or with 0 never. The best epoch is kept."""
    dev_share: float = 0.05
    """The share of the training sentences kept for dev, if no dev file is given."""
    ensemble: int = 1
    """Networks trained from different seeds, whose scores are averaged."""
    seed: int = 0
    """Decides every random draw."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where to train. `auto` takes a GPU where there is one."""

    def __post_init__(self) -> None:
        require_ranges(
            self,
            "",
            ("feature_width", 1, 1024),
            ("mix", 0, 16384),
            ("window", 1, 99),
            ("hidden", 1, 16384),
            ("layers", 0, 32),
            ("recurrent", 0, 4096),
            ("role_hidden", 1, 4096),
            ("role_layers", 1, 32),
            ("side_tasks", 0, 100),
            ("dropout", 0, 0.9),
            ("word_dropout", 0, 0.9),
            ("affix_dropout", 0, 0.9),
            ("rate", 1e-9, 1),
            ("table_rate", 1e-9, 1),
            ("decay", 0, 1),
            ("averaging", 0, 1000),
            ("batch", 1, 2**20),
            ("epochs", 1, 10_000),
            ("patience", 0, 10_000),
            ("dev_share", 0.001, 0.9),
            ("ensemble", 1, 100),
            ("seed", 0, 2**32),
        )
        require(self.window % 2 == 1, "window", self.window, "use an odd number, so that it has a centre")
        known = (*SPELLING, "casing", "stems")
        require(
            set(self.features) <= set(known), "features", self.features, f"choose among {', '.join(known)}"
        )


# Most named entities in new text are new, so nothing is learnt about particular words.
_NER = {
    "features": ("shape", "prefix3", "suffix2", "suffix3", "casing", "stems"),
    "side_tasks": 0.0,
    "dropout": 0.35,
    "affix_dropout": 0.3,
    "table_rate": 1e-3,
    "epochs": 24,
}
_ROLES = {
    "features": ("shape", "word", "prefix3", "prefix4", "suffix2", "suffix3", "casing", "stems"),
    "recurrent": 96,
    "side_tasks": 0.1,
    "dropout": 0.2,
    "rate": 1.8e-3,
    "table_rate": 1e-2,
    "decay": 0.1,
    "epochs": 14,
}
_PAPER = {
    "features": ("caps",),
    "feature_width": 5,
    "vectors": "tuned",
    "mix": 0,
    "window": 5,
    "hidden": 300,
    "activation": "hardtanh",
    "recurrent": 0,
    "side_tasks": 0.0,
    "dropout": 0.0,
    "word_dropout": 0.0,
    "optimiser": "sgd",
    "rate": 0.01,
    "table_rate": 0.01,
    "decay": 0.05,
    "averaging": 0.0,
    "batch": 256,
    "epochs": 40,
    "patience": 8,
}
_PAPER_ROLES = {**_PAPER, "window": 3, "roles": "max", "role_hidden": 500}
_ACCURATE = {"ensemble": 3, "compose": True}
# For each preset: the settings of the tasks that have their own, and under "" those of any other.
_DEFAULT: dict[str, Mapping[str, object]] = {"": {}, "ner": _NER, ROLES: _ROLES}
PRESETS: dict[str, Mapping[str, Mapping[str, object]]] = {
    "default": _DEFAULT,
    "accurate": {task: {**own, **_ACCURATE} for task, own in _DEFAULT.items()},
    "paper": {"": _PAPER, ROLES: _PAPER_ROLES},  # the networks of Collobert et al. (2011), section 3
}


def preset(name: str = "default", tasks: Collection[str] = ()) -> TaggerSettings:
    require(name in PRESETS, "--preset", name, f"use one of {', '.join(PRESETS)}")
    task = ROLES if ROLES in tasks else "".join(tasks)
    return TaggerSettings(**PRESETS[name].get(task, PRESETS[name][""]))  # type: ignore[arg-type]
