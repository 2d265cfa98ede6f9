"""The whole job, top to bottom.

`run`, `prepare`, `train` and `breed` are the same job with different stages. Calling one again resumes it.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, Unpack

from ..breeding.placement import place
from ..infra import stopping
from ..infra.errors import GateError, Stopped, WordbreedError, require
from ..infra.messages import redact
from ..infra.records import Record
from ..infra.running.ray_runner import open_runner
from ..infra.running.runner import Runner
from ..infra.storage import lock
from ..infra.storage.store import Store
from . import guards
from .probing import RoundProbe, open_probe
from .publishing import gate
from .publishing.versions import publish
from .request import Goal, Location, Options, Request, check_options, resolve
from .run_folder import housekeeping
from .run_folder.manifest import Manifest, RunState
from .run_folder.periods import prune_periods
from .run_folder.status import status
from .settings.decoding import Overrides
from .stages import Stages
from .views.updating import Views


def run(
    inputs: Location | Sequence[Location], out: Location, settings: Overrides = (), **options: Unpack[Options]
) -> Record:
    """Turn text into bred vectors. Returns the run's status, or with `dry_run` the estimate."""
    return _job("breed", inputs, out, settings, options)


def prepare(
    inputs: Location | Sequence[Location],
    out: Location,
    settings: Overrides = (),
    until: Literal["documents", "corpus"] = "corpus",
    **options: Unpack[Options],
) -> Record:
    """Run the stages up to the documents, or up to the dictionary and the token shards."""
    require(until in ("documents", "corpus"), "--until", until, "use documents or corpus")
    return _job(until, inputs, out, settings, options)


def train(folder: Location, settings: Overrides = (), **options: Unpack[Options]) -> Record:
    """Train one model on a prepared run, in this process, and export it."""
    return _job("train", None, folder, settings, options)


def breed(folder: Location, settings: Overrides = (), **options: Unpack[Options]) -> Record:
    """Run the breeding rounds on a prepared run, and export the winner."""
    return _job("breed", None, folder, settings, options)


def _job(
    goal: Goal,
    inputs: Location | Sequence[Location] | None,
    out: Location,
    overrides: Overrides,
    options: Options,
) -> Record:
    check_options(options)
    with stopping.on_signals(options.get("time_limit")):
        request = resolve(goal, inputs, out, overrides, options)
        store, settings, manifest = request.store, request.settings, guards.admit(request)
        probe = open_probe(settings.probe, manifest.settings) if request.command else None
        ray, threads = options.get("ray"), settings.train.threads
        with open_runner(
            store, settings.workers, ray, settings.cluster, threads, here=goal == "train"
        ) as runner:
            if request.command:
                place(settings.train, request.variants, runner)  # fails at once if there is no such hardware
            if options.get("dry_run"):
                from .estimates import estimate

                return estimate(request, manifest, runner)
            with lock.hold(store, settings.cluster.lease_seconds):
                _run_stages(request, runner, probe)
                if request.period:
                    prune_periods(
                        request.parent, store, settings.publish.keep, settings.cluster.lease_seconds
                    )
    return status(store.uri)


def _run_stages(request: Request, runner: Runner, probe: RoundProbe | None) -> None:
    store, target, settings = request.store, request.target, request.settings
    manifest = guards.admit(request)  # again: another job may have come and gone before the lock was ours
    housekeeping.take_over(store, manifest)
    stages = Stages(request, manifest, runner)
    with Views(store, settings.tracking) as views, _recorded(store, manifest):
        stages.take_origin()
        documents = stages.documents()
        corpus = stages.corpus(documents)
        if corpus and request.command:
            plan = stages.plan_training(corpus)
            views.refresh()
            if target and not manifest.last_round(store):
                gate.check_before_training(corpus, target, settings.publish)
            last_round = stages.train(corpus, plan, views, probe)
            stages.export(corpus, plan, last_round)
        stages.finish()
        if target:
            publish(store, target, settings, probe)


@contextmanager
def _recorded(store: Store, manifest: Manifest) -> Iterator[None]:
    """Note in the manifest that the job has begun, and then how it ended."""

    def note(noted: Manifest, state: RunState, message: str = "") -> None:
        noted.state, noted.message = state, redact(message)
        noted.ended = None if state == "running" else time.time()
        noted.save(store)

    note(manifest, "running")
    try:
        yield
    except Exception as error:
        state: RunState = "stopped" if isinstance(error, Stopped) else "failed"
        with suppress(WordbreedError, OSError):  # a full disk or a lost lease must not hide the cause
            note(Manifest.read(store), "refused" if isinstance(error, GateError) else state, str(error))
        raise
    note(Manifest.read(store), "finished")
