"""A user's objects on S3 as input: listed once, and read in ranges of the version that was listed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from ..errors import InputError
from .s3_client import Refused, ask, client, list_objects

FIRST_RANGE, LONGEST_RANGE = 1 << 16, 1 << 24


@contextmanager
def _as_input(uri: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if error.code in ("PreconditionFailed", "NoSuchKey"):
            raise InputError(f"{uri} changed while it was being read. Run the command again.") from error
        raise InputError(str(error)) from error


def list_input(bucket: str, prefix: str) -> list[dict[str, Any]]:
    """S3's entry for each object under a prefix that the user gave."""
    if bucket.endswith("--x-s3"):  # a directory bucket lists only whole folders
        prefix = prefix[: prefix.rfind("/") + 1]
    with _as_input(f"s3://{bucket}/{prefix}"):
        return list_objects(bucket, prefix)


def open_object(uri: str, etag: str, size: int) -> IO[bytes]:
    """An input as a seekable file, provided that it is still the version `etag`."""
    return io.BufferedReader(_Object(uri, etag, size))


class _Object(io.RawIOBase):
    """Each range is one request, which can be repeated. Ranges grow while the reading goes straight on."""

    def __init__(self, uri: str, etag: str, size: int) -> None:
        self._uri, self._etag, self._size = uri, etag, size
        self._at, self._start, self._data = 0, 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(offset + (0, self._at, self._size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._size:
            return 0
        if not 0 <= self._at - self._start < len(self._data):
            grown = 4 * len(self._data) if self._at == self._start + len(self._data) else 0
            length = min(max(len(buffer), grown, FIRST_RANGE), LONGEST_RANGE)
            self._start, self._data = self._at, self._range(self._at, min(self._at + length, self._size))
        part = memoryview(self._data)[self._at - self._start :][: len(buffer)]
        memoryview(buffer).cast("B")[: len(part)] = part
        self._at += len(part)
        return len(part)

    def _range(self, start: int, end: int) -> bytes:
        bucket, _, key = self._uri.removeprefix("s3://").partition("/")
        query = {"Bucket": bucket, "Key": key, "IfMatch": self._etag, "Range": f"bytes={start}-{end - 1}"}
        with _as_input(self._uri):
            data = ask(self._uri, lambda: client().get_object(**query)["Body"].read())
        if data is None or len(data) != end - start:
            raise InputError(f"{self._uri} cannot be read in ranges: its server ignores them.")
        return bytes(data)
