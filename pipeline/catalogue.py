"""What a publish folder holds. Listing it loads nothing heavy.

Each version is a folder with an export, its network, and `version.json`, none of which changes. `latest.json`
says which versions count and which one is current, so one write publishes, rolls back or pins.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..breeding.history import found_settings
from ..data.text.normaliser import SPECIALS
from ..infra.errors import InputError, RunFolderError
from ..infra.records import Record, RecordFormat
from ..infra.settings import ClusterSettings
from ..infra.storage import lock
from ..infra.storage.opening import open_store
from ..infra.storage.store import Store
from ..vectors.layout import (
    CARD,
    CARD_FORMAT,
    LATEST,
    LATEST_FORMAT,
    listed_files,
    portable_paths,
    read_latest,
)

VERSIONS, VERSION_RECORD = "versions", "version.json"
VERSION_FORMAT = RecordFormat(1, ("run", "published", "tokens", "network", "gate"))
NETWORK_FILE = re.compile(
    r"versions/\w+/(checkpoint(?=-\w{16}\.safetensors)|words(?=-\w{16}\.json))-\w+\.\w+"
)
SHORTEST_PREFIX = 4
STATES = ("current", "pinned", "withdrawn", "damaged")


def versions(folder: str | Path) -> list[Record]:
    """The versions in a publish folder, newest first: what `wordbreed versions --json` prints."""
    return Catalogue.read(open_store(folder)).listing()


def pin(folder: str | Path, version: str, pinned: bool = True) -> None:
    """Keep a version from ever being pruned or, with `pinned=False`, let it be pruned again."""
    with editing(open_store(folder)) as catalogue:
        chosen = catalogue.find(version)
        catalogue.pinned = [each for each in catalogue.pinned if each != chosen] + [chosen] * pinned
        catalogue.save()


@contextmanager
def editing(store: Store) -> Iterator["Catalogue"]:
    Catalogue.read(store)  # first, so that no lock is left in a folder that is not ours
    with lock.hold(store, ClusterSettings().lease_seconds):
        yield Catalogue.read(store)


def inherited_settings(settings: Record, unit: str, genes: Record) -> Record:
    """What a continued run starts from. Rates that were bred for a chosen batch or optimiser stay behind."""
    found = found_settings(settings, genes)
    kept = ("model.", "text.") if "train.batch" in found else ("model.", "text.", *found)
    shared = {key: value for key, value in (settings | found).items() if key.startswith(kept)}
    return shared | {"dictionary.unit": unit}


def version_id(folder: str) -> str:
    return folder.rpartition("/")[2]


@dataclass
class Catalogue:
    """Versions are named by their folders, such as `versions/a56370c82daebfd4`."""

    store: Store
    latest: Record
    current: str
    kept: list[str]
    """Newest first."""
    pinned: list[str]
    withdrawn: list[str]
    """Those that were rolled back, even if they have been pruned since."""

    @staticmethod
    def open(store: Store) -> "Catalogue":
        """It is empty if nothing has been published."""
        latest = read_latest(store) or {}
        lists = (list(latest.get(name, ())) for name in ("kept", "pinned", "withdrawn"))
        return Catalogue(store, latest, latest.get("folder", ""), *lists)

    @staticmethod
    def read(store: Store) -> "Catalogue":
        if (catalogue := Catalogue.open(store)).current:
            return catalogue
        raise RunFolderError(f"Nothing is published in {store.uri}. Give the folder that --publish named.")

    def version(self, folder: str) -> Record:
        record = self.store.record(f"{folder}/{VERSION_RECORD}", VERSION_FORMAT) or self._from_files(folder)
        return {**record, "folder": folder}

    def find(self, name: str) -> str:
        """The version with this address, this id or the start of it, or this name of a run folder."""
        name = name.rstrip("/")
        if "/" in name:
            name = open_store(name).uri.removeprefix(self.store.locate(f"{VERSIONS}/"))
        name = name.removeprefix(f"{VERSIONS}/")
        found = [each for each in self.kept if version_id(each).startswith(name)]
        if not found or len(name) < SHORTEST_PREFIX:
            found = [each for each in self.kept if self._listed(each)["run"].rpartition("/")[2] == name]
        if len(found) != 1:
            problem = "names more than one version" if found else "is neither a run folder nor a version"
            raise RunFolderError(
                f"{name} {problem} in {self.store.uri}. `wordbreed versions` lists their ids."
            )
        return found[0]

    def listing(self) -> list[Record]:
        return [self._listed(folder) for folder in self.kept]

    def _listed(self, folder: str) -> Record:
        version: Record = {"run": "", "gate": [], "damaged": True}
        with suppress(RunFolderError, InputError):  # the others are still worth listing
            version = self.version(folder)
        shown = ("run", "published", "tokens", "words", "loss", "probe", "origin", "gate")
        return {
            "id": version_id(folder),
            "folder": self.store.locate(folder),
            "current": folder == self.current,
            "pinned": folder in self.pinned,
            "withdrawn": folder in self.withdrawn,
            "damaged": "damaged" in version,
            **{key: version.get(key) for key in shown},
        }

    def add(self, folder: str, keep: int) -> None:
        """Make a new version current. Beyond `keep`, those rolled back go first, and then the oldest."""
        self.kept.insert(0, folder)
        self.make_current(folder)
        unpinned = [each for each in self.kept if each not in self.pinned]
        dropped = sorted(unpinned, key=lambda each: each in self.withdrawn)[keep:]
        self.kept = [each for each in self.kept if each not in dropped]

    def make_current(self, folder: str) -> None:
        """The versions that are newer than this one are withdrawn."""
        self.current = folder
        self.withdrawn = sorted({*self.withdrawn, *self.kept[: self.kept.index(folder)]} - {folder})

    def save(self) -> None:
        self.restore_ledger()
        version = self.version(self.current)
        # Release 0.1.0 looks for the current version's network here.
        shared = {key: version[key] for key in ("folder", "run", "tokens", "network")}
        lists = {"kept": self.kept, "pinned": self.pinned, "withdrawn": self.withdrawn}
        exports = self._exports(self.current)
        self.store.replace(LATEST, {"version": LATEST_FORMAT.version, **shared, "exports": exports, **lists})

    def _exports(self, folder: str) -> dict[str, str]:
        with suppress(InputError):  # a damaged card vouches for nothing
            return portable_paths(folder, self.store.record(f"{folder}/{CARD}", CARD_FORMAT) or {})
        return {}

    def restore_ledger(self) -> None:
        """Enter the kept versions, in a folder that is older than ledgers or was copied without its own."""
        if not self.latest or self.store.is_claimed(LATEST):
            return
        for folder in self.latest["kept"]:
            claim_export(self.store, folder)
            with suppress(RunFolderError, InputError):  # a damaged version vouches for nothing
                version = self.version(folder)
                for name in (version["network"]["checkpoint"], version["network"]["words"]):
                    self.store.fetch_verified(name)
                    self.store.claim(name)
                for name in (
                    (version["held_out"], f"{folder}/{VERSION_RECORD}") if version["published"] else ()
                ):
                    self.store.claim(name)
        self.store.claim(LATEST)

    def _from_files(self, folder: str) -> Record:
        """Release 0.1.0 wrote no record for a version, but its card and its files say nearly as much."""
        card = self.store.record(f"{folder}/{CARD}", CARD_FORMAT)
        files = {
            found[1]: found[0] for found in map(NETWORK_FILE.fullmatch, self.store.names(folder)) if found
        }
        if not card or len(files) < 2:
            raise RunFolderError(
                f"{self.store.locate(folder)} has lost files. Restore them, or publish its run again."
            )
        made = card["provenance"]
        inherited = inherited_settings(made["settings"], made["corpus"]["unit"], made["lineage"][-1]["genes"])
        named = self.latest["network"]["fingerprint"] == made["fingerprint"]
        return {
            "run": self.latest.get("run", "") if named else "",
            "published": None,
            "tokens": made["corpus"]["tokens"],
            "words": card["words"] - len(SPECIALS),
            "loss": made["lineage"][-1]["loss"],
            "network": {"fingerprint": made["fingerprint"], "settings": inherited, **files},
            "gate": [],
        }


def claim_export(store: Store, folder: str) -> None:
    """Enter an export's card in the ledger, and the files that it lists, with their checksums there."""
    card = None
    with suppress(InputError):  # a damaged card vouches for nothing
        card = store.record(f"{folder}/{CARD}", CARD_FORMAT)
    if card and card["format"] == "run":
        for file in listed_files(card):
            store.claim(f"{folder}/{file['name']}", file["sha256"][:16])
        store.claim(f"{folder}/{CARD}")
