"""Single files that the user names, on a disk or S3: finding them, reading them, and replacing them."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from ..errors import InputError, SettingsError
from .compression import DAMAGE, as_file, decompressed
from .opening import open_store
from .store import Store

Location = str | os.PathLike[str]
LONGEST_LINE = 1 << 24  # characters


def parent_and_name(location: Location) -> tuple[Store, str]:
    """The folder around a file, which is the user's and so gets no ledger, and the file's name."""
    scheme, separator, rest = os.fspath(location).partition("://")
    if separator:
        bucket, _, key = rest.rstrip("/").partition("/")
        folder, _, name = key.rpartition("/")
        parent = f"{scheme}://{bucket}/{folder}"
    else:
        parent, name = os.path.split(os.path.abspath(os.path.expanduser(location)))
    store = open_store(parent)
    store.has_ledger = False
    return store, name


@contextmanager
def reading(store: Store, name: str) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it if it is compressed."""
    if not store.is_file(name):
        raise InputError(f"There is no file at {store.locate(name)}. Check the path.")
    try:
        with store.fetch(name).open("rb") as file:
            compression, _, blocks = decompressed(file)
            if not compression:
                file.seek(0)
            yield as_file(blocks) if compression else file
    except DAMAGE as error:
        raise InputError(
            f"Cannot read {store.locate(name)}: {error}. If it was cut off, copy it again."
        ) from error


def text_lines(store: Store, name: str, *, blank: bool = False) -> Iterator[tuple[int, str]]:
    """The lines of a UTF-8 file, each with its number. Blank ones are left out unless `blank`."""
    with reading(store, name) as file:
        text = io.TextIOWrapper(file, "utf-8-sig")
        try:
            for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE), ""), 1):
                if len(line) == LONGEST_LINE:
                    raise InputError(
                        f"{store.locate(name)}, line {number}: over {LONGEST_LINE:,} characters long. "
                        "Is this the right file?"
                    )
                if blank or line.strip(" \t\n"):
                    yield number, line.rstrip("\n")
        except UnicodeDecodeError as error:
            raise InputError(f"{store.locate(name)} is not UTF-8 text. Save it as UTF-8.") from error


def check_output(store: Store, name: str, force: bool, writer: str) -> None:
    """Refuse to write over something that is not from the command `writer`, which the caller has ruled out.

    With `force` a file passes, and the caller sets it aside. A folder, a pipe or a device never does.
    """
    if store.exists(name) and not store.is_file(name):
        raise SettingsError(f"{store.locate(name)} is a folder, a pipe or a device. Name a file.")
    if store.exists(name) and not force:
        raise SettingsError(
            f"{store.locate(name)} exists and is not from `wordbreed {writer}`, or has changed since. Choose "
            "another path, or add --force, which keeps that file under another name."
        )
