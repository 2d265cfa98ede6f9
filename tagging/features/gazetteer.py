"""Lists of names by class, of one word or several, and finding them in text."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ...data.tables import NUMBER, read_table
from ...data.text.normaliser import Normaliser
from ...infra.errors import InputError
from ...infra.storage.user_files import Location
from ..sentence import Sentence
from .batch import SentenceBatch, distinct
from .codes import Codes, CodeTable, Strings, joined

Name = tuple[str, Sequence[str]]
"""A class, and the words of a name."""
MOST_CLASSES, LONGEST_NAME = 31, 12
HEADINGS = {
    "class": ("class", "type", "label", "tag", "category", "entitytype", "kind"),
    "name": ("name", "names", "entity", "phrase", "text", "term", "word"),
}
OPENS = 1  # the lowest bit of a table's value: a longer name starts so. Each further bit is a class


def read_gazetteer(source: Location, normaliser: Normaliser | None = None) -> Iterator[Name]:
    """Read `FILE`, with rows of a class and a name, or `CLASS=FILE`, with a name on each row.

    Names are split into words as `normaliser` splits the text in which they are to be found.
    """
    label, equals, path = str(source).partition("=")
    if not (equals and label.isidentifier()) or Path(source).exists():
        label, path = "", str(source)
    table, split = read_table(path, 1 if label else 2), (normaliser or Normaliser()).split
    table.rows = [row for row in table.rows if any(map(str.isalnum, "".join(row.cells)))]
    columns = table.take_header(HEADINGS, ["name"] if label else ["class", "name"])
    first = columns.get("name", 0 if label else 1)
    if table.delimited and not (columns or label):
        table.skip_title(lambda row: len(row.cells) > 1)
    counted = table.ends_in_counts()
    if not table.rows:
        raise InputError(f"{table.source} has no names. Write rows such as `LOC New York`.")
    for row in table.rows:
        cells = row.cells[:-1] if counted and NUMBER.fullmatch(row.cells[-1]) else row.cells
        if table.delimited and not label and len(cells) == 1:
            cells = cells[0].split(None, 1)  # a row that was typed in among the others
        kind, rest = label or "".join(cells[columns.get("class", 0) :][:1]), cells[first:]
        if not (kind and rest and rest[0]):
            raise table.error(
                row,
                "write a class and then a name, as in `LOC New York`. "
                "Give a plain list of names as CLASS=FILE.",
            )
        for name in _in_each_script(rest) if table.delimited else [" ".join(rest)]:
            yield kind.upper(), [name[start:stop] for start, stop in split(name)]


def _in_each_script(cells: list[str]) -> list[str]:
    """A further cell is the name again if it is in another script. Otherwise it is a note, or a country."""
    names: dict[str, str] = {}
    for cell in cells:
        letter = next(filter(str.isalpha, cell), "")
        if letter or not names:
            names.setdefault(unicodedata.name(letter or "A", "").partition(" ")[0], cell)
    return list(names.values())


def index_names(names: Iterable[Name], normaliser: Normaliser) -> CodeTable:
    """Build a table of every name and of every start of one."""
    kept = [(label, words) for label, words in names if 0 < len(words) <= LONGEST_NAME]
    labels, classes = distinct(label for label, _ in kept)
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"The gazetteers have {len(labels):,} classes, and at most {MOST_CLASSES} fit. A row starts with "
            "its class; give a plain list of names as CLASS=FILE."
        )
    batch = SentenceBatch([Sentence(list(words)) for _, words in kept])
    tokens = batch.spellings(normaliser).whole[batch.word_of_token]
    prefixes, codes, values = tokens[batch.starts], [], []
    for length in range(1, LONGEST_NAME + 1):
        alive = batch.lengths >= length
        if length > 1:
            prefixes[alive] = joined(prefixes[alive], tokens[batch.starts[alive] + length - 1])
        codes.append(prefixes[alive])
        values.append(np.where(batch.lengths == length, 2 << classes, OPENS)[alive])
    keys, places = np.unique(np.concatenate(codes), return_inverse=True)
    bits = np.zeros(len(keys), np.uint32)
    np.bitwise_or.at(bits, places, np.concatenate(values).astype(np.uint32))
    return CodeTable(keys, bits)


def find_names(
    table: CodeTable, batch: SentenceBatch, spellings: Strings, firsts: Codes | None = None
) -> tuple[Codes, Codes]:
    """Give each token two codes: its classes as a name of one word; and those of the longest longer name
    that covers it, times 4, plus 1 at that name's start, 2 inside it and 3 at its end.

    `firsts` has each word's code as a name's first word, where that differs.
    """
    firsts = spellings.whole if firsts is None else firsts
    tokens, alone = spellings.whole[batch.word_of_token], table[firsts][batch.word_of_token]
    ends = np.repeat(batch.starts + batch.lengths, batch.lengths)
    covered = np.zeros(len(tokens), np.uint64)
    starts, codes, values = np.arange(len(tokens)), firsts[batch.word_of_token], alone
    for length in range(2, LONGEST_NAME + 1):
        going = (values & OPENS).astype(bool) & (starts + length <= ends[starts])
        starts = starts[going]
        if not len(starts):
            break
        codes = joined(codes[going], tokens[starts + length - 1])
        values = table[codes]
        named = values > OPENS
        classes = (values[named] >> 1).astype(np.uint64) * 4
        for place in range(length):
            covered[starts[named] + place] = classes + (1 if place == 0 else 3 if place == length - 1 else 2)
    return (alone >> 1).astype(np.uint64), covered
