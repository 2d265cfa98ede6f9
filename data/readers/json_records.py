"""JSON, as lines or as an array: a data set's records, or Wikimedia's CirrusSearch and Enterprise dumps."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ..wikitext.cleaner import Wiki
from . import base
from .base import Document, Found, Malformed, NotText, PageScanner, Stream, records
from .fields import NoField, find_field, label, text_of
from .html_prose import prose_of
from .lines import decoded, unescaped, utf8_blocks

JSON = json.JSONDecoder(strict=False)
BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
WIKITEXT_FIELDS = ("source_text", "article_body.wikitext")
HTML_FIELD = "article_body.html"


def read_json_lines(stream: Stream) -> Iterator[Found]:
    reader = _Records(stream)
    for line, data in records(utf8_blocks(stream), b"\n", "a JSON record"):
        data = data.removeprefix(codecs.BOM_UTF8)
        if not data or data.isspace():
            continue
        try:
            record = JSON.decode(data.decode())
        except (ValueError, RecursionError) as error:
            cause = f"the line is not JSON ({_cause(error)})"
            raise Malformed(line, f"{cause}. Give one whole object a line; is the file cut off?") from error
        if not isinstance(record, dict):
            raise Malformed(line, "the line is not a JSON object. Give one object a line")
        yield from reader.documents(record, line)


def read_json_values(stream: Stream) -> Iterator[Found]:
    """An array of records or strings, or records that are spread over many lines."""
    reader, values = _Records(stream), _values(decoded(stream))
    for number, (line, value, in_array) in enumerate(values):
        if not isinstance(value, dict | str):
            raise Malformed(line, "this is no JSON object or string. Give an array of either")
        try:
            yield from [Document(value)] if isinstance(value, str) else reader.documents(value, line)
        except NoField as error:
            if in_array or number or next(values, None):
                raise
            # One object alone, as a data set keeps beside its records.
            raise NotText(
                f"JSON without the field {stream.settings.text_field!r} of extract.text_field"
            ) from error


def _values(texts: Iterator[str]) -> Iterator[tuple[int, Any, bool]]:
    """Each value with its line, and whether it is in an array. Memory holds about one value."""
    held, line, in_array, enough = "", 1, False, 0
    for text in chain(texts, [None]):
        held, at = held + (text or ""), 0
        if text is not None and len(held) < enough:
            continue
        while (start := BETWEEN_VALUES.match(held, at).end()) < len(held):  # type: ignore[union-attr]
            line, at = line + held.count("\n", at, start), start
            if held[at] == ("]" if in_array else "["):
                in_array, at = not in_array, at + 1
                continue
            try:
                value, end = JSON.raw_decode(held, at)
            except (ValueError, RecursionError) as error:
                if text is not None and len(held) - at < base.RECORD_LIMIT:
                    break
                line += held.count("\n", at, getattr(error, "pos", at))
                raise Malformed(line, f"this is not JSON ({_cause(error)}). Is the file cut off?") from error
            yield line, value, in_array
            line, at = line + held.count("\n", at, end), end
        held = held[at:]
        enough = 2 * len(held)  # so that a long value is not parsed again after every block
    if in_array:
        raise Malformed(line, "the JSON array never ends. Is the file cut off?")


def _cause(error: Exception) -> str:
    return getattr(error, "msg", "too deep or too long a value")


class _Records:
    def __init__(self, stream: Stream) -> None:
        self._field, self._tally = stream.settings.text_field, stream.tally
        self._scanners: dict[str, PageScanner] = {}

    def documents(self, record: dict[str, Any], line: int) -> Iterator[Found]:
        if len(record) == 1 and isinstance(record.get("index"), dict):
            return  # CirrusSearch puts one before each page
        if isinstance(record.get("article_body"), dict):
            yield from self._enterprise(record, line)
        elif isinstance(record.get("namespace"), int) and "title" in record:
            page = {"title": record["title"], "id": record.get("page_id"), "language": record.get("language")}
            yield from self._article({"text": None, **record}, self._field, record["namespace"], page, line)
        else:
            text = record.get(self._field)
            text = text if isinstance(text, str) else text_of(record, self._field, line)
            escaped = "revid" in record  # WikiExtractor escapes even its JSON
            yield Document(
                unescaped(text) if escaped else text, label(record.get("title")), label(record.get("id"))
            )

    def _enterprise(self, record: dict[str, Any], line: int) -> Iterator[Found]:
        field = self._field
        if not find_field(field.partition(".")[0], record):
            field = WIKITEXT_FIELDS[1] if record["article_body"].get("wikitext") else HTML_FIELD
        namespace, language = (
            each.get("identifier") if isinstance(each := record.get(name), dict) else None
            for name in ("namespace", "in_language")
        )
        page = {"title": record.get("name"), "id": record.get("identifier"), "language": language}
        body = {"article_body": {"html": None, **record["article_body"]}}
        return self._article(record | body, field, namespace, page, line)

    def _article(
        self, record: dict[str, Any], field: str, namespace: object, page: dict[str, Any], line: int
    ) -> Iterator[Found]:
        if namespace:
            self._tally.dropped["other namespace"] += 1
            return
        title, number, language = map(label, page.values())
        text = text_of(record, field, line)
        self._tally.languages[language] += 1
        if field not in WIKITEXT_FIELDS:
            yield Document(prose_of(text) if field == HTML_FIELD else text, title, number)
            return
        if language not in self._scanners:
            self._scanners[language] = PageScanner(f"{language} JSON", Wiki({}, language), self._tally)
        yield self._scanners[language].page(text.encode(errors="replace"), title, number)
