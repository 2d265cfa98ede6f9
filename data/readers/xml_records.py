"""XML, parsed so that no entity is ever defined or fetched."""

import re
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

import numpy as np

from ...infra.jit import Bytes, compiled, signed
from .base import Malformed

PROLOG = re.compile(rb"(?:\xef\xbb\xbf)?\s*(<\?xml[^>]*>)?")
AMPERSAND, LESS, GREATER, QUOTES, RETURN = b'&<>"\r'
LT, GT, AMP, QUOT = (int.from_bytes(name) for name in (b"lt;", b"gt;", b"amp;", b"quot;"))


def declaration(head: bytes) -> bytes:
    """The `<?xml ...?>` that names a file's encoding, if there is one."""
    prolog = PROLOG.match(head)
    declared = (prolog[1] if prolog else None) or b""
    return b"" if b"utf-16" in declared.lower() else declared  # that has been recoded already


def parse_element(record: bytes, start: int, declared: bytes, line: int) -> ElementTree.Element:
    """The element at `start` in a record. What precedes it is not parsed, so neither is any DTD."""
    try:
        return ElementTree.fromstring(declared + record[start:])
    except ElementTree.ParseError as error:
        line += record.count(b"\n", 0, start) + error.position[0] - 1
        cause = ErrorString(error.code)
        remedy = "Entities from a DTD are never expanded" if "entity" in cause else "Fetch the file again"
        raise Malformed(line, f"the XML is corrupt ({cause}). {remedy}") from error
    except (LookupError, ValueError) as error:
        raise Malformed(1, f"its declared encoding cannot be read ({error}). Convert it to UTF-8") from error


@compiled
def unescape(text: Bytes, out: Bytes) -> int:
    """Decode character data as MediaWiki writes it, and return its size; -1 if it needs a real parser."""
    at, size = np.uint64(0), np.uint64(0)
    one, end = np.uint64(1), np.uint64(len(text))
    while at < end:
        byte = text[at]
        at += one
        if byte == AMPERSAND:
            name = 0
            while at < end and name & 0xFF != 59 and name < 1 << 40:
                name = name << 8 | signed(text[at])
                at += one
            if name != LT and name != GT and name != AMP and name != QUOT:
                return -1
            byte = LESS if name == LT else GREATER if name == GT else QUOTES if name == QUOT else AMPERSAND
        elif byte in (LESS, RETURN, 0):
            return -1
        out[size] = byte
        size += one
    return signed(size)
