"""Small JSON records: their checksums, their format versions, and the fingerprints that name them."""

import dataclasses
import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from .errors import RunFolderError, WordbreedError

Record = dict[str, Any]
RESTORE = "Restore it from a backup, or start again in a new run folder."
SEAL = re.compile(r"sha256:[0-9a-f]{16}")


@dataclass(frozen=True)
class RecordFormat:
    """What a kind of record must have, and what the user is told if it has not."""

    version: int | None = None
    """The newest that this release reads. A stage's scratch records have none."""
    fields: tuple[str, ...] = ()
    error: type[WordbreedError] = RunFolderError
    remedy: str = RESTORE


def encode(value: object) -> bytes:
    """Canonical JSON: equal values give equal bytes. Dataclasses become objects."""
    return json.dumps(value, sort_keys=True, indent=1, allow_nan=False, default=dataclasses.asdict).encode()


def fingerprint(*parts: object) -> str:
    """A short name for everything that decides a result: inputs, recipe version and settings."""
    return hashlib.sha256(encode(parts)).hexdigest()[:16]


def sealed(record: object) -> bytes:
    """A record's bytes, with a checksum of its content among its fields."""
    content = json.loads(encode(record))
    return encode({**content, "checksum": _seal(content)})


def decode(data: bytes, source: str, format: RecordFormat) -> Record:
    """Parse and check a record. `source` tells the user what holds it."""

    def damaged(how: object) -> WordbreedError:
        return format.error(f"{source} is damaged, or is not Wordbreed's: {how}. {format.remedy}")

    try:
        record: Record = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise damaged(error) from error
    if not isinstance(record, dict):
        raise damaged("it is not a JSON object")
    if format.version:
        if not isinstance(record.get("version"), int):
            raise damaged("it has no format version")
        check_version(record, format.version, source, format.error)
    if "checksum" in record:
        intact = record.pop("checksum") == _seal(record)
    else:  # the first releases wrote none, but a checksum under another name is damage
        intact = not any(isinstance(value, str) and SEAL.fullmatch(value) for value in record.values())
    if not intact:
        raise damaged("it does not match its checksum")
    if missing := [name for name in format.fields if name not in record]:
        raise damaged(f"it has no {missing[0]!r}")
    return record


def check_version(
    record: Record, newest: int, source: object, error: type[WordbreedError] = RunFolderError
) -> Record:
    """Return the record, unless its format is later than `newest`."""
    if record["version"] > newest:
        raise error(f"{source} was written by a later release. Upgrade Wordbreed to read it.")
    return record


def _seal(content: Record) -> str:
    return f"sha256:{hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]}"
