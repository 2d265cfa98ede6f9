"""From what the user typed (files, folders, globs, URLs) to files, each known by its content."""

import glob
import hashlib
import io
import json
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

from ..infra.errors import InputError, require
from ..infra.messages import redact
from ..infra.store import Store
from .streams import JoinedFile, blocks_of


@dataclass(frozen=True)
class File:
    name: str
    """A path or URL, without credentials."""
    size: int
    digest: str
    """Changes with the file's bytes, and with nothing else."""
    pieces: tuple[tuple[str, int], ...] = ()
    """The name and size of each piece of its download, in the run folder."""

    def open(self, store: Store | None) -> IO[bytes]:
        if store and self.pieces:
            return io.BufferedReader(JoinedFile(self.pieces, store.fetch_verified))
        if self.name.startswith("s3://"):
            from .remote import open_object

            return open_object(self)
        try:
            if os.path.getsize(self.name) != self.size:
                raise InputError(f"{self.name} changed while it was being read. Run the command again.")
            return open(self.name, "rb")
        except OSError as error:
            raise InputError(
                f"{self.name} cannot be read ({error.strerror}). On a cluster, every node must see the "
                "inputs: use a shared folder, or s3://."
            ) from error


def is_url(location: str) -> bool:
    return location.lower().startswith(("https://", "http://"))


def is_hidden(relative: str) -> bool:
    parts = set(relative.split("/")) - {".", ".."}
    return any(part.startswith(".") or part == "__MACOSX" for part in parts)


def find_files(given: str) -> tuple[list[File], bool]:
    """The files of one input in order, and whether the user named the file itself."""
    if "://" in given:
        from . import remote

        if is_url(given):
            return [remote.describe_url(given)], True
        if not given.startswith("s3://"):
            raise InputError(f"{redact(given)} cannot be read. Give a path, an https:// or an s3:// address.")
        files = remote.list_objects(given)
        return files, files[0].name == given
    path = Path(given).expanduser()
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))
    if not given or not matches:
        raise InputError(f"{given!r} does not exist. Give a file, a folder, a glob or a URL.")
    try:
        found = dict.fromkeys(file for match in matches for file in _walk(match.absolute(), frozenset()))
        return [_describe(file) for file in found], path.is_file()
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be read ({error.strerror}). Fix it, or move it."
        ) from error


def _walk(path: Path, above: frozenset[Path]) -> Iterable[str]:
    if not path.is_dir():
        yield str(path)
    elif path.resolve() not in above and not _is_run_folder(path):
        for child in sorted(os.scandir(path), key=lambda child: child.name):
            if not is_hidden(child.name):
                yield from _walk(Path(child), above | {path.resolve()}) if child.is_dir() else [child.path]


def _is_run_folder(path: Path) -> bool:
    """With `run . --out RUN`, a second start must see the same inputs as the first."""
    try:
        return {"version", "inputs", "corpus"} <= set(json.loads((path / "run.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def _describe(path: str) -> File:
    status, digest = os.stat(path), hashlib.sha256()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is a pipe or a device, which cannot be read twice. Save it to a file.")
    with open(path, "rb", buffering=0) as file:
        for block in blocks_of(file):  # file_digest would clear a large buffer for each small file
            digest.update(block)
    return File(path, status.st_size, digest.hexdigest()[:32])


def select(pattern: str, sources: Sequence[str], setting: str) -> list[int]:
    """The sources that a setting means: those whose path, or a run of its parts, matches."""
    wanted = redact(pattern).removeprefix("./").strip("/").lower()
    paths = [f"/{source.strip('/').lower()}/" for source in sources]
    chosen = [
        i for i, path in enumerate(paths) if f"/{wanted}/" in path or fnmatchcase(path, f"*/{wanted}/*")
    ]
    require(bool(chosen), setting, redact(pattern), f"name one of the inputs ({', '.join(sources[:8])})")
    return chosen
