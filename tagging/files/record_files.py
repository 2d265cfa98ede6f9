"""Labelled sentences as records, in JSON or Parquet: a list of tokens, and lists of tags of the same length.

Tags may be numbers, as in Hugging Face's data sets, whose names are in the file or in one beside it.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any

from ...infra.errors import InputError
from ...infra.storage.store import Store
from ...infra.storage.user_files import parent_and_name
from .cells import WORD, Cells, say_blank_words
from .lines import Line

TOKEN_FIELDS = ("tokens", "words", "token", "word", "sentence", "text", "forms")
INFO_FILES = ("dataset_info.json", "dataset_infos.json", "label.json")
ANY_FIELD = ""
RECORDS_AT_ONCE = 1024
Names = dict[str, list[str]]
"""What each field's numbers stand for."""


def json_records(source: str, lines: Iterator[Line]) -> Iterator[tuple[int, Any]]:
    """A record a line, or one array of them, which are then counted in place of lines."""
    for place, (number, text) in enumerate(lines):
        if is_array := not place and text.lstrip().startswith("["):
            text = "\n".join([text, *(rest for _, rest in lines)])
        try:
            value = json.loads(text.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{source}, line {number + getattr(error, 'lineno', 1) - 1}: this is not JSON. "
                "Give one whole object a line, or one array; is the file cut off?"
            ) from error
        yield from enumerate(value, 1) if is_array else [(number, value)]


def parquet_records(source: str, file: IO[bytes]) -> tuple[Iterator[tuple[int, Any]], Names]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    @contextmanager
    def checked() -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(f"{source} is cut off or corrupt ({error}). Copy it again.") from error

    def records() -> Iterator[Any]:
        with checked():
            for batch in table.iter_batches(RECORDS_AT_ONCE, use_threads=False):
                yield from batch.to_pylist()

    with checked():
        table = pq.ParquetFile(pa.OSFile(file.name) if file.seekable() else pa.BufferReader(file.read()))
        about = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
    return enumerate(records(), 1), _names_in(about, ANY_FIELD)


def names_beside(store: Store) -> Names:
    """From a data set's description, in the file's folder or the one above."""
    for folder in (store, parent_and_name(store.uri)[0]):
        for name in filter(folder.is_file, INFO_FILES):
            with suppress(ValueError, RecursionError):
                if names := _names_in(json.loads(folder.fetch(name).read_bytes()), ANY_FIELD):
                    return names
    return {}


def _names_in(about: Any, field: str) -> Names:
    if not isinstance(about, dict):
        return {}
    if isinstance(about.get("names"), list):
        return {field: list(map(str, about["names"]))}
    if not field and about and sorted(map(str, about.values())) == sorted(map(str, range(len(about)))):
        return {field: sorted(about, key=lambda name: int(about[name]))}  # {"O": 0, "B-LOC": 1}
    inner = (_names_in(value, field if key == "feature" else key) for key, value in about.items())
    return {name: names for found in inner for name, names in found.items()}


def blocks_of_records(source: str, records: Iterable[tuple[int, Any]], names: Names) -> Iterator[Cells]:
    fields, blank = list[str](), list[int]()
    for line, record in records:
        tokens = fields[0] if fields else _token_field(record)
        if not (isinstance(record, dict) and isinstance(record.get(tokens), list)):
            has = ", ".join(list(record)[:12]) if isinstance(record, dict) else "it is no object"
            raise InputError(
                f"{source}, line {line}: this record has no list of tokens ({has}). "
                'Give records such as {"tokens": ["Oslo"], "ner_tags": ["B-LOC"]}.'
            )
        if not record[tokens]:
            continue
        fields = fields or [
            tokens,
            *(name for name in record if name != tokens and _are_tags(record, name, tokens)),
        ]
        columns = [_column(record, name, tokens, names, f"{source}, line {line}") for name in fields]
        kept = [at for at, word in enumerate(columns[0]) if word.strip(" \t\r\n")]
        blank += [line] * (len(columns[0]) - len(kept))
        if kept:
            columns = [tuple(column[at] for at in kept) for column in columns]
            yield Cells(source, [line] * len(kept), columns, (WORD, *map(str.lower, fields[1:])))
    say_blank_words(source, blank)


def _token_field(record: Any) -> str:
    lists = (
        {name.lower(): name for name in record if isinstance(record[name], list)}
        if type(record) is dict
        else {}
    )
    return next((lists[name] for name in TOKEN_FIELDS if name in lists), "")


def _are_tags(record: Mapping[str, Any], name: str, tokens: str) -> bool:
    """A list of something else, such as spans, may have the tokens' length by chance."""
    values = record[name]
    is_flat = isinstance(values, list) and all(isinstance(each, str | int | None) for each in values)
    return is_flat and name != "spans" and (len(values) == len(record[tokens]) or name.endswith("tags"))


def _column(record: Mapping[str, Any], name: str, tokens: str, names: Names, place: str) -> tuple[str, ...]:
    values, known = record.get(name), names.get(name) or names.get(ANY_FIELD, [])
    if not isinstance(values, list) or len(values) != len(record[tokens]):
        raise InputError(
            f"{place}: {name!r} does not have one tag for each token. Mend or remove the record."
        )
    if name == tokens:
        return tuple("" if each is None else str(each) for each in values)
    return tuple(
        known[each]
        if isinstance(each, int) and 0 <= each < len(known)
        else "_"
        if each is None
        else str(each)
        for each in values
    )
