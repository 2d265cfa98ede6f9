"""The whole job, top to bottom.

`run`, `prepare`, `train` and `breed` are the same job with different stages. Calling one again resumes it.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Literal, Unpack

from ..breeding.placement import place
from ..infra import activity, outages, stopping
from ..infra.errors import RunFolderError, require
from ..infra.messages import say
from ..infra.records import Record
from ..infra.running.ray_runner import open_runner
from ..infra.running.runner import Runner
from ..infra.storage import lock
from ..infra.storage.opening import open_store
from ..infra.tracking.client import TrackingError
from . import guards
from .catalogue import Catalogue
from .outcome import recorded, recording_a_failed_start
from .probing import RoundProbe, open_probe
from .publishing import gate, versions
from .request import Goal, Location, Options, Request, check_options, named_settings, resolve, run_folder
from .run_folder import housekeeping
from .run_folder.input_list import keep_input_list
from .run_folder.manifest import Manifest
from .run_folder.periods import prune_periods
from .run_folder.status import status
from .settings.decoding import Overrides
from .settings.schema import decode
from .stages import Stages
from .views import webhook
from .views.dashboard import catch_up_registry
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


def publish(source: Location, to: Location, settings: Overrides = (), *, force: bool = False) -> Record:
    """Make a finished run, or a version that `to` already holds, its current version, and return that.

    A run must pass the gate, unless `force`. Going back to an earlier version withdraws the newer ones."""
    store, target = open_store(source), open_store(to)
    if manifest := Manifest.find(store):
        if not (manifest.training and manifest.last_round(store)):
            raise RunFolderError(f"{store.uri} has not finished training. Finish it before you publish it.")
        asked: versions.Asked = "by force" if force else "by hand"
        _job(manifest.training["command"], None, source, settings, {"publish": to}, asked)
    else:
        decode(settings)  # a wrong one must change nothing
        version = versions.roll_back(target, str(source))
        try:
            catch_up_registry(target, settings)
        except TrackingError as error:
            say(f"{error} `wordbreed sync {target.uri}` catches up.", event="tracking", level="warning")
        release = {"target": target.uri, "id": version["network"]["fingerprint"], "gate": version["gate"]}
        release |= {"folder": target.locate(version["folder"]), "withdrawn": False}
        webhook.tell(
            {"run": version["run"], "outcome": "restored", "stage": "", "message": "", "release": release}
        )
    return next(each for each in Catalogue.read(target).listing() if each["current"])


def _job(
    goal: Goal,
    inputs: Location | Sequence[Location] | None,
    out: Location,
    overrides: Overrides,
    options: Options,
    asked: versions.Asked = "by a job",
) -> Record:
    check_options(options)
    store, named = run_folder(out, options), named_settings(overrides, options)
    dry_run = options.get("dry_run")
    activity.current = activity.Activity("input")
    with ExitStack() as stack:
        stack.enter_context(stopping.on_signals(options.get("time_limit")))
        if not dry_run:
            stack.enter_context(webhook.telling_of_failure(store.uri))
            stack.enter_context(outages.patience(named.cluster.outage_seconds))
        with recording_a_failed_start(store, None if dry_run else options.get("period"), named):
            request = resolve(goal, inputs, store, overrides, options)
            settings, manifest = request.settings, guards.admit(request)
            probe = open_probe(settings.probe, manifest.settings) if request.command else None
            ray, threads = options.get("ray"), settings.train.threads
            runner = stack.enter_context(
                open_runner(store, settings.workers, ray, settings.cluster, threads, here=goal == "train")
            )
            if request.command and asked == "by a job":
                place(settings.train, request.variants, runner)  # fails at once if there is no such hardware
            if dry_run:
                from .estimates import estimate

                return estimate(request, manifest, runner)
            if request.target:
                request.target.check_writable()
        lease = settings.cluster.lease_seconds
        with outages.patience(settings.cluster.outage_seconds), lock.hold(store, lease):
            _run_stages(request, runner, probe, asked)
            if request.period:
                prune_periods(open_store(out), store, request.target, settings.publish.keep, lease)
        result = status(store.uri)
    webhook.tell(result)
    return result


def _run_stages(request: Request, runner: Runner, probe: RoundProbe | None, asked: versions.Asked) -> None:
    store, target, settings, enter = request.store, request.target, request.settings, activity.current.enter
    manifest = guards.admit(request)  # again: another job may have come and gone before the lock was ours
    housekeeping.take_over(store, manifest)
    stages = Stages(request, manifest, runner)
    if request.inputs and not manifest.documents:
        manifest.sources = request.inputs.sources
    with Views(store, settings.tracking) as views, recorded(store, manifest, settings):
        if request.command:
            views.refresh()
        if request.inputs and (
            not manifest.documents or manifest.inputs != request.inputs.inputs_fingerprint
        ):
            keep_input_list(store, request.inputs)
        stages.take_origin()
        enter("documents")
        documents = stages.documents()
        enter("corpus")
        corpus = stages.corpus(documents)
        if corpus and request.command:
            plan = stages.plan_training(corpus)
            views.refresh()
            if target and not manifest.last_round(store):
                enter("gate")
                gate.check_before_training(corpus, target, manifest.origin, settings.publish)
            enter("training")
            last_round = stages.train(corpus, plan, views, probe)
            enter("export")
            stages.export(corpus, plan, last_round)
        stages.finish()
        if target:
            enter("publishing")
            versions.publish(store, target, settings, probe, asked)
