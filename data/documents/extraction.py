"""The unit that reads a task's bytes and writes its documents, in parts of bounded size.

A part that holds pages of a wiki is only a draft, for `finishing.py`.
"""

from collections.abc import Iterator
from dataclasses import asdict

from ...infra.records import Record
from ...infra.running.runner import Advance, Event, Finished, Task
from ...infra.storage.store import Store
from ..readers.base import PULSE, Tally
from ..readers.dispatch import Reading
from ..settings import ExtractSettings
from .finishing import counts_of, save_draft, save_templates
from .parts import UNFINISHED, RowMaker, Rows, columns_of, save_part
from .read_plan import ReadTask

PART_BYTES = 8 << 20


def extract(
    task: Task, folder: str, stem: str, job: ReadTask, settings: ExtractSettings, wrapped: bool
) -> Iterator[Event]:
    tally = Tally()
    reading, maker = Reading(settings, tally, wrapped), RowMaker(tally)
    parts: list[Record] = []
    batches: list[Rows] = []
    size = done = 0
    for entry in job.entries:
        with entry.file.open(task.store) as file:
            if job.span:
                span = (*job.span, entry.file.size)
                documents = reading.range(entry.file.name, file, entry.format, bool(entry.compression), span)
            else:
                documents = reading.whole(entry.file.name, file)
            for rows in (
                rows for each in documents for rows in ([None] if each is PULSE else maker.rows(each))
            ):
                if rows:
                    batches.append(rows)
                    size += sum(map(len, rows[0])) + 32 * len(rows[0])
                    if size < PART_BYTES:
                        continue
                    parts.append(_save(task.store, folder, f"{stem}-{len(parts):04}", batches))
                    batches, size = [], 0
                yield Advance(min(max(done + file.tell() - (job.span or [0])[0], 0) / job.bytes, 1))
                if task.stopping():
                    return
        done += entry.file.size
    if batches:
        parts.append(_save(task.store, folder, f"{stem}-{len(parts):04}", batches))
    yield Finished(
        {
            **counts_of(tally),
            "parts": parts,
            "skipped_files": tally.skipped_files,
            "languages": tally.languages,
            "wikis": {name: asdict(wiki) for name, wiki in tally.wikis.items()},
            **save_templates(task.store, f"{folder}/scratch/{stem}", tally),
        }
    )


def _save(store: Store, folder: str, stem: str, batches: list[Rows]) -> Record:
    rows = columns_of(batches)
    if UNFINISHED in rows[4]:
        return {"draft": save_draft(store, f"{folder}/scratch/{stem}", rows), "stem": f"{folder}/{stem}"}
    return {**save_part(store, f"{folder}/{stem}", rows)}
