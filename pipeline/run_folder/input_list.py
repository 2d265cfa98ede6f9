"""The files that a run began with, so that a retry reads those and not what has arrived since."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...data.documents.read_plan import DocumentPlan, Entry, Source, plan_documents
from ...data.settings import ExtractSettings
from ...data.sources.detection import SKIPPED
from ...data.sources.finding import find_files
from ...data.sources.input_file import File
from ...infra.errors import InputError
from ...infra.messages import redact, say
from ...infra.records import RecordFormat, fingerprint
from ...infra.storage.store import Store
from .manifest import Manifest

FOLDER = "input-list"
LIST_FORMAT = RecordFormat(1, ("sources",), remedy="Add --force to read the input anew.")
REMEDY = "--force reads the input anew."


def keep_input_list(store: Store, plan: DocumentPlan) -> None:
    # A line of text for each file, since there may be a million.
    sources = [
        {
            "name": source.name,
            "files": [
                f"{each.file.size}\t{each.file.digest}\t{each.format}\t{each.compression}\t{each.file.name}"
                for each in source.entries
            ],
            "passed_over": source.passed_over,
        }
        for source in plan.inputs
    ]
    name = _list_name(plan.sources, plan.settings)
    store.replace(name, {"version": LIST_FORMAT.version, "sources": sources})
    store.delete(*(each for each in store.written(FOLDER) if each != name))


def kept_plan(
    store: Store, manifest: Manifest, inputs: Sequence[str], settings: ExtractSettings
) -> DocumentPlan | None:
    """The plan that the run began with, or None if the input is to be taken as it now is."""
    began = None if manifest.awaits_other_input(store) else _stored_plan(store, inputs, settings)
    if not began or (manifest.documents and manifest.inputs != began.inputs_fingerprint):
        return None
    is_read = manifest.documents or store.exists(f"documents/{began.fingerprint()}/documents.json")
    if is_read and (manifest.period or manifest.state in ("running", "stopped")):
        say(f"Going on with the input that the run began with; {REMEDY}", event="input")
        return began
    now: dict[str, File] = {}
    with suppress(InputError):  # such as a dump that has been withdrawn
        now = {file.name: file for given in inputs for file in find_files(given).files}
    if is_read and not now:
        say(
            f"The input cannot be read now, but the run has its text. {REMEDY}",
            event="input",
            level="warning",
        )
        return began
    needed = (each.file for source in began.inputs for each in source.entries if each.format not in SKIPPED)
    if any(file.name not in now or now[file.name].digest != file.digest for file in needed):
        return None
    if late := sorted(now.keys() - {each.file.name for source in began.inputs for each in source.entries}):
        message = (
            f"Left out, as the run began without them: {len(late):,} file(s), such as {late[0]}. {REMEDY}"
        )
        say(message, event="input", level="warning")
    # A file that has just been hashed need not be hashed again when it is read.
    sources = (
        replace(source, entries=tuple(replace(e, file=now.get(e.file.name, e.file)) for e in source.entries))
        for source in began.inputs
    )
    return replace(began, inputs=tuple(sources))


def _stored_plan(store: Store, inputs: Sequence[str], settings: ExtractSettings) -> DocumentPlan | None:
    record = store.record(_list_name([redact(given) for given in inputs], settings), LIST_FORMAT)
    if record is None:
        return None
    sources = [
        Source(
            each["name"],
            tuple(map(_entry, each["files"])),
            passed_over=tuple(map(tuple, each["passed_over"])),
        )
        for each in record["sources"]
    ]
    return plan_documents(inputs, settings, sources)


def _entry(line: str) -> Entry:
    size, digest, format, compression, name = line.split("\t", 4)
    return Entry(File(name, int(size), digest), format, compression)


def _list_name(sources: list[str], settings: ExtractSettings) -> str:
    """The encoding decides what each file was taken for."""
    return f"{FOLDER}/{fingerprint(sources, settings.encoding)}.json"
