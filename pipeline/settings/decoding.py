"""Decoding any dataclass of settings from layers of flat or nested values, a TOML file and `--set`."""

import difflib
import json
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from ...infra.errors import SettingsError, require
from ...infra.records import Record, encode

Overrides = Mapping[str, object] | Sequence[str]
"""`{"model.window": 9}`, `{"model": {"window": 9}}`, or `["model.window=9"]`."""
S = TypeVar("S")
SWITCHES_OR_LISTS = ("extract.tokenised", "extract.wrapped")


def decode_onto(
    start: S, layers: Sequence[Mapping[str, object]], config: str | Path | None, overrides: Overrides
) -> S:
    """Any dataclass of settings, changed by each layer, then by the file, then by the overrides."""
    given = overrides if isinstance(overrides, Mapping) else dict(map(_parse_assignment, overrides))
    defaults = flatten(json.loads(encode(start)))
    flat = dict(defaults)  # decoded like any value, so that saving and loading changes no fingerprint
    for layer in (*layers, _read_toml(Path(config)) if config else {}, given):
        flat |= flatten(layer)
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


def flatten(layer: Mapping[str, Any]) -> Record:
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
