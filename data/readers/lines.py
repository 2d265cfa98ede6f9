"""The formats made of lines: plain text, and WikiExtractor's `<doc>` elements."""

import codecs
import html
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from .base import PIECE_CHARACTERS, Document, Found, Lines, Malformed, Stream, cut_long, records

DOC = re.compile(r"[\s\ufeff]*<doc\b([^\n]*)>[ \t]*\n")
ATTRIBUTE = re.compile(r'\b(id|title)="(.*?)"(?= \w+="|\s*$)')
ESCAPE = re.compile(r"&(?:amp|lt|gt|quot);")


def decoded(stream: Stream) -> Iterator[str]:
    """The stream's text, with every line ending as a line feed."""
    encoding = stream.settings.encoding
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line = 1
    for block in chain(filter(None, stream.blocks), [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            cause = f"the text is not {encoding}. Convert the file, or name its encoding in extract.encoding"
            raise Malformed(line, cause) from error
        line += text.count("\n")
        yield text


def utf8_blocks(stream: Stream) -> Iterator[bytes]:
    return (text.encode(errors="replace") for text in decoded(stream))


def read_text(stream: Stream) -> Iterator[Found]:
    """A document a line or, if the text is wrapped, a paragraph. A huge one comes in pieces."""
    pending, continued = "", False
    for text in chain(_unwrapped(decoded(stream)) if stream.wrapped else decoded(stream), "\n"):
        *lines, pending = (pending + text.replace("\ufeff", "")).split("\n")
        if lines and continued:
            yield Document(lines.pop(0))
            continued = False
        lines = list(filter(None, map(str.strip, lines)))
        if max(map(len, lines), default=0) > PIECE_CHARACTERS:
            yield from map(Document, lines)
        else:
            yield Lines(lines)
        if len(pending) > PIECE_CHARACTERS:
            *pieces, pending = cut_long(pending)
            yield from (Document(piece, continues=True) for piece in pieces)
            continued = True


def _unwrapped(texts: Iterable[str]) -> Iterator[str]:
    held = ""
    for text in texts:
        text = held + text
        body = text.rstrip()
        held = "\n" * min(text.count("\n", len(body)), 2) or text[len(body) :][:1]
        yield re.sub(r"\s{2,}|\n", lambda gap: "\n" if gap[0].count("\n") > 1 else " ", body)


def unescaped(text: str) -> str:
    return ESCAPE.sub(lambda entity: html.unescape(entity[0]), text)


def read_doc_elements(stream: Stream) -> Iterator[Document]:
    for line, data in records(utf8_blocks(stream), b"</doc>", "a <doc> element"):
        record = data.decode()
        if not record.strip("\ufeff \t\n"):
            continue
        opening = DOC.match(record)
        if not opening or not record.endswith("</doc>") or "\n<doc " in record[opening.end() :]:
            line += record.count("\n", 0, len(record) - len(record.lstrip()))
            raise Malformed(line, "a <doc> element is not whole. Is the file cut off?")
        attributes = dict(ATTRIBUTE.findall(opening[1][:2000]))
        title = unescaped(attributes.get("title", ""))
        lines = [unescaped(text) for text in map(str.strip, record[opening.end() : -6].split("\n")) if text]
        yield Document(
            "\n".join(lines[1:] if lines[:1] == [title] else lines), title, attributes.get("id", "")
        )
