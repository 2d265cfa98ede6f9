"""Single files that the user names, on a disk or S3: finding them, reading them, and writing them safely."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ...infra.errors import InputError, RunFolderError
from ...infra.store import DRAFTS, DiskStore, Store, open_store

Location = str | os.PathLike[str]


def parent_and_name(location: Location) -> tuple[Store, str]:
    scheme, separator, rest = os.fspath(location).partition("://")
    if not separator:
        parent, name = os.path.split(os.path.abspath(os.path.expanduser(location)))
        return open_store(parent), name
    bucket, _, key = rest.rstrip("/").partition("/")
    folder, _, name = key.rpartition("/")
    return open_store(f"{scheme}://{bucket}/{folder}"), name


def is_file(store: Store, name: str) -> bool:
    try:
        return bool(name) and store.fetch(name).is_file()
    except RunFolderError:
        return False


@contextmanager
def reading(store: Store, name: str) -> Iterator[IO[bytes]]:
    """A file's bytes, decompressed if its name ends in .gz, .bz2, .zst or .lz4."""
    import pyarrow as pa

    if not is_file(store, name):
        raise InputError(f"There is no file at {store.locate(name)}. Check the path.")
    try:
        with io.BufferedReader(pa.input_stream(str(store.fetch(name)))) as file:
            yield file
    except OSError as error:
        raise InputError(
            f"Cannot read {store.locate(name)}: {error}. If it was cut off, copy it again."
        ) from error


def text_lines(store: Store, name: str) -> Iterator[tuple[int, str]]:
    """The lines of a UTF-8 file that are not blank, each with its number."""
    with reading(store, name) as file:
        try:
            for number, line in enumerate(io.TextIOWrapper(file, "utf-8-sig"), 1):
                if line.strip(" \t\n"):
                    yield number, line.rstrip("\n")
        except UnicodeDecodeError as error:
            raise InputError(f"{store.locate(name)} is not UTF-8 text. Save it as UTF-8.") from error


@contextmanager
def tidied(store: Store) -> Iterator[None]:
    """Leave no empty folder of drafts among the user's own files."""
    try:
        yield
    finally:
        if isinstance(store, DiskStore):
            with suppress(OSError):
                Path(store.root, DRAFTS).rmdir()
