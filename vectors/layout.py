"""Where vectors lie in a run or a publish folder, and the records that lead to them."""

from dataclasses import replace

from ..infra.errors import InputError
from ..infra.records import Record, RecordFormat
from ..infra.storage.store import Store

VERSION = 1
EXPORT, CARD, TEXT, LATEST = "export", "card.json", "vectors.txt", "latest.json"
CARD_FORMAT = RecordFormat(
    VERSION, ("format", "keys", "normaliser", "provenance", "files"), InputError, "Export it again."
)
LATEST_FORMAT = RecordFormat(
    1,
    ("folder", "network", "tokens", "kept"),
    remedy="Restore it from a backup, or publish to another folder.",
)


def read_latest(store: Store, *, to_load: bool = False) -> Record | None:
    """Read a publish folder's `latest.json`. Loading its vectors needs only the `folder`."""
    loading = replace(LATEST_FORMAT, fields=("folder",), error=InputError)
    return store.record(LATEST, loading if to_load else LATEST_FORMAT)
