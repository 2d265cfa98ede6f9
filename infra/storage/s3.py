"""The store on S3: conditional writes for records, and a bounded cache on each node for large files.

Credentials, region and endpoint come from the usual AWS variables and files.
"""

import hashlib
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from filelock import FileLock

from ..errors import InputError, RunFolderError, SettingsError, WordbreedError
from .store import CHECKSUM, Store, checksum

DEFAULT_CACHE_GB = 20
# A file just handed out may not be open yet.
SECONDS_SAFE_FROM_EVICTION = 60
REQUESTS_AT_ONCE = 10  # botocore's pool of connections
LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict")
ABSENT = ("NoSuchKey", "404")


def error_code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


@cache
def _client(aws_variables: frozenset[tuple[str, str]]) -> Any:
    """Making a client takes longer than a small unit of work, so a process keeps one."""
    return boto3.Session().client("s3", config=Config(retries={"mode": "standard"}))


def client() -> Any:
    return _client(frozenset(item for item in os.environ.items() if item[0].startswith("AWS_")))


def _objects(bucket: str, prefix: str) -> list[dict[str, Any]]:
    pages = client().get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    return [entry for page in pages for entry in page.get("Contents", [])]


@contextmanager
def _reading_input(uri: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, OSError) as error:
        raise InputError(f"{uri} cannot be read ({error}). Check it, and the AWS credentials.") from error


def list_input(bucket: str, prefix: str) -> list[dict[str, Any]]:
    """S3's entry for each object under a prefix that the user gave."""
    with _reading_input(f"s3://{bucket}/{prefix}"):
        return _objects(bucket, prefix)


def open_object(uri: str, etag: str) -> IO[bytes]:
    """An input as a seekable file, provided that it is still the version `etag`."""
    import smart_open

    options = {"client": client(), "client_kwargs": {"S3.Client.get_object": {"IfMatch": etag}}}
    with _reading_input(uri):
        opened: IO[bytes] = smart_open.open(uri, "rb", compression="disable", transport_params=options)
    return opened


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
        """S3's whole answer, or None if there is no such object."""
        with self._explained(name, ignore=ABSENT):
            return self.client.get_object(Bucket=self.bucket, Key=self.prefix + name)
        return None

    def put_if(self, name: str, data: bytes, etag: str | None) -> str | None:
        """Write only over the version `etag`, or over nothing. The new ETag, or None if that failed."""
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        with self._explained(name, ignore=LOST_RACE + ABSENT):
            answer = self.client.put_object(
                Bucket=self.bucket, Key=self.prefix + name, Body=data, **condition
            )
            return str(answer["ETag"])
        return None

    def read(self, name: str) -> bytes | None:
        answer = self.get(name)
        with self._explained(name):
            return None if answer is None else bytes(answer["Body"].read())

    def exists(self, name: str) -> bool:
        with self._explained(name, ignore=ABSENT):
            return bool(name and self.client.head_object(Bucket=self.bucket, Key=self.prefix + name))
        return False

    is_file = exists

    def _list(self, folder: str) -> list[str]:
        prefix = self.prefix + (f"{folder}/" if folder else "")
        with self._explained(folder):
            keys = [entry["Key"] for entry in _objects(self.bucket, prefix)]
        return [key.removeprefix(self.prefix) for key in keys if not key.endswith("/")]

    def fetch(self, name: str) -> Path:
        with self._explained(name, ignore=ABSENT):
            immutable = CHECKSUM.search(name)
            key = self.prefix + name
            version = "" if immutable else self.client.head_object(Bucket=self.bucket, Key=key)["ETag"]
            digest = hashlib.sha256(f"{self.locate(name)} {version}".encode()).hexdigest()[:16]
            path = self.cache / "files" / f"{digest}-{name.rpartition('/')[2]}"
            path.parent.mkdir(parents=True, exist_ok=True)
            # One process on a node downloads; the others wait for it.
            with FileLock(self.cache / "locks" / digest[:2]):
                if not path.exists():
                    self._download(name, path, immutable[1] if immutable else None)
                # Not the time of modification, by which a process knows the files that it has verified.
                os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
            return path
        raise self._missing(name)

    def _download(self, name: str, path: Path, expected: str | None) -> None:
        _evict(path.parent)
        with self.drafting() as draft:
            self.client.download_file(self.bucket, self.prefix + name, str(draft))
            if expected and checksum(draft) != expected:
                raise self._damaged(name)
            draft.replace(path)

    def _drafts(self) -> Path:
        return self.local_folder / "drafts"

    def _move_in(self, path: Path, name: str, *, overwrite: bool) -> None:
        if overwrite:
            with self._explained(name):
                self.client.upload_file(str(path), self.bucket, self.prefix + name)
        elif self.put_if(name, path.read_bytes(), None) is None and self.read(name) is None:
            raise RunFolderError(f"S3 refused to write {self.locate(name)}. Run the command again.")

    def _put(self, name: str, data: bytes) -> None:
        with self._explained(name):
            self.client.put_object(Bucket=self.bucket, Key=self.prefix + name, Body=data)

    def _rename(self, name: str, new_name: str) -> None:
        with self._explained(name):
            self.client.copy(
                {"Bucket": self.bucket, "Key": self.prefix + name}, self.bucket, self.prefix + new_name
            )
        self._remove([name])

    def _remove(self, names: Sequence[str]) -> None:
        def remove(name: str) -> None:
            with self._explained(name):
                self.client.delete_object(Bucket=self.bucket, Key=self.prefix + name)

        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            list(pool.map(remove, names))

    @contextmanager
    def _explained(self, name: str, ignore: tuple[str, ...] = ()) -> Iterator[None]:
        try:
            yield
        except (ClientError, BotoCoreError, Boto3Error) as error:
            if not (isinstance(error, ClientError) and error_code(error) in ignore):
                raise WordbreedError(
                    f"Cannot use {self.locate(name)}: {error}. Check the bucket, endpoint and credentials."
                ) from error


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
