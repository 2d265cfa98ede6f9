"""Scoring a system's answers from files: conlleval's one file, or srl-eval's two."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from ...infra.errors import InputError
from ...infra.storage.user_files import Location
from ..files.cells import Cells
from ..files.column_roles import check_widths, column_roles_of
from ..files.labelled import LabelCases, SentenceReader, are_bare, span_tags
from ..files.reading import Batches, cell_batches
from ..sentence import ROLES, Sentence
from .metrics import Score, score_pairs, score_tags


def score_file(path: Location) -> Score:
    """Score a file's last column against the one before. Like conlleval, this counts `-DOCSTART-`."""
    batches = _with_documents(path)
    first = next(batches)
    layout, batches = column_roles_of(first, ""), chain([first], batches)
    if layout.predicates is not None:
        raise InputError(f"{layout.source} holds roles. Give two files: the gold roles and the found ones.")
    if len(layout.cells) < 2:
        raise first[0].error(0, "a row needs a word, its gold tag and the found tag. Add the missing column.")
    gold, found = list(layout.cells)[-2:]
    if layout.has_brackets(gold) and layout.has_brackets(found):
        readers = [SentenceReader(first, "ner", at + 1) for at in (gold, found)]
        sides = ([reader.sentences(blocks) for reader in readers] for blocks in batches)
        return score_pairs("ner", chain.from_iterable(zip(*each, strict=True) for each in sides))
    both = layout.cells[gold] + layout.cells[found]
    bare = are_bare(both) and both["O"] == max(both.values())  # a rare `O` may be a part of speech
    if not bare and layout.has_spans(gold) != layout.has_spans(found):
        raise InputError(
            f"The last two columns of {layout.source} hold different kinds of tag. "
            "End each row with the gold tag and the found one."
        )
    marked, cases = not bare and layout.has_spans(gold), LabelCases()

    def pairs() -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
        for blocks in batches:
            check_widths(blocks, layout.width, None)
            if marked:
                cases.merge(blocks, [gold, found])
                yield from ((span_tags(block, gold), span_tags(block, found)) for block in blocks)
            else:
                yield from ((block.columns[gold], block.columns[found]) for block in blocks)

    return score_tags(pairs(), spans=marked or bare)


def _with_documents(path: Location) -> Batches:
    """Taggers often copy the `-DOCSTART-` rows without adding a column, so those are filled up."""
    width = 0
    for blocks in cell_batches(path, documents=True):
        width = width or max(len(each.columns) for each in blocks[:3])
        for block in blocks:
            if block.columns[0] == ("-DOCSTART-",):
                block.columns[1:] = [("O",)] * (width - 1)
        yield blocks


def score_role_files(gold: Location, found: Location) -> Score:
    """Score found roles against gold. Each is a props file or any file of roles, of the same sentences."""
    return score_pairs(ROLES, _role_pairs(gold, found))


def _role_pairs(gold: Location, found: Location) -> Iterator[tuple[Sentence, Sentence]]:
    for ours, theirs in zip_longest(_role_sentences(gold), _role_sentences(found)):
        if ours is None or theirs is None:
            raise (ours or theirs)[0].error(
                0, "the other file has ended. Give files with the same sentences."
            )
        right, guessed = ours[0], theirs[0]
        if len(right.lines) != len(guessed.lines):
            raise guessed.error(
                0,
                f"this sentence has {len(guessed.lines)} words, and the one at line {right.lines[0]} of "
                f"{right.source} has {len(right.lines)}. Give files with the same sentences.",
            )
        yield ours[1], theirs[1]


def _role_sentences(path: Location) -> Iterator[tuple[Cells, Sentence]]:
    reader = None
    for blocks in cell_batches(path):
        reader = reader or SentenceReader(blocks, ROLES)
        yield from zip(blocks, reader.sentences(blocks), strict=True)
