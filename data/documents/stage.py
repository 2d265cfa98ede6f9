"""The documents stage: download, extract, expand templates, then mark duplicates.

Its record holds the report, and names a list of the parts. Duplicates stay in the parts, and are left
out when those are read.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterator

from ...infra.errors import InputError
from ...infra.records import Record
from ...infra.running.runner import Runner, Unit
from ...infra.storage.store import Store
from ..artifacts import clear_scratch, load_parts, load_table, save_list
from ..records import VERSION, DocumentsRecord, Part, PartFiles, as_documents
from ..report import STAGE_FORMAT
from ..sources.detection import INDEX, NOTES, SKIPPED
from .duplicates import ROWS_PER_UNIT, find_duplicates, kept_rows
from .extraction import extract
from .finishing import finish, gather_definitions
from .read_plan import RECIPE, DocumentPlan, Source, read_tasks, surveyed

TEMPLATES_REPORTED = 20
SLOWEST_BYTES_A_SECOND = 100_000  # a huge file that cannot be split is slow, not hung


def make_documents(plan: DocumentPlan, runner: Runner) -> Record:
    folder = f"documents/{plan.fingerprint()}"
    name = f"{folder}/documents.json"
    record = runner.store.record(name, STAGE_FORMAT) or runner.store.commit(
        name, {**_make(plan, runner, folder, name)}
    )
    clear_scratch(runner.store, folder)
    return record


def _make(plan: DocumentPlan, runner: Runner, folder: str, name: str) -> DocumentsRecord:
    store, settings = runner.store, plan.settings
    sources = [_downloaded(source, plan, store, folder) if source.url else source for source in plan.inputs]
    units: list[Unit] = []
    owners = []
    # Workers need no source's name from the settings, and a URL there may hold credentials.
    plain = dataclasses.replace(settings, weights={}, tokenised=False, wrapped=False)
    for index, source in enumerate(sources):
        for job in read_tasks(source, settings):
            args = (folder, f"{len(units):05}", job, plain, source.wrapped)
            unit = f"{folder}/scratch/extract-{len(units):05}"
            units.append(Unit(unit, extract, args, job.bytes, patience=job.bytes / SLOWEST_BYTES_A_SECOND))
            owners.append(index)
    results = list(
        zip(owners, _finished(runner.run("Reading documents", units), runner, folder), strict=True)
    )
    written: list[tuple[int, PartFiles]] = [
        (owner, part) for owner, result in results for part in result["parts"]
    ]
    parts: list[Part] = [{**part, "source": owner, "duplicates": []} for owner, part in written]
    _require_text(sources, results)

    found = _mark_duplicates(parts, runner, folder) if settings.deduplicate else []
    dropped, templates, languages = (_total(results, key) for key in ("dropped", "templates", "languages"))
    language, declared = max(sorted(languages.items()), key=lambda item: item[1], default=("", 0))
    skipped = [each for source in sources for each in source.passed_over]
    skipped += [(e.file.name, e.format) for source in sources for e in source.entries if e.format in SKIPPED]
    skipped += _skipped(results)
    read = sum(part["documents"] for part in parts) + dropped.total()
    dropped["duplicate"] = sum(share["documents"] for share in found)
    return {
        "version": VERSION,
        "recipe": RECIPE,
        "name": name,
        "fingerprint": plan.fingerprint(),
        "parts": save_list(store, f"{folder}/parts", parts),
        "skipped": save_list(store, f"{folder}/skipped", [{"name": n, "reason": r} for n, r in skipped]),
        "sources": [{"name": s.name, "weight": s.weight, "tokenised": s.tokenised} for s in sources],
        "language": language if 2 * declared > sum(part["documents"] for part in parts) else "",
        "report": {
            "bytes_in": sum(int(unit.weight) for unit in units),
            "documents_in": read,
            "documents_out": read - dropped.total(),
            "bytes_out": sum(part["bytes"] for part in parts) - sum(share["bytes"] for share in found),
            "dropped": +dropped,
            "skipped_files": Counter(reason for _, reason in skipped),
            "templates_dropped": dict(templates.most_common(TEMPLATES_REPORTED)),
            "sentences_with_losses": sum(result.get("losses", 0) for _, result in results),
        },
    }


def _finished(results: list[Record], runner: Runner, folder: str) -> list[Record]:
    """The units' results, with their drafts made into parts."""
    called, defined = ([result[key] for result in results if result[key]] for key in ("called", "defined"))
    definitions = None
    if called and defined:
        stem = f"{folder}/scratch/definitions"
        [gathered] = runner.run(
            "Gathering templates", [Unit(stem, gather_definitions, (stem, called, defined))]
        )
        definitions = gathered["file"]
    units = {
        at: Unit(f"{folder}/scratch/finish-{at:05}", finish, (result["parts"], result["wikis"], definitions))
        for at, result in enumerate(results)
        if result["wikis"]
    }
    done = runner.run("Expanding templates", list(units.values())) if units else []
    for at, second in zip(units, done, strict=True):
        counts: Record = {
            key: Counter(results[at][key]) + Counter(second[key]) for key in ("dropped", "templates")
        }
        results[at] = {**results[at], **second, **counts}
    return results


def _downloaded(source: Source, plan: DocumentPlan, store: Store, folder: str) -> Source:
    from ..sources.remote import download

    files = [download(source.url, e.file, store, f"{folder}/scratch/{e.file.digest}") for e in source.entries]
    named = files[0].name == source.name
    return dataclasses.replace(source, entries=surveyed(source.name, files, named, plan.settings, store))


def _total(results: list[tuple[int, Record]], key: str) -> Counter[str]:
    total: Counter[str] = Counter()
    for _, result in results:
        total.update(result[key])
    return total


def _skipped(results: list[tuple[int, Record]]) -> list[tuple[str, str]]:
    """The members of archives that were passed over."""
    return [(name, reason) for _, result in results for name, reason in result["skipped_files"]]


def _require_text(sources: list[Source], results: list[tuple[int, Record]]) -> None:
    fruitful = {owner for owner, result in results if result["parts"]}
    for index, source in enumerate(sources):
        beside = fruitful and all(entry.format in (INDEX, NOTES) for entry in source.entries)
        if index not in fruitful and not beside:
            own = [(owner, result) for owner, result in results if owner == index]
            passed = _total(own, "dropped") + Counter(reason for _, reason in _skipped(own))
            why = ", ".join(f"{reason}: {count:,}" for reason, count in passed.most_common()) or "it is empty"
            raise InputError(
                f"{source.name} holds no articles or other documents ({why}). Give one that does."
            )


def _mark_duplicates(parts: list[Part], runner: Runner, folder: str) -> list[Record]:
    shares = -(-sum(part["rows"] for part in parts) // ROWS_PER_UNIT)
    indexes = [part["index"] for part in parts]
    units = [
        Unit(
            f"{folder}/scratch/duplicates-{i}",
            find_duplicates,
            (f"{folder}/duplicates-{i}", indexes, i, shares),
        )
        for i in range(shares)
    ]
    found = runner.run("Finding duplicates", units)
    for share in found:
        for group, part in enumerate(share["parts"]):
            parts[part]["duplicates"].append((share["file"], group))
    return found


def document_texts(store: Store, documents: Record, column: str = "text") -> Iterator[str]:
    """The text or title of each document kept, in order. One of over a million characters comes in pieces."""
    for part in load_parts(store, as_documents(documents)):
        yield from (
            load_table(store, part["text"], [column])[column].filter(kept_rows(store, part)).to_pylist()
        )
