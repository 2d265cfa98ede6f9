"""The fast cleaner: from wikitext to the text that a reader of the page sees, a paragraph a line.

wikitext -> scanner (links, tags, tables, lists) -> inline templates -> tidying -> entities
"""

import html
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from . import scanner
from .name_tables import SLOTS, table_of
from .templates import RULES, expand

TAGS = {
    scanner.STRIPPED: """a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark noinclude
        onlyinclude q rb ruby s samp section small span strike strong sub sup templatestyles time tt u var
        wbr""",
    scanner.SPACED: "br td th",
    scanner.BLOCK: """blockquote caption center dd div dl dt h1 h2 h3 h4 h5 h6 hr li ol p poem tbody thead tr
        ul""",
    scanner.TABLE_TAG: "table",
    scanner.DROPPED: """categorytree charinsert gallery graph hiero imagemap includeonly indicator inputbox
        mapframe maplink pre ref references rp rt score script source style syntaxhighlight templatedata
        timeline""",
    scanner.VERBATIM: "nowiki",
    scanner.FORMULA: "ce chem math",
}
FILE, CATEGORY = 6, 14
MEDIA = "jpg jpeg png gif svg tif tiff webp ogg oga ogv webm wav mid mp3 flac pdf djvu xcf"

SWITCH = re.compile(r"__[^\W\d_a-z]{3,30}(?:_[^\W\d_a-z]{2,30}){0,3}__ ?")
# Brackets and lists of which dropped templates left only the punctuation.
OPENING = re.compile(r"\((?:[ ,;:،؛]++\)?|\))")
CLOSING = re.compile(r"\)(?<=[ ,;:،؛]\))")
ENTITY = re.compile(r"&(?:\w{2,32}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")
HOLE = "\x04"


class Cleaner:
    def __init__(self, namespaces: Mapping[str, int], dropped: Counter[str] | None = None) -> None:
        """`namespaces` are the dump's. The names of the templates dropped are counted in `dropped`."""
        self.dropped = Counter[str]() if dropped is None else dropped
        hidden = [
            "file",
            "image",
            "category",
            *(name for name, key in namespaces.items() if key in (FILE, CATEGORY)),
        ]
        prefixes = {f".{suffix}": scanner.MEDIA_SUFFIX for suffix in MEDIA.split()}
        for spelling in (str.lower, str.capitalize, str.title, str.upper):
            prefixes |= dict.fromkeys(map(spelling, hidden), scanner.HIDDEN_NAMESPACE)
        tags = {name: action for action, names in TAGS.items() for name in names.split()}
        self._tables = table_of(tags), table_of(dict.fromkeys(RULES, 1)), table_of(prefixes)

    def clean(self, wikitext: str) -> str:
        return self.clean_utf8(wikitext.encode(errors="replace"))

    def clean_utf8(self, wikitext: bytes) -> str:
        text = self._scan(wikitext)
        if "&lt;/ref&gt;" in text:  # a faulty edit escaped the page's markup
            text = self._scan(_decode_entities(text).encode())
        return _tidy(text)

    def _scan(self, wikitext: bytes) -> str:
        text = np.frombuffer(bytearray().join([b"\n", wikitext, b"\n" * (scanner.SLACK + 1)]), np.uint8)
        out, names = np.empty(len(text) + 16, np.uint8), np.empty(len(text), np.uint8)
        stack, unclosed = np.empty((len(text) // 2 + 1, 3), np.int64), np.zeros(SLOTS, np.uint8)
        size, named = scanner.scan(text, *self._tables, out, names, stack, unclosed)
        dropped = str(names[:named].data, "utf-8", "ignore").lower().replace("_", " ").split("\n")
        self.dropped.update(filter(None, map(str.strip, dropped)))
        scanned = str(out[8:size].data, "utf-8")
        return expand(scanned) if "\x01" in scanned else scanned


def _tidy(text: str) -> str:
    if "__" in text:
        text = SWITCH.sub("", text)
    text = OPENING.sub(_opening, text)
    if HOLE in text:
        text = text.replace(f" {HOLE}", "").replace(HOLE, "")
    text = ")".join([part.rstrip(" ,;:،؛") for part in CLOSING.split(text)])
    lines = (line.strip() for line in _decode_entities(text).split("\n"))
    return "\n".join([" ".join(line.split()) if "  " in line else line for line in lines if line])


def _decode_entities(text: str) -> str:
    return ENTITY.sub(lambda entity: _character(entity[0]), text)


def _opening(match: re.Match[str]) -> str:
    if not match[0].endswith(")"):
        return "("
    return match[0] if match[0] == "()" and match.string[match.start() - 1].isalnum() else HOLE  # f()


@lru_cache(maxsize=4096)
def _character(entity: str) -> str:
    character = html.unescape(entity)
    return " " if character.isspace() else character
