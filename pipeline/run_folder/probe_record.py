"""The tagging probe's record, in a training's folder: a score for each round that was probed."""

from ...infra.records import Record, RecordFormat
from ...infra.storage.store import Store

VERSION = 1
NAME = "probe.json"


def read_probe(store: Store, training: str) -> Record | None:
    return store.record(f"{training}/{NAME}", RecordFormat(VERSION, ("fingerprint", "title", "rounds")))


def write_probe(store: Store, training: str, record: Record) -> None:
    store.replace(f"{training}/{NAME}", {"version": VERSION, **record})


def scores_of(record: Record | None) -> dict[int, float]:
    return {each["round"]: each["score"] for each in record["rounds"]} if record else {}
