"""From a path or a URI to its store."""

from pathlib import Path

from ..errors import SettingsError
from .disk import DiskStore
from .store import Store


def open_store(location: str | Path) -> Store:
    """The store at a path or an `s3://` URI. Nothing is created until something is written."""
    scheme, separator, _ = str(location).partition("://")
    if not separator:
        return DiskStore(location)
    if scheme != "s3":
        raise SettingsError(f"A run folder cannot be at {scheme}://. Give a path or an s3:// URI.")
    from .s3 import S3Store

    return S3Store(str(location))
