"""Parallel text: line-aligned files, TMX, and alignments in Pharaoh's format. Each gives `SentencePair`s."""

import io
import os
import re
import zipfile
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from typing import IO
from xml.etree import ElementTree

from ....infra.errors import InputError
from ....infra.storage.user_files import Location, parent_and_name, reading, text_lines
from ...features.arabic_spelling import ARABIC_LETTER, tokens
from ...files.labelled import read_sentences
from ...sentence import Sentence

Links = list[tuple[int, int]]
"""The places of an English word and of an Arabic word that translates it."""
LINK = re.compile(r"(\d{1,9})-(\d{1,9})")
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
MARKUP = ("bpt", "ept", "it", "ph", "ut")


@dataclass(slots=True)
class SentencePair:
    english: Sentence
    arabic: Sentence
    links: Links | None = None


def read_parallel(
    english: Location, arabic: Location, alignments: Location | None = None, *, tagged: bool = False
) -> list[SentencePair]:
    """Read line-aligned files. With `tagged`, the English has NER columns. Links count spaced words."""
    arabic_lines = _lines(arabic)
    if not any(map(ARABIC_LETTER.search, arabic_lines)):
        raise InputError(f"{os.fspath(arabic)} holds no Arabic. Check which file is which.")
    split = str.split if alignments else tokens
    if tagged:
        sources = read_sentences(english, "ner")
    else:
        sources = [Sentence(split(line)) for line in _lines(english)]
    targets = [Sentence(split(line)) for line in arabic_lines]
    while len(sources) != len(targets) and not (longer := max(sources, targets, key=len))[-1].words:
        longer.pop()  # empty lines at the end
    _require_as_long(english, sources, arabic, targets)
    pairs = [SentencePair(source, target) for source, target in zip(sources, targets, strict=True)]
    if alignments:
        lines = _lines(alignments)
        while len(lines) > len(pairs) and not lines[-1].strip():
            lines.pop()
        while len(pairs) > len(lines) and not (pairs[-1].english.words or pairs[-1].arabic.words):
            pairs.pop()
        _require_as_long(alignments, lines, arabic, pairs)
        for number, (pair, line) in enumerate(zip(pairs, lines, strict=True), 1):
            pair.links = read_links(line, pair, f"{os.fspath(alignments)}, line {number}")
    return pairs


def read_links(line: str, pair: SentencePair, place: str) -> Links:
    links = []
    for text in line.split():
        if not (found := LINK.fullmatch(text)):
            raise InputError(
                f"{place}: {text[:30]!r} is not a link. Write each as 3-5, the English word first."
            )
        source, target = int(found[1]), int(found[2])
        if source >= len(pair.english.words) or target >= len(pair.arabic.words):
            raise InputError(
                f"{place}: the link {text} is out of range: the pair has {len(pair.english.words)} English "
                f"and {len(pair.arabic.words)} Arabic words. Count from 0, and put the English word first."
            )
        links.append((source, target))
    return links


def read_tmx(path: Location) -> list[SentencePair]:
    """Read a TMX file, or a zip of several. A unit that lacks a language gives a pair with an empty side."""
    with reading(*parent_and_name(path)) as file:
        try:
            if file.peek(2)[:2] != b"PK":  # type: ignore[attr-defined]
                pairs = list(_units(file))
            else:
                archive = zipfile.ZipFile(io.BytesIO(file.read()))
                names = [name for name in archive.namelist() if re.search(r"(?i)(^|/)[^./][^/]*\.tmx$", name)]
                pairs = [pair for name in names for pair in _units(archive.open(name))]
        except (ElementTree.ParseError, zipfile.BadZipFile, ValueError, LookupError) as error:
            raise InputError(f"{os.fspath(path)} is not sound TMX ({error}). Export it again.") from error
    if not any(pair.english.words and pair.arabic.words for pair in pairs):
        raise InputError(
            f"{os.fspath(path)} has no unit in both English (en) and Arabic (ar). Give one that has."
        )
    return pairs


def _units(file: IO[bytes]) -> Iterator[SentencePair]:
    for _, element in ElementTree.iterparse(file):
        if element.tag.rpartition("}")[2] in MARKUP:
            element.text = ""  # the original document's formatting codes
        elif element.tag.rpartition("}")[2] == "tu":
            texts = {
                re.split("[-_]", variant.get(LANGUAGE) or variant.get("lang", ""))[0].lower(): "".join(
                    part.itertext()
                )
                for variant in element.iterfind("{*}tuv")
                for part in variant.iterfind("{*}seg")
            }
            yield SentencePair(Sentence(tokens(texts.get("en", ""))), Sentence(tokens(texts.get("ar", ""))))
            element.clear()


def _lines(path: Location) -> list[str]:
    """Empty lines too, since they keep the files in step."""
    return [line for _, line in text_lines(*parent_and_name(path), blank=True)]


def _require_as_long(first: Location, its: Sized, second: Location, others: Sized) -> None:
    if len(its) != len(others):
        short, long = (first, second) if len(its) < len(others) else (second, first)
        fewer, more = sorted((len(its), len(others)))
        raise InputError(
            f"{os.fspath(long)} has {more:,} sentences but {os.fspath(short)} has {fewer:,}, "
            f"so line {fewer + 1} has no partner. The files need one line for each pair."
        )
