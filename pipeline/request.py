"""What a job was asked to do, resolved into folders, settings and input files. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, TypedDict

from ..data.corpus.stage import check_dictionary
from ..data.documents.read_plan import DocumentPlan, plan_documents
from ..infra.errors import require
from ..infra.records import Record
from ..infra.storage.opening import open_store
from ..infra.storage.store import Store
from ..vectors.layout import read_latest
from .run_folder.manifest import Manifest
from .run_folder.origins import find_network, open_origin
from .run_folder.periods import period_folder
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
    target: Store | None
    """The publish folder."""
    period: str | None
    parent: Store
    """`--out`, which with a period holds the run folder."""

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


def resolve(
    goal: Goal,
    inputs: Location | Sequence[Location] | None,
    out: Location,
    overrides: Overrides,
    options: Options,
) -> Request:
    force, period, publish = options.get("force", False), options.get("period"), options.get("publish")
    parent = open_store(out)
    require(
        parent.uri.encode(errors="replace").decode() == parent.uri,
        "--out",
        parent.uri,
        "use a path that is valid UTF-8",
    )
    store = period_folder(parent, period, options.get("day")) if period else parent
    target = open_store(publish) if publish else None
    require(not target or target.uri != store.uri, "--publish", publish, "use a folder of its own")
    published = target and read_latest(target)

    manifest = _manifest(store, inputs is not None, force)
    location = options.get("origin")
    if location is None and period and target and published and not manifest.documents:
        location = target.uri
    origin = _find_origin(location, store, manifest)
    network = origin[1] if origin else manifest.origin
    inherited = network["settings"] if network else {}
    saved = _saved_settings(store, manifest, inputs is not None, force, inherited, origin is not None)
    settings = decode(overrides, options.get("config"), options.get("preset"), saved)
    for key, value in settings.to_record().items():
        if inputs is None and key.startswith("extract."):
            require(value == manifest.settings.get(key, value), key, value, "give it to `prepare` or `run`")
        if key.startswith(("text.", "dictionary.unit")):
            require(value == inherited.get(key, value), key, value, "a continued run keeps its origin's")

    plan = None
    if inputs is not None:
        listed = [inputs] if isinstance(inputs, str | Path) else inputs
        plan = plan_documents([str(each) for each in listed], settings.extract)
        check_dictionary(plan.sources, settings.text, settings.dictionary)
    return Request(goal, store, settings, force, plan, origin, target, period, parent)


def _manifest(store: Store, may_be_new: bool, force: bool) -> Manifest:
    """`--force` covers only its own job: to any other, a replacement that did not finish never began."""
    manifest = (Manifest.find(store) or Manifest()) if may_be_new else Manifest.read(store)
    return Manifest(**manifest.replaced) if manifest.replaced and not force else manifest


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


def _find_origin(location: Location | None, store: Store, manifest: Manifest) -> tuple[Store, Record] | None:
    """Once a run has begun, it keeps the network that it began with."""
    if location is None:
        return None
    source = open_origin(str(location))
    require(source.uri != store.uri, "--from", location, "continue into a new folder")
    if manifest.documents and manifest.origin and manifest.origin["location"] == source.uri:
        return None
    return source, find_network(source)
