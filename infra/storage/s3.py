"""The store on S3: conditional writes for records, and a bounded cache on each node for large files."""

import hashlib
import os
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..errors import RunFolderError, SettingsError
from .s3_client import Refused, ask, client, list_objects, side_by_side
from .store import CHECKSUM, LEDGER, Store, checksum

DEFAULT_CACHE_GB = 20
# A file just handed out may not be open yet.
SECONDS_SAFE_FROM_EVICTION = 60
ABSENT, DENIED = ("NoSuchKey", "404"), ("AccessDenied", "403")


class S3Store(Store):
    def __init__(self, uri: str) -> None:
        self.uri = uri.rstrip("/")
        self.bucket, _, prefix = self.uri.removeprefix("s3://").partition("/")
        if ":" in self.bucket or "@" in self.bucket:
            raise SettingsError(
                "An s3:// run folder cannot hold credentials. Give s3://BUCKET/PATH, and set "
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        self.prefix = f"{prefix}/" if prefix else ""
        self.client = client()
        self.cache = Path(os.environ.get("WORDBREED_CACHE", "~/.cache/wordbreed")).expanduser()

    @property
    def local_folder(self) -> Path:
        return self.cache / "runs" / hashlib.sha256(self.uri.encode()).hexdigest()[:16]

    def get(self, name: str) -> Any:
        """S3's whole answer, with its `Body` as bytes, or None if there is no such object."""

        def request() -> Any:
            answer = self.client.get_object(**self._object(name))
            return answer | {"Body": answer["Body"].read()}

        return self._look_up(name, request)

    def put_if(self, name: str, data: bytes, etag: str | None) -> str | None:
        """Write only over the version `etag`, or over nothing. The new ETag, or None if that failed."""
        return ask(self.locate(name), lambda: self._put_if(name, data, etag), ("PreconditionFailed", *ABSENT))

    def read(self, name: str) -> bytes | None:
        answer = self.get(name)
        return None if answer is None else bytes(answer["Body"])

    def exists(self, name: str) -> bool:
        return bool(name and self._head(name))

    is_file = exists

    def folders(self) -> list[str]:
        entries = list_objects(self.bucket, self.prefix, "/")
        return sorted(each["Prefix"].removeprefix(self.prefix)[:-1] for each in entries if "Prefix" in each)

    def check_writable(self) -> None:
        """Try each kind of request, on a key of its own. Leases and commits need conditions to be obeyed."""
        name = f"{LEDGER}/trial-{uuid.uuid4().hex}"
        self._list(name)
        self._put(name, b"first")
        try:
            ignored = any(self.put_if(name, b"second", etag) for etag in (None, f'"{"0" * 32}"'))
        except Refused as error:
            if error.code not in ("NotImplemented", "501", "InvalidArgument", "InvalidRequest"):
                raise
            ignored = True
        finally:
            self._remove([name])
        if ignored:
            raise SettingsError(
                f"The server of {self.uri} does not obey conditional writes (If-None-Match and If-Match), so "
                "two jobs could overwrite each other's work. Upgrade it, or use another server or a disk."
            )

    def _list(self, folder: str) -> list[str]:
        keys = [each["Key"] for each in list_objects(self.bucket, self.prefix + (folder and f"{folder}/"))]
        return [key.removeprefix(self.prefix) for key in keys if not key.endswith("/")]

    def fetch(self, name: str) -> Path:
        immutable = CHECKSUM.search(name)
        head = {"ETag": ""} if immutable else self._head(name)
        if head is None:
            raise self._missing(name)
        digest = hashlib.sha256(f"{self.locate(name)} {head['ETag']}".encode()).hexdigest()[:16]
        path = self.cache / "files" / f"{digest}-{name.rpartition('/')[2]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        # One process on a node downloads; the others wait for it.
        with FileLock(self.cache / "locks" / digest[:2]):
            if not path.exists():
                self._download(name, path, immutable[1] if immutable else None)
            # Not the time of modification, by which a process knows the files that it has verified.
            os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
        return path

    def _download(self, name: str, path: Path, expected: str | None) -> None:
        _evict(path.parent)
        with self.drafting() as draft:
            self._look_up(name, lambda: self.client.download_file(Filename=str(draft), **self._object(name)))
            if not draft.exists():
                raise self._missing(name)
            if expected and checksum(draft) != expected:
                raise self._damaged(name)
            draft.replace(path)

    def _drafts(self) -> Path:
        return self.local_folder / "drafts"

    def _move_in(self, path: Path, name: str, *, overwrite: bool) -> None:
        if overwrite:
            self._change(name, lambda: self.client.upload_file(str(path), **self._object(name)))
            return
        won = self._change(name, lambda: self._put_if(name, path.read_bytes(), None), "PreconditionFailed")
        if not won and self.read(name) is None:
            raise RunFolderError(f"S3 refused to write {self.locate(name)}. Run the command again.")

    def _put(self, name: str, data: bytes) -> None:
        self._change(name, lambda: self.client.put_object(Body=data, **self._object(name)))

    def _rename(self, name: str, new_name: str) -> None:
        self._change(name, lambda: self.client.copy(self._object(name), **self._object(new_name)))
        self._remove([name])

    def _remove(self, names: Sequence[str]) -> None:
        def remove(name: str) -> None:
            self._change(name, lambda: self.client.delete_object(**self._object(name)))

        side_by_side(remove, names)

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.prefix + name}

    def _head(self, name: str) -> Any:
        return self._look_up(name, lambda: self.client.head_object(**self._object(name)))

    def _put_if(self, name: str, data: bytes, etag: str | None) -> str:
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        return str(self.client.put_object(Body=data, **self._object(name), **condition)["ETag"])

    def _look_up(self, name: str, request: Callable[[], Any]) -> Any:
        """None if the object is absent. To a reader who may not list the bucket, S3 says "denied" instead."""
        try:
            return ask(self.locate(name), request, ABSENT)
        except Refused as error:
            if error.code not in DENIED:
                raise
            query = {"Bucket": self.bucket, "Prefix": self.prefix + name, "MaxKeys": 1}
            listed = ask(self.locate(name), lambda: self.client.list_objects_v2(**query), DENIED) or {}
            if any(each["Key"] == self.prefix + name for each in listed.get("Contents", ())):
                raise
            return None

    def _change(self, name: str, request: Callable[[], Any], *ignore: str) -> Any:
        """Every attempt passes the fence, since another job may take the folder during an outage."""

        def fenced() -> Any:
            self._check_fence()
            return request()

        return ask(self.locate(name), fenced, ignore)


def _evict(folder: Path) -> None:
    """Drop the least recently used files until the cache is within its bound."""
    files = []
    for path in folder.glob(f"{'[0-9a-f]' * 16}-*"):  # as `fetch` names them
        with suppress(FileNotFoundError):  # another process may be evicting too
            status = path.stat()
            files.append((status.st_atime, status.st_size, path))
    excess = (
        sum(size for _, size, _ in files)
        - float(os.environ.get("WORDBREED_CACHE_GB", DEFAULT_CACHE_GB)) * 1e9
    )
    for used, size, path in sorted(files):
        if excess <= 0 or time.time() - used < SECONDS_SAFE_FROM_EVICTION:
            return
        path.unlink(missing_ok=True)
        excess -= size
