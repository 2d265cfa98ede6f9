"""A folder that Wordbreed writes in, on a disk or S3.

Large outputs are immutable and carry their checksum in their name, so two writers can never disagree
about a file. A small JSON record, written last and only if absent, commits them. Names are relative
to the folder and use `/`.

The folder may hold a user's files too. So each file gets an entry in a ledger before it is written, and
only what has an entry is ever swept away or written over.
"""

import errno
import hashlib
import os
import re
import uuid
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import RunFolderError, WordbreedError
from ..messages import say
from ..records import RESTORE, Record, RecordFormat, decode, sealed

LEDGER = ".wordbreed"
DRAFT = re.compile(r"\.wordbreed-[0-9a-f]{32}\.draft(-journal)?")  # SQLite adds the last
CHECKSUM = re.compile(r"-([0-9a-f]{16})\.[^/]*$")
ANY_RECORD = RecordFormat()
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
    has_ledger = True
    """False for the folder around a file that the user named, where the caller decides what is replaced."""
    fence: Callable[[], None] | None = None
    """Set by the holder of a lease; raises once the folder belongs to another job."""

    @property
    @abstractmethod
    def local_folder(self) -> Path:
        """Where this machine keeps what can be rebuilt and cannot live on S3, such as `mlflow.db`."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """A small file's bytes, or None if there is no such file."""

    @abstractmethod
    def exists(self, name: str) -> bool:
        """Whether anything has this name, even a folder or a broken link."""

    @abstractmethod
    def is_file(self, name: str) -> bool: ...

    @abstractmethod
    def fetch(self, name: str) -> Path:
        """A path on this machine from which to read or memory-map a file."""

    @abstractmethod
    def folders(self) -> list[str]:
        """The names of the folders directly inside this one, sorted."""

    @abstractmethod
    def check_writable(self) -> None:
        """Fail now if a job could not safely write here later. Leaves nothing behind."""

    @abstractmethod
    def _list(self, folder: str) -> list[str]: ...

    @abstractmethod
    def _drafts(self) -> Path: ...

    @abstractmethod
    def _move_in(self, path: Path, name: str, *, overwrite: bool) -> None: ...

    @abstractmethod
    def _put(self, name: str, data: bytes) -> None: ...

    @abstractmethod
    def _rename(self, name: str, new_name: str) -> None: ...

    @abstractmethod
    def _remove(self, names: Sequence[str]) -> None: ...

    # Reading

    def locate(self, name: str) -> str:
        """The path or URI of a file, for people and for other programs."""
        return f"{self.uri}/{name}"

    def names(self, folder: str = "") -> list[str]:
        """Every file under `folder`, whoever wrote it, sorted."""
        return sorted(name for name in self._list(folder) if f"/{LEDGER}" not in f"/{name}")

    def fetch_verified(self, name: str) -> Path:
        """Like `fetch`, for an output of `create`, having checked its bytes against its name."""
        path = self.fetch(name)
        expected, status = CHECKSUM.search(name), path.stat()
        if expected is None or _checksum_once(path, status.st_size, status.st_mtime_ns) != expected[1]:
            raise self._damaged(name)
        return path

    def record(self, name: str, format: RecordFormat = ANY_RECORD) -> Record | None:
        """Read and check a record. None if there is no such file."""
        data = self.read(name)
        return None if data is None else decode(data, self.locate(name), format)

    # Writing

    def commit(self, name: str, record: Record) -> Record:
        """Write a record unless one is there, and return the one that stands."""
        self._write_record(name, record, overwrite=False)
        standing = self.record(name)
        assert standing is not None
        return standing

    def replace(self, name: str, record: Record) -> None:
        """Write a record in one step, over an earlier one that the caller has read."""
        self._write_record(name, record, overwrite=True)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Write aside, then put the file under a fixed name in one step. For the job's driver."""
        with self.drafting() as path:
            yield path
            self._check_fence()
            if self.has_ledger:
                if self.exists(name) and not self.owns(name):
                    self.set_aside(name)
                # Both checksums, so that after a kill the file is ours whichever it is.
                self.claim(name, checksum(path), *self._checksum_of(name))
            self._move_in(path, name, overwrite=True)

    @contextmanager
    def create(self, stem: str, suffix: str) -> Iterator[Draft]:
        """Write an immutable output named `<stem>-<checksum><suffix>`. Safe from any worker."""
        with self.drafting() as path:
            draft = Draft(path)
            yield draft
            draft.name = f"{stem}-{checksum(path)}{suffix}"
            self.claim(draft.name)
            self._move_in(path, draft.name, overwrite=True)

    def set_aside(self, name: str) -> None:
        """Free a name that must be written, keeping what is there: it may be someone's only copy."""
        kept = kept_name(name)
        self._rename(name, kept)
        message = f"{self.locate(name)} is not as Wordbreed wrote it. It is kept as {self.locate(kept)}."
        say(message, event="kept", level="warning")

    def _write_record(self, name: str, record: Record, *, overwrite: bool) -> None:
        with self.drafting() as path:
            path.write_bytes(sealed(record))
            self._check_fence()
            self.claim(name)
            self._move_in(path, name, overwrite=overwrite)

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """A path to write aside at. What is still there at the end of the block is removed."""
        path = self._drafts() / f".wordbreed-{uuid.uuid4().hex}.draft"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            yield path
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            raise WordbreedError(
                f"Cannot write in {path.parent}: {os.strerror(error.errno)}. Free some space, and run the "
                "same command again."
            ) from error
        finally:
            with suppress(OSError):
                path.unlink()

    # The ledger

    def claim(self, name: str, *checksums: str) -> None:
        """Enter a file in the ledger. With checksums, it is ours only for as long as it has one of them."""
        if self.has_ledger:
            self._put(_entry(name), " ".join(checksums).encode())

    def is_claimed(self, name: str) -> bool:
        return self.exists(_entry(name))

    def owns(self, name: str) -> bool:
        """Whether we wrote this file, and nobody has changed it since."""
        entry = self.read(_entry(name))
        return entry is not None and (
            not entry or any(each.encode() in entry for each in self._checksum_of(name))
        )

    def free_name(self, name: str, is_ours: Callable[[str], bool] | None = None) -> str:
        """`name`, or if someone else's file has it, the first of `name-2`, `name-3`... that we may write."""
        path = PurePosixPath(name)
        names = (str(path.with_stem(f"{path.stem}-{number}")) if number > 1 else name for number in count(1))
        return next(each for each in names if not self.exists(each) or (is_ours or self.owns)(each))

    def written(self, folder: str = "") -> list[str]:
        """The files under `folder` that are in the ledger, sorted."""
        return sorted(claimed_among(self._list(f"{LEDGER}/{folder}".rstrip("/"))))

    def delete(self, *names: str) -> None:
        """Remove files that the ledger or a record of ours names. One that was edited since stays."""
        if not names:
            return
        self._check_fence()
        # Records and immutable files are not for editing, and on S3 there are too many to ask about.
        self._remove(
            [each for each in names if each.endswith(".json") or CHECKSUM.search(each) or self.owns(each)]
        )
        self._remove([_entry(name) for name in names])

    def clear_drafts(self) -> None:
        """Drop what killed writers left half written. Only the holder of the lock may."""
        for path in self._drafts().glob(".wordbreed-*"):
            if DRAFT.fullmatch(path.name):
                path.unlink(missing_ok=True)

    def _checksum_of(self, name: str) -> list[str]:
        return [checksum(self.fetch(name))] if self.is_file(name) else []

    def _damaged(self, name: str) -> RunFolderError:
        return RunFolderError(
            f"{self.locate(name)} is damaged: its bytes do not match the checksum in its name. {RESTORE}"
        )

    def _missing(self, name: str) -> RunFolderError:
        return RunFolderError(
            f"{self.locate(name)} is missing. {RESTORE} On a cluster, every node must see the run folder."
        )

    def _check_fence(self) -> None:
        if self.fence:
            self.fence()

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers get the address alone: no client, no lease.
        return type(self), (self.uri,)


def kept_name(name: str) -> str:
    """A new name in the same folder, for a file that has to make way."""
    path = PurePosixPath(name)
    return str(path.with_name(f"kept-{uuid.uuid4().hex[:8]}-{path.name}"))


def _entry(name: str) -> str:
    """A file's entry in the ledger. Its suffix tells it from a stray file there."""
    return f"{LEDGER}/{name}.{zlib.crc32(os.fsencode(name)):08x}"


def claimed_among(paths: Iterable[str]) -> Iterator[str]:
    """Of these paths, take the ledgers' entries, and yield the path of the file that each stands for."""
    for path in paths:
        folder, ledger, entry = f"/{path}".rpartition(f"/{LEDGER}/")
        if ledger and _entry(name := entry.rpartition(".")[0]) == f"{LEDGER}/{entry}":
            yield f"{folder}/{name}"[1:]
