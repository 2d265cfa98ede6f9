"""One input file, known by its content, so that what is read is what was fingerprinted."""

import hashlib
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

from ...infra.errors import InputError
from ...infra.storage.compression import blocks_of
from ...infra.storage.store import Store
from .streams import JoinedFile

Stamp = tuple[int, int, int]
"""A file's size, and when its bytes and its entry last changed. No write leaves all three as they were."""


@dataclass(frozen=True)
class File:
    name: str
    """A path or URL, without credentials."""
    size: int
    digest: str
    """Changes whenever the file's bytes do."""
    pieces: tuple[tuple[str, int], ...] = ()
    """The name and size of each part of its download, in the run folder."""
    stamp: Stamp | None = None
    """Of a file on a disk, as it was hashed."""

    @contextmanager
    def open(self, store: Store | None) -> Iterator[IO[bytes]]:
        """Read the file. If it has changed by the end of the block, that is the error, whatever else was."""
        if store and self.pieces:
            yield io.BufferedReader(JoinedFile(self.pieces, store.fetch_verified))
        elif self.name.startswith("s3://"):
            from ...infra.storage.s3_inputs import open_object

            with open_object(self.name, self.digest, self.size) as file:
                yield file
        else:
            with self._open_on_disk() as file:
                stamp = _stamp(os.fstat(file.fileno()))
                # Another node's copy, or a file that was only touched, has other times but the same bytes.
                if stamp != self.stamp and (
                    stamp[0] != self.size or _digest_once(self.name, stamp) != self.digest
                ):
                    raise _changed(self.name)
                try:
                    yield file
                finally:
                    if _stamp(os.fstat(file.fileno())) != stamp:
                        raise _changed(self.name)

    def _open_on_disk(self) -> IO[bytes]:
        try:
            return open(self.name, "rb")
        except OSError as error:
            raise InputError(
                f"{self.name} cannot be read ({error.strerror}). On a cluster, every node must see the "
                "inputs: use a shared folder, or s3://."
            ) from error


def describe_file(path: str) -> File:
    """Hash a file on a disk."""
    status, digest = os.stat(path), hashlib.sha256()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is a pipe or a device, which cannot be read twice. Save it to a file.")
    with open(path, "rb", buffering=0) as file:
        for block in blocks_of(file):  # file_digest would clear a large buffer for each small file
            digest.update(block)
        if _stamp(os.fstat(file.fileno())) != _stamp(status):
            raise _changed(path)
    return File(path, status.st_size, digest.hexdigest()[:32], stamp=_stamp(status))


@lru_cache(1024)
def _digest_once(path: str, stamp: Stamp) -> str:
    return describe_file(path).digest


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _changed(name: str) -> InputError:
    return InputError(f"{name} changed while it was being read. Run the command again once it is complete.")
