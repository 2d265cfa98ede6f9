"""A run folder, on a disk or S3.

Large outputs are immutable and carry their checksum in their name, so two writers can never disagree
about a file. A small JSON record, written last and only if absent, commits them. Names are relative
to the folder and use `/`.
"""

import hashlib
import json
import os
import re
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from .errors import RunFolderError, SettingsError
from .records import Record, encode

DRAFTS = ".drafts"
RESTORE = "Restore it from a backup, or start again in a new run folder."
CHECKSUM = re.compile(r"-([0-9a-f]{16})\.[^/]*$")


@dataclass
class Draft:
    """An output being written to `path`. It has its `name` in the store once the block has ended."""

    path: Path
    name: str = ""


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@lru_cache(1 << 14)
def _checksum_once(path: Path, size: int, modified: int) -> str:
    """A process reads the same shards in every round."""
    return checksum(path)


class Store(ABC):
    uri: str
    # Set by the holder of a lease; raises once the folder belongs to another job.
    fence: Callable[[], None] | None = None

    @property
    @abstractmethod
    def local_folder(self) -> Path:
        """Where this machine keeps what can be rebuilt and cannot live on S3, such as `mlflow.db`."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """A small file's bytes, or None if there is no such file."""

    @abstractmethod
    def names(self, folder: str = "") -> list[str]:
        """Every file under `folder`, sorted."""

    @abstractmethod
    def fetch(self, name: str) -> Path:
        """A path on this machine from which to read or memory-map a file."""

    @abstractmethod
    def _drafts(self) -> Path: ...

    @abstractmethod
    def _move_in(self, path: Path, name: str, *, overwrite: bool) -> None: ...

    @abstractmethod
    def _remove(self, name: str) -> None: ...

    def locate(self, name: str) -> str:
        """The path or URI of a file, for people and for other programs."""
        return f"{self.uri}/{name}"

    def fetch_verified(self, name: str) -> Path:
        """Like `fetch`, for an output of `create`, having checked its bytes against its name."""
        path = self.fetch(name)
        expected = CHECKSUM.search(name)
        status = path.stat()
        if expected is None or _checksum_once(path, status.st_size, status.st_mtime_ns) != expected[1]:
            raise self._damaged(name, "its bytes do not match the checksum in its name")
        return path

    def record(self, name: str) -> Record | None:
        data = self.read(name)
        if data is None:
            return None
        try:
            record: Record = json.loads(data)
        except ValueError as error:
            raise self._damaged(name, str(error)) from error
        return record

    def commit(self, name: str, record: Record) -> Record:
        """Write a record unless one is there, and return the one that stands."""
        with self.writing(name, overwrite=False) as path:
            path.write_bytes(encode(record))
        standing = self.record(name)
        assert standing is not None
        return standing

    def replace(self, name: str, record: Record) -> None:
        """Write a record in one step, over any earlier one."""
        with self.writing(name) as path:
            path.write_bytes(encode(record))

    @contextmanager
    def writing(self, name: str, *, overwrite: bool = True) -> Iterator[Path]:
        """Write aside, then put the file under a fixed name in one step. For the job's driver."""
        with self._draft() as path:
            yield path
            self._check_fence()
            self._move_in(path, name, overwrite=overwrite)

    @contextmanager
    def create(self, stem: str, suffix: str) -> Iterator[Draft]:
        """Write an immutable output named `<stem>-<checksum><suffix>`. Safe from any worker."""
        with self._draft() as path:
            draft = Draft(path)
            yield draft
            draft.name = f"{stem}-{checksum(path)}{suffix}"
            self._move_in(path, draft.name, overwrite=True)

    def delete(self, *names: str) -> None:
        if names:
            self._check_fence()
        for name in names:
            self._remove(name)

    def clear_drafts(self) -> None:
        """Drop what killed writers left half written. Only the holder of the lock may."""
        shutil.rmtree(self._drafts(), ignore_errors=True)

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        self._drafts().mkdir(parents=True, exist_ok=True)
        path = self._drafts() / uuid.uuid4().hex
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def _damaged(self, name: str, how: str) -> RunFolderError:
        return RunFolderError(f"{self.locate(name)} is damaged: {how}. {RESTORE}")

    def _missing(self, name: str) -> RunFolderError:
        return RunFolderError(
            f"{self.locate(name)} is missing. {RESTORE} On a cluster, every node must see the run folder."
        )

    def _check_fence(self) -> None:
        if self.fence:
            self.fence()

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers get the address alone: no client, no lease.
        return open_store, (self.uri,)


class DiskStore(Store):
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()
        self.uri = str(self.root)

    @property
    def local_folder(self) -> Path:
        return self.root

    def read(self, name: str) -> bytes | None:
        try:
            return (self.root / name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def names(self, folder: str = "") -> list[str]:
        found = (Path(parent, name) for parent, _, files in os.walk(self.root / folder) for name in files)
        names = (path.relative_to(self.root).as_posix() for path in found)
        return sorted(name for name in names if not name.startswith(DRAFTS))

    def fetch(self, name: str) -> Path:
        path = self.root / name
        if not path.exists():
            raise self._missing(name)
        return path

    def _drafts(self) -> Path:
        return self.root / DRAFTS

    def _move_in(self, path: Path, name: str, *, overwrite: bool) -> None:
        target = self.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        sync_to_disk(path)
        if overwrite:
            path.replace(target)
        else:
            try:
                os.link(path, target)  # unlike a rename, fails if the name is taken
            except FileExistsError:
                return
        sync_to_disk(target.parent)

    def _remove(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)
        with suppress(OSError):  # as on S3, a folder goes with its last file
            for folder in Path(name).parents[:-1]:
                (self.root / folder).rmdir()


def sync_to_disk(path: Path) -> None:
    """A record must not outlive, in a power cut, the files that it commits."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def open_store(location: str | Path) -> Store:
    """The store at a path or an `s3://` URI. Nothing is created until something is written."""
    scheme, separator, _ = str(location).partition("://")
    if not separator:
        return DiskStore(location)
    if scheme != "s3":
        raise SettingsError(f"A run folder cannot be at {scheme}://. Give a path or an s3:// URI.")
    from .s3 import S3Store

    return S3Store(str(location))
