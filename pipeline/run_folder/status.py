"""How far a run is, from its records alone. This loads nothing heavy, so it answers at once."""

import json
import time
from contextlib import suppress
from pathlib import Path

from ...breeding.history import (
    FinishedRound,
    fallbacks,
    found_settings,
    read_rounds,
    winners,
)
from ...data.report import describe
from ...infra.errors import InputError, RunFolderError
from ...infra.messages import duration, text_table
from ...infra.records import Record
from ...infra.storage import lock
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...vectors.layout import CARD, CARD_FORMAT, EXPORT, TEXT
from .manifest import MANIFEST, Manifest
from .probe_record import read_probe, scores_of
from .progress import STAGES, clock_time, describe_hardware, describe_step, read_progress

VERSION = 1
REPORT = "report.html"


def status(folder: str | Path) -> Record:
    """What `wordbreed status --json` prints."""
    store = open_store(folder)
    manifest = Manifest.read(store)
    training = manifest.training
    documents, corpus = manifest.find_stage(store, "documents"), manifest.find_stage(store, "corpus")
    rounds = list(read_rounds(store, training["folder"])) if training else []
    bred = training and training["variants"] > 1 and len(rounds) == training["rounds"]
    return {
        "version": VERSION,
        "run": store.uri,
        **standing(store, manifest),
        "sources": manifest.sources,
        "origin": manifest.origin and manifest.origin["location"],
        "settings": manifest.settings,
        "documents": documents and {"report": documents["report"]},
        "corpus": corpus and {"report": corpus["report"], "sizes": corpus["sizes"]},
        "training": training and {key: training[key] for key in ("command", "rounds", "variants", "windows")},
        "rounds": rounds,
        "found": found_settings(training["settings"], winners(rounds[-1])[0]["genes"])
        if training and bred
        else None,
        "probe": training and read_probe(store, training["folder"]),
        "report": store.locate(store.free_name(REPORT) if store.is_claimed(MANIFEST) else REPORT),
    }


def standing(store: Store, manifest: Manifest, *, alive: bool = False) -> Record:
    """How the run stands: its outcome, or what its job is doing. With `alive`, the caller is that job's."""
    state = "running" if alive and manifest.state == "running" else run_state(store, manifest)
    progress = read_progress(store) if manifest.state == "running" else None
    release, training = manifest.release, manifest.training
    if not (release and training and release["id"] == training["fingerprint"]):
        release = None
    published = release and state == "finished" and ("withdrawn" if release["withdrawn"] else "published")
    heard = (progress["updated"] if progress else manifest.started) if manifest.state == "running" else None
    return {
        "state": state,
        "outcome": published or state,
        "stage": progress["stage"] if progress else manifest.ended_in,
        "message": manifest.message,
        "release": release,
        "progress": progress,
        "last_sign_of_life": heard,
        "vectors": store.locate(f"{EXPORT}/{TEXT}") if has_export(store, manifest) else None,
    }


def skipped_files(folder: str | Path) -> list[Record]:
    """The `name` of each input file that a run passed over, and the `reason`."""
    from ...data.artifacts import load_list

    store = open_store(folder)
    documents = Manifest.read(store).stage(store, "documents")
    if "skipped" not in documents:
        raise RunFolderError(
            f"{store.uri} was read by a release that only counted them. Prepare it in a new folder."
        )
    return load_list(store, documents["skipped"])


def has_export(store: Store, manifest: Manifest) -> bool:
    """Whether the export's card is the current training's. A job checks the files too."""
    with suppress(InputError):
        card = store.record(f"{EXPORT}/{CARD}", CARD_FORMAT)
        return bool(
            manifest.training
            and card
            and card["provenance"].get("fingerprint") == manifest.training["fingerprint"]
        )
    return False


def run_state(store: Store, manifest: Manifest) -> str:
    if manifest.state == "running":
        return "running" if lock.is_held(store) else "killed"
    if manifest.state == "finished" and not has_export(store, manifest):
        return "stopped" if manifest.training else "prepared"
    return manifest.state


def variant_name(candidate: str) -> str:
    """A record's `10.3`, which looks like a decimal, is `variant 3` of round 10."""
    variant = candidate.rpartition(".")[2]
    return f"variant {variant}" if variant.isdecimal() else variant


def describe_round(finished: FinishedRound, rounds: int) -> str:
    loss, seconds = winners(finished)[0]["loss"], finished["finished"] - finished["started"]
    return (
        f"Round {finished['number']} of {rounds}: loss {loss:.4f} with "
        f"{finished['dictionary']:,} words, {variant_name(finished['winners'][0])} won ({duration(seconds)})"
    )


def describe_outcome(run: Record) -> str:
    """A sentence or two, from a run's standing."""
    outcome, release, stage = run["outcome"], run["release"], STAGES.get(run["stage"])
    if outcome in ("published", "restored"):
        forced = not all(verdict["passed"] for verdict in release["gate"])
        return f"{outcome} as {release['folder']}{', by force, past the gate' * forced}."
    if outcome == "withdrawn":
        return f"published as {release['folder']}, and then rolled back."
    if outcome == "refused":
        return f"refused by the gate. {run['message']}"
    where = f" while {stage}" if stage and outcome != "running" else ""
    advice = "Run the same command to go on." if outcome in ("killed", "stopped") else ""
    return f"{outcome}{where}. {run['message'] or advice}".rstrip()


def describe_verdict(verdict: Record) -> str:
    return f"{verdict['check']}: {'passed' if verdict['passed'] else 'FAILED'} ({verdict['found']})"


def describe_value(value: object) -> str:
    """A hyperparameter's."""
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def summary(run: Record) -> str:
    """A status as text: the outcome or the live job, the corpus, the rounds, and where the files are."""
    lines = [f"{run['run']}: {describe_outcome(run)}", *_live_lines(run)]
    if run["origin"]:
        lines.append(f"Continued from {run['origin']}")
    lines += describe(run["documents"], run["corpus"])
    if training := run["training"]:
        lines.append(
            f"Training: {len(run['rounds'])} of {training['rounds']} rounds of {training['variants']} "
            f"variant{'s' * (training['variants'] > 1)}, {training['windows']:,} examples a model"
        )
    if run["rounds"]:
        lines.append(f"Trained on: {', '.join(_devices(run['rounds']))}")
        lines += [f"  Fall-back from the GPU's kernels: {cause}" for cause in fallbacks(run["rounds"])]
        lines += _round_table(run["rounds"], run["probe"])
        lines.append("Neighbours:")
        lines += [f"  {word}: {' '.join(near)}" for word, *near in run["rounds"][-1]["neighbours"]]
    if run["found"]:
        lines.append("Settings found, as `--config` reads them:")
        lines += [f"  {name} = {json.dumps(value)}" for name, value in run["found"].items()]
    if run["release"] and run["release"]["gate"]:
        lines += ["The gate:", *(f"  {describe_verdict(each)}" for each in run["release"]["gate"])]
    if run["vectors"]:
        lines += [f"Vectors: {run['vectors']}", f"Report: {run['report']}"]
        lines.append(f"Dashboard: wordbreed dashboard {run['run']}")
    return "\n".join(lines)


def _live_lines(run: Record) -> list[str]:
    def when(seconds: float) -> str:
        return f"{clock_time(seconds)}, {duration(max(time.time() - seconds, 0))} ago"

    lines = [f"Last sign of life: {when(run['last_sign_of_life'])}"] if run["last_sign_of_life"] else []
    if (live := run["progress"]) and run["state"] == "running":
        lines += [f"Last progress: {when(live['advanced'])}", describe_step(live)]
        lines += [f"  {each}" for each in (live["waiting"], describe_hardware(live)) if each]
        lines += [
            f"  Round {each['round']}, {variant_name(each['variant'])}: {each['fraction']:.0%} done, "
            f"training loss {each['loss']:.4f}"
            for each in live["variants"]
        ]
    return lines


def _devices(rounds: list[FinishedRound]) -> list[str]:
    """Each device that was used, with its engine where the record names it."""
    used = (
        finished["device"] + (f" ({candidate['engine']})" if "engine" in candidate else "")
        for finished in rounds
        for candidate in finished["candidates"]
    )
    return list(dict.fromkeys(used))


def _round_table(rounds: list[FinishedRound], probe: Record | None) -> list[str]:
    scores = {number: f"{score:.2f}" for number, score in scores_of(probe).items()}
    genes = list(winners(rounds[-1])[0]["genes"])
    probed = [probe["title"]] if probe else []
    rows = [["round", "words", "winner", "loss", *probed, *(name.replace("_", " ") for name in genes)]]
    for finished in rounds:
        best, number = winners(finished)[0], finished["number"]
        rows.append(
            [
                *(str(number), f"{finished['dictionary']:,}", variant_name(best["name"])),
                f"{best['loss']:.4f}",
                *(scores.get(number, "-") for _ in probed),
                *(describe_value(best["genes"].get(name, "-")) for name in genes),
            ]
        )
    return text_table(rows)
