"""The job, top to bottom: check everything, take the lock, run the stages, publish.

`run`, `prepare`, `train` and `breed` are the same job with different stages. Calling one again resumes it.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from ..breeding.placement import place
from ..data.prepare import DocumentPlan, check_dictionary, plan_documents
from ..infra import lock, stopping
from ..infra.cluster import open_runner
from ..infra.errors import Stopped, WordbreedError, require
from ..infra.messages import redact
from ..infra.records import Record
from ..infra.runner import Runner
from ..infra.store import Store, open_store
from . import guards
from .manifest import Manifest
from .networks import find_network, open_origin
from .periods import period_folder, prune_periods
from .probing import open_probe
from .publishing import publish, read_latest
from .settings import Overrides, Settings, decode
from .stages import Stages
from .status import status
from .views import Views

Location = str | Path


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


def run(
    inputs: Location | Sequence[Location], out: Location, settings: Overrides = (), **options: Unpack[Options]
) -> Record:
    """From text to bred vectors. Returns the run's status, or with `dry_run` the estimate."""
    return Job(out, _listed(inputs), "breed", settings, options).run()


def prepare(
    inputs: Location | Sequence[Location],
    out: Location,
    settings: Overrides = (),
    until: Literal["documents", "corpus"] = "corpus",
    **options: Unpack[Options],
) -> Record:
    """The stages up to the documents, or up to the dictionary and the token shards."""
    require(until in ("documents", "corpus"), "--until", until, "use documents or corpus")
    return Job(out, _listed(inputs), until, settings, options).run()


def train(folder: Location, settings: Overrides = (), **options: Unpack[Options]) -> Record:
    """One lineage on a prepared run, in this process; then the export."""
    return Job(folder, None, "train", settings, options).run()


def breed(folder: Location, settings: Overrides = (), **options: Unpack[Options]) -> Record:
    """The rounds on a prepared run; then the export."""
    return Job(folder, None, "breed", settings, options).run()


def _listed(inputs: Location | Sequence[Location]) -> list[str]:
    return [str(inputs)] if isinstance(inputs, str | Path) else [str(each) for each in inputs]


@dataclass
class Job:
    out: Location
    inputs: list[str] | None  # None: go on from the run's documents, with its saved settings
    goal: Literal["documents", "corpus", "train", "breed"]
    overrides: Overrides
    options: Options

    def run(self) -> Record:
        options, limit = self.options, self.options.get("time_limit")
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}")
        require(limit is None or limit > 0, "--time-limit", limit, "use more than 0")
        with stopping.on_signals(limit):
            self._resolve()
            self._check(self._manifest())
            wanted = self.command and self.settings.probe.file
            self.probe = open_probe(self.settings.probe, self._manifest().settings) if wanted else None
            with self._runner() as runner:
                if self.command:
                    variants = self.settings.breeding.variants if self.goal == "breed" else 1
                    placement = place(self.settings.train, variants, runner)
                if options.get("dry_run"):
                    from .estimates import estimate

                    return estimate(
                        runner,
                        self.settings,
                        self.plan,
                        self._manifest(),
                        placement if self.command else None,
                    )
                with lock.hold(self.store, self.settings.cluster.lease_seconds):
                    self._work(runner)
                    self._hand_over()
        return status(self.store.uri)

    def _resolve(self) -> None:
        """Find the folders, the settings and the input files. Nothing is written."""
        options = self.options
        self.command = self.goal if self.goal in ("train", "breed") else None
        self.parent = self.store = open_store(self.out)
        if period := options.get("period"):
            self.store = period_folder(self.parent, period, options.get("day"))
        self.target = open_store(target) if (target := options.get("publish")) else None
        require(
            not self.target or self.target.uri != self.store.uri,
            "--publish",
            target,
            "use a folder of its own",
        )
        manifest = self._manifest()
        self.origin = self._find_origin(manifest)
        network = self.origin[1] if self.origin else manifest.origin
        inherited = network["settings"] if network else None
        saved = manifest.settings if self.inputs is None else inherited
        self.settings: Settings = decode(self.overrides, options.get("config"), options.get("preset"), saved)
        self.plan: DocumentPlan | None = None
        if self.inputs is not None:
            self.plan = plan_documents(self.inputs, self.settings.extract)
            check_dictionary(self.plan.sources, self.settings.text, self.settings.dictionary)
        for key, value in self.settings.to_record().items():
            if self.inputs is None and key.startswith("extract."):
                require(
                    value == manifest.settings.get(key, value), key, value, "give it to `prepare` or `run`"
                )
            if inherited and key.startswith(("text.", "dictionary.unit")):
                require(value == inherited.get(key, value), key, value, "a continued run keeps its origin's")

    def _manifest(self) -> Manifest:
        return Manifest.read(self.store) if self.inputs is None else Manifest.find_or_new(self.store)

    def _find_origin(self, manifest: Manifest) -> tuple[Store, Record] | None:
        """A network still to be copied in. Once a run has begun, it keeps the one that it began with."""
        location = self.options.get("origin")
        if location is None and self.options.get("period") and self.target and not manifest.documents:
            location = self.target.uri if read_latest(self.target) else None
        if location is None:
            return None
        source = open_origin(str(location))
        require(source.uri != self.store.uri, "--from", location, "continue into a new folder")
        if manifest.documents and manifest.origin and manifest.origin["location"] == source.uri:
            return None
        return source, find_network(source)

    def _check(self, manifest: Manifest) -> None:
        if self.options.get("force"):
            return
        if self.plan:
            guards.check_inputs(self.store, manifest, self.plan.inputs_fingerprint)
        if self.origin and manifest.has_trained(self.store):
            raise guards.refusal(self.store, "holds a training that did not start from that origin")
        guards.check_settings(self.store, manifest, self.settings.to_record(), self.command)

    @contextmanager
    def _runner(self) -> Iterator[Runner]:
        settings = self.settings
        if self.goal == "train":
            yield Runner(self.store)
            return
        with open_runner(self.store, settings.workers, self.options.get("ray"), settings.cluster) as runner:
            yield runner

    def _work(self, runner: Runner) -> None:
        manifest = self._manifest()
        self._check(manifest)  # again: another job may have come and gone before the lock was ours
        self.store.clear_drafts()
        stages = Stages(manifest, self.settings, runner, self.options.get("force", False))
        with Views(self.store, self.settings.tracking) as views, self._recorded():
            manifest.state, manifest.message, manifest.ended = "running", "", None
            manifest.save(self.store)
            if self.origin:
                stages.take_origin(*self.origin)
            documents = stages.documents(self.plan) if self.plan else manifest.stage(self.store, "documents")
            # Without inputs, a job reads none of the user's files again, not even the word list.
            skip = self.goal == "documents" or (not self.plan and stages.is_prepared(documents))
            stages.adopt(documents, None if skip else stages.corpus(documents))
            if self.command:
                stages.train(self.command, views, self.probe)
            stages.delete_stale()

    @contextmanager
    def _recorded(self) -> Iterator[None]:
        """Note in the saved manifest how the job ended."""

        def note(state: Literal["finished", "stopped", "failed"], message: str) -> None:
            manifest = Manifest.read(self.store)
            manifest.state, manifest.message, manifest.ended = state, redact(message), time.time()
            manifest.save(self.store)

        try:
            yield
        except Exception as error:
            with suppress(WordbreedError, OSError):  # a full disk or a lost lease must not hide the cause
                note("stopped" if isinstance(error, Stopped) else "failed", str(error))
            raise
        note("finished", "")

    def _hand_over(self) -> None:
        settings = self.settings
        if self.target:
            publish(self.store, self.target, settings)
        if self.options.get("period"):
            prune_periods(self.parent, self.store, settings.publish.keep, settings.cluster.lease_seconds)
