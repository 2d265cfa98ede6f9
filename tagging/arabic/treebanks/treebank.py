"""Analyses from files: CoNLL-U or bracketed trees. For training, segments are rejoined as words."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ....infra.errors import InputError
from ....infra.storage.user_files import Location, parent_and_name, text_lines
from ...features.arabic_spelling import ARTICLE, PRONOUNS, key
from ...files.cells import Cells
from ...files.reading import read_cells
from ..segments import MORPHOLOGY, NOTHING, PROCLITICS, Analysis, Segment
from .brackets import read_brackets
from .dependencies import add_syntax

MULTIWORD = re.compile(r"(\d+)-(\d+)[ \t]+(\S+)")
GLOSS = re.compile(r"(?:^|\|)Gloss=([^|,;]+)")
NEVER_CLITICS = ("X", "PROPN", "NOUN", "NUM", "PUNCT", "SYM")
FORM, UPOS, XPOS, FEATS, HEAD, RELATION, MISC = 1, 3, 4, 5, 6, 7, 9


class Word(NamedTuple):
    form: str
    segments: list[Segment]


def read_analyses(path: Location) -> list[Analysis]:
    lines = list(text_lines(*parent_and_name(path)))
    if any(line.lstrip().startswith("(") for _, line in lines[:20]):
        return list(read_brackets(lines, os.fspath(path)))
    analyses = [
        Analysis(_segments(block), f"{block.source}, line {block.lines[0]}") for block in read_cells(path)
    ]
    for analysis in analyses:
        add_syntax(analysis.segments)
    return analyses


def read_treebank(path: Location) -> list[list[Word]]:
    """Read a CoNLL-U file, and join each sentence's segments into the words that were written."""
    multiwords = {
        number + 1: (int(found[2]) - int(found[1]) + 1, found[3])
        for number, line in text_lines(*parent_and_name(path))
        if (found := MULTIWORD.match(line))
    }
    return [_words(block, multiwords) for block in read_cells(path)]


def _segments(block: Cells) -> list[Segment]:
    if len(block.columns) <= MISC:
        raise block.error(0, f"this row has {len(block.columns)} columns. Give CoNLL-U, which has 10.")
    segments = []
    for row, cells in enumerate(zip(*block.columns, strict=True)):
        head = cells[HEAD]
        if cells[0] != str(row + 1):
            raise block.error(
                row, f"this is word {row + 1}, not {cells[0][:20]}. End each sentence with an empty line."
            )
        if head != NOTHING and not (head.isdecimal() and len(head) < 9 and int(head) <= len(block.lines)):
            raise block.error(
                row, f"the head {head[:20]} is not a word of this sentence. Write its number, 0 or _."
            )
        features = [each for each in cells[FEATS].split("|") if each.partition("=")[0] in MORPHOLOGY]
        gloss = GLOSS.search(cells[MISC])
        segments.append(
            Segment(
                cells[FORM],
                cells[XPOS] if cells[UPOS] == NOTHING else cells[UPOS],
                "|".join(features) or NOTHING,
                gloss[1] if gloss else NOTHING,
                head=None if head == NOTHING else int(head) - 1,
                relation=cells[RELATION],
            )
        )
    return segments


def _words(block: Cells, multiwords: dict[int, tuple[int, str]]) -> list[Word]:
    segments = _segments(block)
    if all(segment.pos == NOTHING for segment in segments):
        raise InputError(
            f"{block.source}, line {block.lines[0]}: this sentence has no POS tags. Tag or remove it."
        )
    words, start = [], 0
    while start < len(segments):
        length, form = multiwords.get(block.lines[start], (1, ""))
        stop = start + max(length, 1)
        while not form and stop < len(segments) and block.lines[stop] not in multiwords:
            _mend_repeat(segments[stop - 1], segments[stop])
            if not _joined(segments[stop - 1], segments[stop], block.columns[MISC][stop - 1]):
                break
            stop += 1
        words.append(Word(form or _rejoined(segments[start:stop]), segments[start:stop]))
        start = stop
    return words


def _mend_repeat(first: Segment, second: Segment) -> None:
    """Early releases of PADT repeat a whole word for each of its segments where they could not analyse it."""
    if (
        first.form == second.form
        and first.pos == second.pos == "X"
        and first.form[0] in PROCLITICS
        and first.form[2:]
    ):
        first.form, first.pos, second.form = first.form[0], "PART", second.form[1:]


def _joined(first: Segment, second: Segment, notes: str) -> bool:
    """Not every treebank records which segments were one word, but a clitic never stands alone."""
    before, after = key(first.form), key(second.form)
    if not (before.isalpha() and after.isalpha()):
        return False
    proclitic = before in PROCLITICS and first.pos not in NEVER_CLITICS
    return proclitic or (after in PRONOUNS and second.pos == "PRON") or "SpaceAfter=No" in notes


def _rejoined(segments: Sequence[Segment]) -> str:
    word = key(segments[0].form)
    for before, segment in pairwise(segments):
        form = key(segment.form)
        if key(before.form) == "ل" and form.startswith(ARTICLE):
            form = form[2:] if form.startswith("الل") else form[1:]
        elif form in PRONOUNS and word[-1] in "ةى":
            word = word[:-1] + ("ت" if word[-1] == "ة" else "ي" if before.pos == "ADP" else "ا")
        word += form
    return word
