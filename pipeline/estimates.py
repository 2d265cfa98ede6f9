"""`--dry-run`: a job's time and disk, from its files' sizes and a moment of training on this machine."""

import math
import shutil
from dataclasses import replace

from ..breeding.placement import place
from ..breeding.schedule import schedule
from ..breeding.settings import BreedingSettings
from ..data.corpus.prepared import Corpus
from ..data.documents.read_plan import DocumentPlan
from ..data.report import describe_size
from ..data.sources.detection import SKIPPED
from ..data.text.ngrams import MOST_NGRAMS
from ..infra.errors import SettingsError
from ..infra.messages import duration
from ..infra.records import Record
from ..infra.running.runner import Runner
from ..infra.storage.disk import DiskStore
from ..lm.budget import default_batch, default_windows, windows_in_pass
from ..lm.timing import time_steps
from .request import Request
from .run_folder.manifest import Manifest

# Rough figures for English Wikipedia, on one core.
UNPACKED_PER_BYTE, TEXT_PER_DUMP_BYTE, BYTES_PER_TOKEN, CENTRES_PER_TOKEN = 3.7, 0.35, 5.3, 0.52
UNPACKED_BYTES_A_SECOND = 20e6
EXPORTED_BYTES = 46  # for each value: 12 as text, and 34 in the exports for other tools


def estimate(request: Request, manifest: Manifest, runner: Runner) -> Record:
    settings, plan = request.settings, request.inputs
    store, nodes, train = runner.store, runner.nodes(), settings.train
    cores = max(sum(node.cpus for node in nodes), 1)
    if plan and not manifest.corpus:
        unpacked, text = _sizes(plan)
        tokens = text / BYTES_PER_TOKEN
        rows, one_pass = (
            min(settings.dictionary.sizes[-1], math.ceil(tokens / 10)) + 2,
            tokens * CENTRES_PER_TOKEN,
        )
        seconds, disk = unpacked / UNPACKED_BYTES_A_SECOND / cores, 0.6 * text + 8 * tokens
    else:
        corpus = Corpus(store, manifest.stage(store, "corpus"))
        tokens, rows, one_pass = (
            corpus.record["report"]["tokens"],
            corpus.sizes[-1],
            windows_in_pass(corpus, train),
        )
        seconds = disk = 0.0
    lines = [
        f"Nothing was written to {store.uri}. These are rough estimates.",
        f"Resources: {len(nodes)} node(s), {cores} core(s), {sum(node.gpus for node in nodes):g} GPU(s)",
        f"Corpus: {tokens:,.0f} tokens, {duration(seconds)} to prepare",
    ]
    if request.command:
        windows = train.windows or default_windows(one_pass)
        train = replace(train, batch=train.batch or default_batch(windows, train.group))
        breeding = settings.breeding if request.variants > 1 else BreedingSettings(variants=1)
        _, rate = time_steps(settings.model, replace(train, device="cpu", threads=1), rows)
        training = total = 0.0
        for planned in schedule(
            breeding, len(settings.dictionary.sizes), train.curriculum, bool(request.origin)
        ):
            on_cpus = place(replace(train, device="cpu"), planned.variants(breeding), runner)
            each = windows * (planned.end - planned.start)
            training += each / (rate * on_cpus.cpus) * math.ceil(on_cpus.variants / on_cpus.side_by_side)
            total += each * on_cpus.variants
        # A round holds each variant's result and checkpoint, and the parents.
        checkpoint = 4 * settings.model.dimensions * (rows + train.ngrams * min(rows, MOST_NGRAMS))
        disk += (
            checkpoint * (2 * breeding.variants + breeding.winners + 1)
            + EXPORTED_BYTES * rows * settings.model.dimensions
        )
        seconds += training
        for variants in dict.fromkeys((breeding.variants, breeding.winners)):
            placement = place(train, variants, runner)
            spanning = f". A variant spans up to {placement.most_members} nodes or GPUs if a trial is faster"
            lines.append(f"Placement: {placement.describe()}{spanning * (placement.most_members > 1)}")
        lines.append(
            f"Training: {windows:,} windows for the final model and {total:,.0f} in all, in batches of "
            f"{train.batch:,}: {duration(training)} on the CPUs, "
            f"at this machine's {rate:,.0f} windows a second and core"
        )
    lines.append(f"In all: {duration(seconds)}, and {describe_size(round(disk))} of disk at the peak")
    if isinstance(store, DiskStore):
        free = shutil.disk_usage(
            next(path for path in (store.root, *store.root.parents) if path.exists())
        ).free
        if free < disk:
            raise SettingsError(
                f"The job needs about {describe_size(round(disk))}, and {store.uri} has "
                f"{describe_size(free)} free. Free some space, or use another disk."
            )
    return {"estimate": lines, "tokens": round(tokens), "seconds": seconds, "disk_bytes": round(disk)}


def _sizes(plan: DocumentPlan) -> tuple[float, float]:
    """The inputs' bytes once unpacked, and the bytes of text in them. A URL is judged by its name."""
    unpacked = text = 0.0
    for source in plan.inputs:
        for entry in (entry for entry in source.entries if entry.format not in SKIPPED):
            packed = entry.compression or entry.file.name.lower().endswith(
                (".bz2", ".gz", ".xz", ".zst", ".zip")
            )
            size = entry.file.size * (UNPACKED_PER_BYTE if packed else 1)
            dump = entry.format == "dump" or (source.url and ".xml" in entry.file.name.lower())
            unpacked, text = unpacked + size, text + size * (TEXT_PER_DUMP_BYTE if dump else 1)
    return unpacked, text
