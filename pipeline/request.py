"""What a job was asked to do, resolved into folders, settings and input files. Nothing here writes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal, TypedDict

from ..data.corpus.stage import check_dictionary
from ..data.documents.read_plan import DocumentPlan, plan_documents
from ..infra.errors import SettingsError, require
from ..infra.records import Record
from ..infra.storage.opening import open_store
from ..infra.storage.store import Store
from .catalogue import VERSIONS, Catalogue
from .run_folder.input_list import kept_plan
from .run_folder.manifest import Manifest
from .run_folder.origins import find_network, names_version, open_origin
from .run_folder.periods import period_folder, with_dates
from .settings.decoding import Overrides
from .settings.schema import Settings, deciding, decode

Location = str | Path
Goal = Literal["documents", "corpus", "train", "breed"]
LONGEST_TIME_LIMIT = 10 * 365 * 86_400


class Options(TypedDict, total=False):
    """The command line's options, by the same names; `origin` is `--from`, and `day` is `--date`."""

    config: Location | None
    preset: str | None
    force: bool
    ray: str | None
    time_limit: float | None  # seconds
    origin: Location | None
    cold: bool
    publish: Location | None
    period: str | None
    day: date | None
    dry_run: bool


@dataclass(frozen=True)
class Request:
    goal: Goal
    store: Store
    settings: Settings
    force: bool
    inputs: DocumentPlan | None
    """None to go on from the run's own documents."""
    origin: tuple[Store, Record] | None
    """A network that is still to be copied in, and its folder."""
    cold: bool
    """Whether to start from random weights, even if there is a network to continue."""
    target: Store | None
    """The publish folder."""
    period: str | None

    @property
    def command(self) -> str | None:
        """`train` or `breed`, or None for a job that only prepares."""
        return self.goal if self.goal in ("train", "breed") else None

    @property
    def variants(self) -> int:
        return self.settings.breeding.variants if self.goal == "breed" else 1

    def manifest(self) -> Manifest:
        return _manifest(self.store, self.inputs is not None, self.force)


def check_options(options: Options) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}")
    limit = options.get("time_limit")
    require(
        limit is None or 0 < limit <= LONGEST_TIME_LIMIT,
        "--time-limit",
        limit,
        "use more than 0, up to 10 years",
    )
    origin = options.get("origin")
    require(not (origin and options.get("cold")), "--from", origin, "a --cold start continues nothing")


def run_folder(out: Location, options: Options) -> Store:
    """`--out` or, with a period, its subfolder."""
    parent, period = open_store(out), options.get("period")
    valid = parent.uri.encode(errors="replace").decode() == parent.uri
    require(valid, "--out", parent.uri, "use a path that is valid UTF-8")
    return period_folder(parent, period, _day(options)) if period else parent


def named_settings(overrides: Overrides, options: Options) -> Settings:
    """The settings as far as they are known before the run folder has been read."""
    with suppress(SettingsError):  # `resolve` reports it, unless the run's own settings mend it
        return decode(overrides, options.get("config"), options.get("preset"), None)
    return Settings()


def _day(options: Options) -> date:
    return options.get("day") or datetime.now(UTC)


def resolve(
    goal: Goal,
    inputs: Location | Sequence[Location] | None,
    store: Store,
    overrides: Overrides,
    options: Options,
) -> Request:
    force, period, publish = options.get("force", False), options.get("period"), options.get("publish")
    target, cold = open_store(publish) if publish else None, options.get("cold", False)
    require(not target or target.uri != store.uri, "--publish", publish, "use a folder of its own")
    published = Catalogue.open(target) if target else None

    manifest = _manifest(store, inputs is not None, force)
    origin = None if cold else _find_origin(options, store, manifest, published)
    network = origin[1] if origin else None if cold else manifest.origin
    inherited = network["settings"] if network else {}
    saved = _saved_settings(store, manifest, inputs is not None, force, inherited, origin is not None)
    settings = decode(overrides, options.get("config"), options.get("preset"), saved)
    for key, value in settings.to_record().items():
        if inputs is None and key.startswith("extract."):
            require(value == manifest.settings.get(key, value), key, value, "give it to `prepare` or `run`")
        if key.startswith(("text.", "dictionary.unit")):
            remedy = "a continued run keeps its origin's. To change it, start from random weights with --cold"
            require(value == inherited.get(key, value), key, value, remedy)

    plan = None
    if inputs is not None:
        listed = list(map(str, [inputs] if isinstance(inputs, str | Path) else inputs))
        if period:
            listed = [with_dates(each, period, _day(options)) for each in listed]
        plan = None if force else kept_plan(store, manifest, listed, settings.extract)
        plan = plan or plan_documents(listed, settings.extract)
        check_dictionary(plan.sources, settings.text, settings.dictionary)
    return Request(goal, store, settings, force, plan, origin, cold, target, period)


def _manifest(store: Store, may_be_new: bool, force: bool) -> Manifest:
    """`--force` covers only its own job: to any other, a replacement that did not finish never began."""
    manifest = (Manifest.find(store) or Manifest()) if may_be_new else Manifest.read(store)
    if manifest.replaced and not force:
        return Manifest(**manifest.replaced)
    if may_be_new and manifest.awaits_other_input(
        store
    ):  # its stages are found again if the input is the same
        return replace(manifest, inputs="", documents=None, corpus=None, training=None)
    return manifest


def _saved_settings(
    store: Store, manifest: Manifest, has_inputs: bool, force: bool, inherited: Record, new_origin: bool
) -> Record:
    """The values for the settings that the user does not name, so that new defaults leave a run as it is."""
    if has_inputs and force:  # the command then says all that the new run is to be
        return inherited
    saved = deciding(manifest.settings) if has_inputs else manifest.settings
    if manifest.training and not force and manifest.has_trained(store):
        saved = saved | deciding(manifest.training["settings"])
    return saved | inherited if new_origin else inherited | saved


def _find_origin(
    options: Options, store: Store, manifest: Manifest, published: Catalogue | None
) -> tuple[Store, Record] | None:
    """A period continues from the current version. Once a run has begun, it keeps the network that it has."""
    location, own = options.get("origin"), manifest.origin if manifest.documents else None
    if location is None:
        if not (options.get("period") and published and published.current):
            return None
        withdrawn = own and f"{VERSIONS}/{own['fingerprint']}" in published.withdrawn
        if manifest.documents and not (withdrawn and options.get("force")):
            return None
        return published.store, find_network(published.store)
    if own and names_version(str(location), own["fingerprint"]):  # which may have been pruned since
        return None
    source = open_origin(str(location), published)
    require(source.uri != store.uri, "--from", location, "continue into a new folder")
    return None if own and own["location"] == source.uri else (source, find_network(source))
