"""Small JSON records, their format versions, and the fingerprints that name them."""

import dataclasses
import hashlib
import json
from typing import Any

from .errors import RunFolderError, WordbreedError

Record = dict[str, Any]


def encode(value: object) -> bytes:
    """Canonical JSON: equal values give equal bytes. Dataclasses become objects."""
    return json.dumps(value, sort_keys=True, indent=1, allow_nan=False, default=dataclasses.asdict).encode()


def fingerprint(*parts: object) -> str:
    """A short name for everything that decides a result: inputs, stage version and settings."""
    return hashlib.sha256(encode(parts)).hexdigest()[:16]


def check_version(
    record: Record, newest: int, source: object, error: type[WordbreedError] = RunFolderError
) -> Record:
    """The record, unless its format is later than `newest`. `source` tells the user what holds it."""
    if record["version"] > newest:
        raise error(f"{source} was written by a later release. Upgrade Wordbreed to read it.")
    return record
