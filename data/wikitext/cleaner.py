"""The fast cleaner: from wikitext to the text that a reader of the page sees, a paragraph a line.

wikitext -> `scan` (links, tags, tables, lists) -> `finish` (inline templates, then tidying)

The two are apart because a dump may define a template long after the pages that call it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import numpy as np

from . import scanner
from .expansion import START, Expander
from .name_tables import SLOTS, Table, table_of
from .rough_lines import find_rough_lines
from .templates import NOTES, RULES
from .tidying import count_losses, decode_entities, tidy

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
# What wikis accept for those two namespaces, beside the names in their headers.
OTHER_NAMES = """file image category 分类 分類 文件 檔案 档案 图像 圖像 カテゴリ 画像 ファイル
    분류 파일 그림 kategorie datei bild catégorie fichier categoría archivo imagen
    categoria imagem ficheiro arquivo immagine kategoria plik kategori категория
    категорија kategorija файл изображение تصنيف ملف صورة"""
BETWEEN_RUNS = b"\x06\n"  # a line that nothing changes
MARKUP_OF_CONTROLS = {scanner.TEMPLATE_START: "{{", scanner.TEMPLATE_END: "}}", scanner.ARGUMENT: "|"}


@dataclass
class Wiki:
    namespaces: dict[str, int] = field(default_factory=dict)
    """By their names in lower case."""
    language: str = ""


class Cleaner:
    def __init__(
        self, wiki: Wiki, definitions: Mapping[str, str] | None = None, dropped: Counter[str] | None = None
    ) -> None:
        """`definitions` are the wiki's templates. The names of those dropped are counted in `dropped`."""
        self.dropped = Counter[str]() if dropped is None else dropped
        self.losses = 0
        """How many sentences have lost a template from their middle."""
        own = (name for name, key in wiki.namespaces.items() if key in (FILE, CATEGORY))
        hidden = [*own, *OTHER_NAMES.split()]
        prefixes = {f".{suffix}": scanner.MEDIA_SUFFIX for suffix in MEDIA.split()}
        prefixes |= _in_each_case(hidden, scanner.HIDDEN_NAMESPACE)
        self._tables = *_tags_and_templates(), table_of(prefixes)
        self._expander = Expander(
            wiki.language,
            definitions or {},
            lambda text: self._scan(text.encode(), None).decode(),
            self.dropped,
        )

    def clean(self, wikitext: str) -> str:
        return self.finish(self.scan(wikitext.encode(errors="replace")))

    def scan(self, wikitext: bytes) -> bytes:
        """The page's prose, with the calls of the templates in its sentences between control bytes."""
        scanned = self._scan(wikitext, self.dropped)
        if b"&lt;/ref&gt;" in scanned:  # a faulty edit escaped the page's markup
            restored = decode_entities(scanned.decode()).translate(MARKUP_OF_CONTROLS)
            scanned = self._scan(restored.encode(), self.dropped)
        return scanned

    def finish(self, scanned: bytes) -> str:
        scanned = scanned if scanned.endswith(b"\n") else scanned + b"\n"
        found = np.empty(len(scanned) + 2, np.int64)
        edges = [
            0,
            *found[: find_rough_lines(np.frombuffer(scanned, np.uint8), found)].tolist(),
            len(scanned),
        ]
        runs = [scanned[start:end] for start, end in pairwise(edges)]
        if runs[1:]:
            finished = self.finish_lines(BETWEEN_RUNS.join(runs[1::2]).decode())
            runs[1::2] = (finished.encode() + b"\n").lstrip(b"\n").split(BETWEEN_RUNS)
        return str(memoryview(b"".join(runs))[:-1], "utf-8")

    def finish_lines(self, scanned: str) -> str:
        text = self._expander.expand(scanned) if START in scanned else scanned
        self.losses += count_losses(text)
        return tidy(text)

    def _scan(self, wikitext: bytes, dropped: Counter[str] | None) -> bytes:
        text = np.frombuffer(bytearray().join([b"\n", wikitext, b"\n" * (scanner.SLACK + 1)]), np.uint8)
        out, names = np.empty(len(text) + 16, np.uint8), np.empty(len(text), np.uint8)
        stack, unclosed = np.empty((len(text) // 2 + 1, 4), np.int64), np.zeros(SLOTS, np.uint8)
        size, named = scanner.scan(text, *self._tables, out, names, stack, unclosed)
        if dropped is not None:
            listed = str(names[:named].data, "utf-8", "ignore").lower().replace("_", " ").split("\n")
            dropped.update(filter(None, map(str.strip, listed)))
        return out[8:size].tobytes()


@cache
def _tags_and_templates() -> tuple[Table, Table]:
    tags = {name: action for action, names in TAGS.items() for name in names.split()}
    return table_of(tags), table_of(_in_each_case(NOTES, scanner.NOTE) | _in_each_case(RULES, scanner.INLINE))


def _in_each_case(names: Iterable[str], value: int) -> dict[str, int]:
    """The scanner's tables ignore the case of ASCII letters only."""
    cases = (str.lower, str.capitalize, str.title, str.upper)
    return {case(name): value for name in sorted(names) for case in cases[: 1 if name.isascii() else 4]}
