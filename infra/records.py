"""Small JSON records, and the fingerprints that name them."""

import dataclasses
import hashlib
import json
from typing import Any

Record = dict[str, Any]


def encode(value: object) -> bytes:
    """Canonical JSON: equal values give equal bytes. Dataclasses become objects."""
    return json.dumps(value, sort_keys=True, indent=1, allow_nan=False, default=dataclasses.asdict).encode()


def fingerprint(*parts: object) -> str:
    """A short name for everything that decides a result: inputs, stage version and settings."""
    return hashlib.sha256(encode(parts)).hexdigest()[:16]
