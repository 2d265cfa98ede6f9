"""How far a run is, from its records alone. This loads nothing heavy, so it answers at once."""

from contextlib import suppress
from pathlib import Path

from ...breeding.history import fallbacks, read_rounds, winners
from ...data.report import describe
from ...infra.errors import InputError, RunFolderError
from ...infra.messages import duration
from ...infra.records import Record
from ...infra.storage import lock
from ...infra.storage.opening import open_store
from ...infra.storage.store import Store
from ...vectors.layout import CARD, CARD_FORMAT, EXPORT, TEXT
from .manifest import MANIFEST, Manifest
from .probe_record import read_probe, scores_of

VERSION = 1
REPORT = "report.html"


def status(folder: str | Path) -> Record:
    """What `wordbreed status --json` prints."""
    store = open_store(folder)
    manifest = Manifest.read(store)
    training = manifest.training
    documents, corpus = manifest.find_stage(store, "documents"), manifest.find_stage(store, "corpus")
    return {
        "version": VERSION,
        "run": store.uri,
        "state": run_state(store, manifest),
        "message": manifest.message,
        "sources": manifest.sources,
        "origin": manifest.origin and manifest.origin["location"],
        "settings": manifest.settings,
        "documents": documents and {"report": documents["report"]},
        "corpus": corpus and {"report": corpus["report"], "sizes": corpus["sizes"]},
        "training": training and {key: training[key] for key in ("command", "rounds", "variants", "windows")},
        "rounds": list(read_rounds(store, training["folder"])) if training else [],
        "probe": training and read_probe(store, training["folder"]),
        "vectors": store.locate(f"{EXPORT}/{TEXT}") if has_export(store, manifest) else None,
        "report": store.locate(store.free_name(REPORT) if store.is_claimed(MANIFEST) else REPORT),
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


def describe_round(finished: Record, rounds: int) -> str:
    best, seconds = winners(finished)[0], finished["finished"] - finished["started"]
    return (
        f"Round {finished['number']} of {rounds}: loss {best['loss']:.4f} with "
        f"{finished['dictionary']:,} words, {best['name']} won ({duration(seconds)})"
    )


def summary(run: Record) -> str:
    """A status as text: the corpus, the rounds, some neighbours, and where the files are."""
    lines = [f"{run['run']}: {run['state']}. {run['message']}".rstrip()]
    if run["state"] in ("killed", "stopped") and not run["message"]:
        lines[0] += " Run the same command to go on."
    if run["origin"]:
        lines.append(f"Continued from {run['origin']}")
    lines += describe(run["documents"], run["corpus"])
    if training := run["training"]:
        lines.append(
            f"Training: {len(run['rounds'])} of {training['rounds']} rounds of {training['variants']} "
            f"variant{'s' * (training['variants'] > 1)}, {training['windows']:,} windows a lineage"
        )
    if run["rounds"]:
        lines.append(f"Trained on: {', '.join(_devices(run['rounds']))}")
        lines += [f"  Fall-back from the GPU's kernels: {cause}" for cause in fallbacks(run["rounds"])]
        lines += _round_table(run["rounds"], run["probe"])
        lines.append("Neighbours:")
        lines += [f"  {word}: {' '.join(near)}" for word, *near in run["rounds"][-1]["neighbours"]]
    if run["vectors"]:
        lines += [f"Vectors: {run['vectors']}", f"Report: {run['report']}"]
        lines.append(f"Dashboard: wordbreed dashboard {run['run']}")
    return "\n".join(lines)


def _devices(rounds: list[Record]) -> list[str]:
    """Each device that was used, with its engine where the record names it."""
    used = (
        finished["device"] + (f" ({candidate['engine']})" if "engine" in candidate else "")
        for finished in rounds
        for candidate in finished["candidates"]
    )
    return list(dict.fromkeys(used))


def _round_table(rounds: list[Record], probe: Record | None) -> list[str]:
    scores = {number: f"{score:.2f}" for number, score in scores_of(probe).items()}
    rows: list[tuple[str, ...]] = [
        (
            "round",
            "words",
            "winner",
            "loss",
            *([probe["title"]] if probe else []),
            "window",
            "hidden",
            "vector rate",
            "dense rate",
        )
    ]
    for finished in rounds:
        best = winners(finished)[0]
        genes = (f"{best['genes'][name]:g}" for name in ("window", "hidden", "vector_rate", "dense_rate"))
        rows.append(
            (
                str(finished["number"]),
                f"{finished['dictionary']:,}",
                best["name"],
                f"{best['loss']:.4f}",
                *([scores.get(finished["number"], "-")] if probe else []),
                *genes,
            )
        )
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return ["".join(map(str.rjust, row, widths)) for row in rows]
