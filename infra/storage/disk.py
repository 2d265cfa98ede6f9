"""The store on a disk: a rename or a link puts each file in place, after it has been synced."""

import errno
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import SettingsError
from .store import Store


class DiskStore(Store):
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()
        self.uri = str(self.root)

    @property
    def local_folder(self) -> Path:
        return self.root

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):  # a job may delete it as we look
            return (self.root / name).read_bytes() if self.is_file(name) else None
        return None

    def exists(self, name: str) -> bool:
        return os.path.lexists(self.root / name)

    def is_file(self, name: str) -> bool:
        return (self.root / name).is_file()

    def fetch(self, name: str) -> Path:
        path = self.root / name
        if not path.exists():
            raise self._missing(name)
        return path

    def folders(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("*") if path.is_dir() and not path.is_symlink())

    def check_writable(self) -> None:
        nearest = next(path for path in (self.root, *self.root.parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise SettingsError(f"Cannot write in {nearest}. Check its permissions, or use another folder.")

    def _list(self, folder: str) -> list[str]:
        found = (Path(parent, name) for parent, _, files in os.walk(self.root / folder) for name in files)
        return [path.relative_to(self.root).as_posix() for path in found]

    def _drafts(self) -> Path:
        return self.root

    def _move_in(self, path: Path, name: str, *, overwrite: bool) -> None:
        target = self.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        sync_to_disk(path)
        try:
            with suppress(FileExistsError):
                os.replace(path, target) if overwrite else os.link(path, target)  # a link never replaces
        except OSError as error:
            if error.errno != errno.EXDEV or path.parent == target.parent:
                raise
            with DiskStore(target.parent).drafting() as beside:  # a subfolder is linked to another disk
                self._move_in(shutil.copyfile(path, beside), name, overwrite=overwrite)
        sync_to_disk(target.parent)

    def _put(self, name: str, data: bytes) -> None:
        # Not synced: an entry that a power cut loses only leaves a file behind.
        with self.drafting() as path:
            path.write_bytes(data)
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(self.root / name)

    def _rename(self, name: str, new_name: str) -> None:
        (self.root / name).rename(self.root / new_name)

    def _remove(self, names: Sequence[str]) -> None:
        for name in names:
            (self.root / name).unlink(missing_ok=True)
        # As on S3, a folder goes with its last file.
        for folder in sorted({folder for name in names for folder in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.root / folder).rmdir()


def sync_to_disk(path: Path) -> None:
    """A record must not outlive, in a power cut, the files that it commits."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
