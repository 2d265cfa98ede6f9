"""Opening a vector file that may be zipped, as GloVe's and fastText's downloads are."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ...infra.errors import InputError
from ...infra.storage.compression import as_file, decompressed
from ...infra.storage.store import Store
from ...infra.storage.user_files import reading

ZIP = b"PK\x03\x04"
NOT_VECTORS = re.compile(r"(?i)(?:^|/)(?:\.[^/]*|(?:readme|licen[cs]e)(?:\.\w+)?|[^/]*\.(?:json|md|pdf)|)$")


@contextmanager
def unpacked(store: Store, name: str) -> Iterator[IO[bytes]]:
    """The file, decompressed, or the one vector file in it if it is a zip archive."""
    with reading(store, name) as file:
        with store.fetch(name).open("rb") as raw:
            is_zip = raw.read(len(ZIP)) == ZIP
        if not is_zip:
            yield file
            return
        try:
            with (
                zipfile.ZipFile(file) as archive,
                archive.open(_member(archive, store.locate(name))) as member,
            ):
                yield as_file(decompressed(member)[2])
        except (zipfile.BadZipFile, RuntimeError, ValueError) as error:  # such as one with a password
            raise InputError(
                f"Cannot unzip {store.locate(name)}: {error}. If it was cut off, copy it again; otherwise "
                "unzip it yourself."
            ) from error


def _member(archive: zipfile.ZipFile, source: str) -> str:
    names = [name for name in archive.namelist() if not NOT_VECTORS.search(name)]
    if not names:
        raise InputError(f"{source} holds no vectors. Check that it is the right file.")
    if len(names) > 1:
        raise InputError(
            f"{source} holds {len(names)} files ({', '.join(names[:5])}). Unzip the one you want."
        )
    return names[0]
