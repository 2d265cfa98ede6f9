"""Reuters stories: RCV1's NewsML and Reuters-21578's SGML. A document is a headline and its body."""

import html
import re
from collections.abc import Iterator

from .base import Document, Malformed, Stream, records
from .xml_records import declaration, parse_element

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
PARAGRAPH = re.compile(r"\n[ \t\n]")
SIGN_OFF = ("reuter", "reuters")


def read_newsml(stream: Stream) -> Iterator[Document]:
    for line, record in records(stream.blocks, b"</newsitem>", "a story"):
        if not record.strip():
            continue
        story = parse_element(record, max(record.find(b"<newsitem"), 0), declaration(record), line)
        paragraphs = story.findall("text/p") or story.findall("text")
        body = [" ".join("".join(paragraph.itertext()).split()) for paragraph in paragraphs]
        yield from _story(story.findtext("headline", ""), body, story.get("itemid", ""), stream)


def read_reuters(stream: Stream) -> Iterator[Document]:
    for line, data in records(stream.blocks, b"</REUTERS>", "a story"):
        record = data.decode("latin-1").replace("\r\n", "\n").replace("\r", "\n")
        if not record.strip("\x1a \t\n"):
            continue
        opening = record.find("<REUTERS")
        if not record.endswith("</REUTERS>") or record.count("<REUTERS") != 1:
            line += record.count("\n", 0, max(opening, 0))
            raise Malformed(line, "a <REUTERS> record is not whole. Is the file cut off?")
        number = re.search(r'NEWID="(\d+)"', record)
        body = [" ".join(paragraph.split()) for paragraph in PARAGRAPH.split(_element(record, "BODY"))]
        yield from _story(_element(record, "TITLE"), body, number[1] if number else "", stream)


def _element(record: str, tag: str) -> str:
    content = record.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
    return CONTROL.sub("", html.unescape(content))


def _story(headline: str, body: list[str], number: str, stream: Stream) -> Iterator[Document]:
    headline, body = " ".join(headline.split()), list(filter(None, body))
    if not body:
        stream.tally.dropped["story without a body"] += 1
        return
    if body[-1].lower() in SIGN_OFF:
        body.pop()
    yield Document("\n".join([headline, *body]), headline, number)
