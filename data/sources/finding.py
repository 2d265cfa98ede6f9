"""From what the user typed (files, folders, globs, URLs) to files, each known by its content."""

import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from ...infra.errors import InputError, require
from ...infra.messages import redact
from ...infra.storage.disk import DiskStore
from ...infra.storage.store import LEDGER
from .detection import HIDDEN, OUTPUT, is_hidden
from .input_file import File, describe_file

# The record at the top of a run or a publish folder, and fields that tell it from another program's.
OUTPUT_RECORDS = {"run.json": {"version", "inputs", "corpus"}, "latest.json": {"version", "network", "kept"}}

EXPORTED = re.compile(r"\.(card\.json|pieces\.model)$")  # beside the file that `wordbreed export` wrote


@dataclass
class FoundFiles:
    """What one input holds."""

    files: list[File] = field(default_factory=list)
    named: bool = False
    """Whether the user named the file itself."""
    passed_over: list[tuple[str, str]] = field(default_factory=list)
    """Each file or folder that was not looked at, and why."""
    root: Path | None = None
    """The folder on a disk that was searched."""


def is_url(location: str) -> bool:
    return location.lower().startswith(("https://", "http://"))


def find_files(given: str) -> FoundFiles:
    """The files of one input, in order."""
    if "://" in given:
        from . import remote

        if is_url(given):
            files = remote.list_urls(given)
            return FoundFiles(files, files[0].name == redact(given))
        if not given.startswith("s3://"):
            raise InputError(f"{redact(given)} cannot be read. Give a path, an https:// or an s3:// address.")
        files, passed_over = remote.list_objects(given)
        return FoundFiles(files, files[0].name == given, passed_over)
    path = Path(given).expanduser().absolute()
    matches = (
        [path]
        if path.exists()
        else sorted(Path(each).absolute() for each in glob.glob(os.path.expanduser(given), recursive=True))
    )
    if not given or not matches:
        raise InputError(f"{given!r} does not exist. Give a file, a folder, a glob or a URL.")
    try:
        if path.is_file():
            return FoundFiles([describe_file(str(path))], named=True)
        root = next(each for each in (path, *path.parents) if each.exists())
        search = _Search(root)
        found = dict(each for match in matches for each in search.match(match))
        files = [describe_file(name) for name, reason in found.items() if not reason]
        return FoundFiles(files, False, [each for each in found.items() if each[1]], root)
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be read ({error.strerror}). Fix it, or move it."
        ) from error


def is_output_folder(path: Path) -> bool:
    """Whether this is a run or a publish folder."""
    for name, fields in OUTPUT_RECORDS.items():
        with suppress(OSError, ValueError, TypeError):
            if (path / name).is_file() and fields <= set(json.loads((path / name).read_bytes())):
                return True
    return False


class _Search:
    """Walks an input, leaving out what Wordbreed wrote, so that a second start sees what the first saw.

    It yields paths, each with the reason to pass it over, or "".
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._is_output, self._written = cache(is_output_folder), cache(self._written_under)

    def match(self, path: Path) -> Iterator[tuple[str, str]]:
        between = path.parents[: len(path.parts) - len(self.root.parts) - 1] if path != self.root else ()
        if output := next(filter(self._is_output, between), None):
            yield str(output), OUTPUT
        elif path.is_dir():
            yield from self._walk(path, frozenset())
        else:
            ours = str(path) in self._written(path.parent) or os.path.exists(_card_of(str(path)))
            yield str(path), OUTPUT if ours else ""

    def _walk(self, folder: Path, above: frozenset[Path]) -> Iterator[tuple[str, str]]:
        if folder != self.root and self._is_output(folder):
            yield str(folder), OUTPUT
        elif folder.resolve() not in above:
            children = sorted(os.scandir(folder), key=lambda child: child.name)
            written, names = self._written(folder), {child.name for child in children}
            for child in children:
                if is_hidden(child.name):
                    yield child.path, HIDDEN
                elif child.is_dir():
                    yield from self._walk(Path(child), above | {folder.resolve()})
                else:
                    exported = _card_of(child.name) in names
                    yield child.path, OUTPUT if exported or child.path in written else ""

    def _written_under(self, folder: Path) -> frozenset[str]:
        """The paths in the ledgers of this folder and those above it."""
        above = self._written(folder.parent) if folder != folder.parent else frozenset()
        if not os.path.isdir(folder / LEDGER):
            return above
        return above | {str(folder / name) for name in DiskStore(folder).written()}


def _card_of(name: str) -> str:
    return f"{EXPORTED.sub('', name)}.card.json"


def select(pattern: str, sources: Sequence[str], setting: str) -> list[int]:
    """The sources that a setting means: those whose path, or a run of its parts, matches."""
    wanted = redact(pattern).removeprefix("./").strip("/").lower()
    paths = [f"/{source.strip('/').lower()}/" for source in sources]
    chosen = [
        i for i, path in enumerate(paths) if f"/{wanted}/" in path or fnmatchcase(path, f"*/{wanted}/*")
    ]
    require(bool(chosen), setting, redact(pattern), f"name one of the inputs ({', '.join(sources[:8])})")
    return chosen
