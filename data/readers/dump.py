"""MediaWiki dumps of any schema and language: the latest revision of each article, and the templates."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import pyarrow as pa

from ..wikitext.cleaner import Wiki
from ..wikitext.definitions import definition_of, name_of
from .base import Found, Malformed, PageScanner, Stream, records
from .wikiextractor import expand_templates
from .xml_records import declaration, parse_element, unescape

TEMPLATES = "10"
LANGUAGE = re.compile(rb'xml:lang="([A-Za-z-]{2,20})"')
REDIRECT = re.compile(r"\s*#redirect\b", re.IGNORECASE)
# Old schemas have no <redirect>, and each language has its own word for it.
OLD_REDIRECT = re.compile(r"\s*#[^\W\d]+\s*:?\s*\[\[[^\n]*\s*(?:$|\[\[|\{\{)")


@dataclass(frozen=True)
class Site:
    header: bytes
    name: str
    """The same for each file of a dump in several."""
    wiki: Wiki


class Article(NamedTuple):
    wikitext: bytes
    title: str
    id: str


def read_dump(stream: Stream) -> Iterator[Found]:
    pages = records(stream.blocks, b"</page>", "a page")
    first = next(records(stream.file_start(), b"<page>", "the header") if stream.file_start else pages)
    site = _site(first[1].partition(b"<page>")[0])
    pages = _pages(pages if stream.file_start else chain([first], pages), stream)
    if stream.settings.engine == "wikiextractor":
        articles = ((record, _article(line, record, site, stream)) for line, record in pages)
        yield from expand_templates(
            site.header, ((xml, a.id if a else None) for xml, a in articles), stream.tally
        )
        return
    scanner = PageScanner(site.name, site.wiki, stream.tally)
    for line, record in pages:
        if article := _article(line, record, site, stream):
            yield scanner.page(*article)


def _site(header: bytes) -> Site:
    start, end = header.find(b"<siteinfo"), header.find(b"</siteinfo>")
    language = declared[1].decode() if (declared := LANGUAGE.search(header)) else ""
    if start < 0 or end < 0:
        return Site(header, f"{language} wiki", Wiki({}, language))
    info = parse_element(header[: end + len(b"</siteinfo>")], start, declaration(header), 1)
    keys = {name.text.lower(): name.get("key", "") for name in info.iter("namespace") if name.text}
    namespaces = {name: int(key) for name, key in keys.items() if re.fullmatch(r"-?\d{1,9}", key)}
    name = info.findtext("dbname") or info.findtext("sitename")
    return Site(header, f"{language} {name}", Wiki(namespaces, language))


def _pages(found: Iterator[tuple[int, bytes]], stream: Stream) -> Iterator[tuple[int, bytes]]:
    """Each page from its opening tag, and its line. Nothing but a header may lie between pages."""
    for line, record in found:
        if not record.endswith(b"</page>"):
            if stream.holds_the_end() and (
                b"<page>" in record or not record.rstrip().endswith(b"</mediawiki>")
            ):
                line += record.count(b"\n")
                raise Malformed(
                    line, "the dump is cut off: it does not end with </mediawiki>. Fetch it again"
                )
            return
        start = record.find(b"<page>")
        if start < 0 or (record[:start].strip() and b"<mediawiki" not in record[:start]):
            raise Malformed(line, "the XML is corrupt (there is text outside any page). Fetch the file again")
        yield line + record.count(b"\n", 0, start), record[start:]


def _parse(line: int, record: bytes, site: Site) -> tuple[Element, bytes]:
    """A page and its latest wikitext. That bypasses the XML parser if it can, which saves a twelfth."""
    declared, end = declaration(site.header), record.rfind(b"</text>")
    start = record.find(b">", record.find(b"<text")) + 1
    if 0 < start <= end and b"<text" not in record[end:] and (not declared or b"utf-8" in declared.lower()):
        out = np.empty(end - start, np.uint8)
        size = unescape(np.frombuffer(record, np.uint8)[start:end], out)
        with suppress(Malformed, pa.ArrowInvalid):
            if size >= 0:
                wikitext = out[:size].tobytes()
                pa.array([wikitext]).cast(pa.string())  # checks UTF-8, far faster than decoding would
                return parse_element(record[:start] + record[end:], 0, b"", line), wikitext
    page = parse_element(record, 0, declared, line)
    return page, (page.findall("revision") or [page])[-1].findtext("text", "").encode()


def _article(line: int, record: bytes, site: Site, stream: Stream) -> Article | None:
    page, wikitext = _parse(line, record, site)
    title, namespace = page.findtext("title", ""), page.findtext("ns")
    prefix, colon, _ = title.lower().partition(":")
    opening = wikitext[:1000].decode(errors="ignore")
    if namespace.strip() != "0" if namespace else colon and prefix in site.wiki.namespaces:
        reason = "other namespace"
        is_template = (namespace or str(site.wiki.namespaces[prefix])).strip() == TEMPLATES
        if is_template and (definition := definition_of(wikitext.decode())) is not None:
            stream.tally.definitions[site.name, name_of(title.partition(":")[2])] = definition
    elif page.find("redirect") is not None or (REDIRECT if namespace else OLD_REDIRECT).match(opening):
        reason = "redirect"
    elif (page.findall("revision") or [page])[-1].findtext("model", "wikitext") != "wikitext":
        reason = "not wikitext"
    elif not wikitext or wikitext.isspace():
        reason = "no text"
    else:
        stream.tally.languages[site.wiki.language] += 1
        return Article(wikitext, title, page.findtext("id", ""))
    stream.tally.dropped[reason] += 1
    return None
