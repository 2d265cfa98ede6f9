"""A job's settings. Later layers win: defaults, those saved with the run, a preset, a file, then `--set`."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from ...breeding.genes import search_space
from ...breeding.settings import BreedingSettings
from ...data.settings import DictionarySettings, ExtractSettings
from ...data.text.settings import TextSettings
from ...infra.errors import require, require_ranges
from ...infra.messages import redact
from ...infra.records import Record, encode
from ...infra.settings import ClusterSettings, TrackingSettings
from ...lm.model.settings import ModelSettings, TrainSettings
from .decoding import Overrides, decode_onto, flatten
from .presets import PRESETS

CORPUS_SETTINGS = ("extract.", "text.", "dictionary.")
TRAINING_SETTINGS = ("seed", "model.", "train.", "breeding.")
# What a run was made with if it is older than a setting whose default is something new.
BEFORE_THEY_WERE_SETTINGS = {"train.ngrams": False}
WITHOUT_EFFECT = ("train.device", "train.engine", "train.threads", "breeding.watch")


@dataclass(frozen=True)
class PublishSettings:
    keep: int = 3
    """How many published versions, and how many run folders of a `--period`, are kept."""
    cumulative: bool = True
    """Each version's input holds all the text so far. If false, a continued run may have only new text."""
    least_corpus: float = 1.0
    """The gate refuses vectors from a corpus of less than this many times the published one's tokens."""
    least_skill: float = 0.4
    """The share of the published network's lead over chance, on its own text, that a new one must keep."""
    most_probe_drop: float = 2.0
    """The gate refuses vectors that score this many points below the published ones on `probe.file`."""

    def __post_init__(self) -> None:
        require_ranges(self, "publish.", ("least_skill", 0, 1), ("most_probe_drop", 0, 100))
        require(self.keep >= 1, "publish.keep", self.keep, "use 1 or more")
        require(self.least_corpus >= 0, "publish.least_corpus", self.least_corpus, "use 0 or more")


@dataclass(frozen=True)
class ProbeSettings:
    file: str = ""
    """Labelled sentences on which a quick tagger scores each round's winner. Changes no result."""
    task: str = ""
    """`pos`, `chunk` or `ner`. Empty means the first that the file has of `ner`, `chunk` and `pos`."""
    column: str = ""
    """The tags' column, where the file's layout leaves doubt: a number from 1, `upos` or `xpos`."""


@dataclass(frozen=True)
class Settings:
    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    seed: int = 0
    """Decides every random draw."""
    workers: int = 0
    """Cores to use here, or the most units at once on a cluster; 0 is no limit. Changes no result."""
    extract: ExtractSettings = field(default_factory=ExtractSettings)
    text: TextSettings = field(default_factory=TextSettings)
    dictionary: DictionarySettings = field(default_factory=DictionarySettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    breeding: BreedingSettings = field(default_factory=BreedingSettings)
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    tracking: TrackingSettings = field(default_factory=TrackingSettings)
    probe: ProbeSettings = field(default_factory=ProbeSettings)
    publish: PublishSettings = field(default_factory=PublishSettings)

    def __post_init__(self) -> None:
        require(self.seed >= 0, "seed", self.seed, "use 0 or more")
        require(self.workers >= 0, "workers", self.workers, "use 0 for all cores, or more")
        search_space(self.breeding.space, self.model, self.train)

    def to_record(self) -> Record:
        """Flat, by dotted key, and without credentials."""
        return flatten(json.loads(encode(self), object_hook=_redacted))


def deciding(settings: Record, stages: tuple[str, ...] = CORPUS_SETTINGS + TRAINING_SETTINGS) -> Record:
    """Of flat settings, those that decide the results of these stages."""
    return {
        key: value for key, value in settings.items() if key.startswith(stages) and key not in WITHOUT_EFFECT
    }


def tracking_of(settings: Record) -> Record:
    """Of flat settings, those that say where a run is tracked."""
    return {key: value for key, value in settings.items() if key.startswith("tracking.")}


def first_difference(saved: Record, settings: Record, stages: tuple[str, ...]) -> str | None:
    """Describe a deciding setting that is not as it was saved. One that was not saved had its default."""
    for key, value in deciding(decode(saved=saved).to_record(), stages).items():
        if settings[key] != value:
            return f"{key} = {value!r}, not {settings[key]!r}"
    return None


def _redacted(table: Record) -> Record:
    def clean(value: Any) -> Any:
        return (
            [*map(clean, value)]
            if isinstance(value, list)
            else redact(value)
            if isinstance(value, str)
            else value
        )

    return {redact(key): clean(value) for key, value in table.items()}


def decode(
    overrides: Overrides = (),
    config: str | Path | None = None,
    preset: str | None = None,
    saved: Record | None = None,
) -> Settings:
    require(preset is None or preset in PRESETS, "--preset", preset, f"use one of {', '.join(PRESETS)}")
    known = Settings().to_record()
    kept = {
        key: value for key, value in (saved or {}).items() if key in known
    }  # a release may drop a setting
    older = BEFORE_THEY_WERE_SETTINGS if "seed" in kept else {}  # an origin passes on only a few settings
    return decode_onto(Settings(), [older, kept, PRESETS.get(preset or "", {})], config, overrides)
