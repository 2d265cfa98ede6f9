"""The text of a record, from JSON, Parquet or Arrow. A field may be nested, as `article.body` is."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from .base import Malformed

FIELDS_LISTED, DEEPEST_LISTED = 12, 4


class NoField(Malformed):
    """A record lacks the field that should hold its text."""


def find_field(name: str, fields: Iterable[str]) -> str | None:
    """The one field called `name`, in any letter case."""
    found = [name] if name in fields else [field for field in fields if field.lower() == name.lower()]
    return found[0] if len(found) == 1 else None


def text_of(record: Mapping[str, Any], name: str, line: int) -> str:
    """A list on the way gives a line for each of its items."""
    values: list[Any] = [record]
    for step in [name] if find_field(name, record) else name.split("."):
        holders = [value for value in _items(values) if value is not None]
        values = [each[key] for each in holders if isinstance(each, dict) and (key := find_field(step, each))]
        if holders and not values:
            raise no_field(name, record, line)
    texts = [value for value in _items(values) if value is not None]
    if not all(isinstance(text, str) for text in texts):
        raise Malformed(line, f"the field {name!r} is not a string. {_remedy(record)}")
    return "\n".join(texts)


def no_field(name: str, record: Mapping[str, Any], line: int) -> NoField:
    return NoField(line, f"there is no field {name!r}. {_remedy(record)}")


def label(value: object) -> str:
    return "" if value is None else str(value)


def _remedy(record: Mapping[str, Any]) -> str:
    listed = ", ".join(islice(_paths(record, DEEPEST_LISTED), FIELDS_LISTED))
    return f"Set extract.text_field to one of its own ({listed or 'none'})"


def _items(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _paths(record: Mapping[str, Any], depth: int) -> Iterator[str]:
    for name, value in record.items():
        inner = next(iter(_items([value])), None)
        if isinstance(inner, dict) and inner and depth:
            yield from (f"{name}.{path}" for path in _paths(inner, depth - 1))
        else:
            yield name
