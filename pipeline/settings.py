"""Decoding settings. Later layers win: defaults, those saved with the run, a preset, a file, then `--set`."""

import difflib
import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ..breeding.genes import Genes, search_space
from ..breeding.settings import BreedingSettings
from ..data.settings import DictionarySettings, ExtractSettings, TextSettings
from ..infra.errors import SettingsError, require, require_ranges
from ..infra.messages import redact
from ..infra.records import Record, encode
from ..infra.settings import ClusterSettings, TrackingSettings
from ..lm.settings import ModelSettings, TrainSettings
from .presets import PRESETS

Overrides = Mapping[str, object] | Sequence[str]
"""`{"model.window": 9}`, `{"model": {"window": 9}}`, or `["model.window=9"]`."""
S = TypeVar("S")
CORPUS_SETTINGS = ("extract.", "text.", "dictionary.")
TRAINING_SETTINGS = ("seed", "model.", "train.", "breeding.")
WITHOUT_EFFECT = ("train.device", "train.engine", "breeding.watch")
SWITCHES_OR_LISTS = ("extract.tokenised", "extract.wrapped")


@dataclass(frozen=True)
class PublishSettings:
    keep: int = 3
    """How many published versions, and how many run folders of a `--period`, are kept."""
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
        search_space(self.breeding.space, Genes.of(self.model, self.train))

    def to_record(self) -> Record:
        """Flat, by dotted key, and without credentials."""
        return _flatten(json.loads(encode(self), object_hook=_redacted))


def deciding(settings: Record, stages: tuple[str, ...] = CORPUS_SETTINGS + TRAINING_SETTINGS) -> Record:
    """Of flat settings, those that decide the results of these stages."""
    return {
        key: value for key, value in settings.items() if key.startswith(stages) and key not in WITHOUT_EFFECT
    }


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
    return decode_onto(Settings(), [kept, PRESETS.get(preset or "", {})], config, overrides)


def decode_onto(
    start: S, layers: Sequence[Mapping[str, object]], config: str | Path | None, overrides: Overrides
) -> S:
    """Any dataclass of settings, changed by each layer, then by the file, then by the overrides."""
    given = overrides if isinstance(overrides, Mapping) else dict(map(_parse_assignment, overrides))
    defaults = _flatten(json.loads(encode(start)))
    flat = dict(defaults)  # decoded like any value, so that saving and loading changes no fingerprint
    for layer in (*layers, _read_toml(Path(config)) if config else {}, given):
        flat |= _flatten(layer)
    nested: Record = {}
    for key, value in flat.items():
        *tables, name = key.split(".", 2)  # below a setting, a key is a source's name, dots and all
        setting = ".".join([*tables, name][:2])
        if setting not in defaults or (len(tables) == 2 and not isinstance(defaults[setting], dict)):
            raise _unknown(key, defaults)
        table = nested
        for each in tables:
            table = table.setdefault(each, {})
            require(isinstance(table, dict), setting, table, "give a table")
        table[name] = _as_meant(value, defaults[setting], setting)
    try:
        return TypeAdapter(type(start)).validate_python(nested)
    except ValidationError as error:
        first = error.errors()[0]
        setting = ".".join(map(str, first["loc"][:2]))
        raise SettingsError(
            f"{setting} = {first['input']!r} is not allowed: {first['msg'].lower()}."
        ) from None


def _as_meant(value: object, default: object, setting: str) -> object:
    """Where a list is wanted, one value or several with commas between will do."""
    if isinstance(value, Mapping):
        return dict(value)
    wants_list = isinstance(default, list) or (setting in SWITCHES_OR_LISTS and isinstance(value, str))
    if not wants_list or isinstance(value, list | tuple):
        return value
    return [each.strip() for each in value.split(",") if each] if isinstance(value, str) else [value]


def _flatten(layer: Mapping[str, Any]) -> Record:
    flat: Record = {}
    for key, value in layer.items():
        if isinstance(value, Mapping) and "." not in key:
            flat |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            flat[key] = value
    return flat


def _unknown(key: str, known: Record) -> SettingsError:
    last = key.lower().rpartition(".")[2]
    close = [name for name in known if name.endswith(f".{last}")] or difflib.get_close_matches(
        key.lower(), known
    )
    hint = f"Did you mean {close[0]}?" if close else "`wordbreed settings` lists them."
    return SettingsError(f"There is no setting {key!r}. {hint}")


def _parse_assignment(assignment: str) -> tuple[str, object]:
    """The value is TOML; a list may drop its brackets, and a string its quotes."""
    key, equals, text = assignment.partition("=")
    require(bool(equals), "--set", assignment, "write KEY=VALUE")
    for spelling in (text, f"[{text}]", text.lower()):
        try:
            return key.strip(), tomllib.loads(f"value = {spelling}")["value"] if text.strip() else ""
        except tomllib.TOMLDecodeError:
            continue
    return key.strip(), text.strip()


def _read_toml(path: Path) -> Record:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(
            f"Cannot read the settings file {path}: {error.strerror}. Check its path."
        ) from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}. Correct it, and save it as UTF-8.") from None
