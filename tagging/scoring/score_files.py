"""Scoring a system's answers from files: conlleval's one file, or srl-eval's two."""

from itertools import zip_longest

from ...infra.errors import InputError
from ...infra.storage.user_files import Location
from ..files.cells import Cells
from ..files.column_roles import column_roles_of
from ..files.labelled import are_bare, merge_case, sentences_of, span_tags
from ..files.reading import read_cells
from ..sentence import ROLES
from .metrics import Score, score, score_tags


def score_file(path: Location) -> Score:
    """Score a file's last column against the one before. Like conlleval, this counts `-DOCSTART-`."""
    blocks = read_cells(path, documents=True)
    for block in blocks:  # taggers often copy these rows without adding a column
        if block.columns[0] == ("-DOCSTART-",):
            block.columns[1:] = [("O",)] * (max(len(each.columns) for each in blocks[:3]) - 1)
    layout = column_roles_of(blocks, "")
    if layout.predicates is not None:
        raise InputError(f"{layout.source} holds roles. Give two files: the gold roles and the found ones.")
    if len(layout.cells) < 2:
        raise blocks[0].error(
            0, "a row needs a word, its gold tag and the found tag. Add the missing column."
        )
    gold, found = list(layout.cells)[-2:]
    if layout.has_brackets(gold) and layout.has_brackets(found):
        tags = [[each.tags["ner"] for each in sentences_of(blocks, "ner", at + 1)] for at in (gold, found)]
        return score_tags(tags[0], tags[1], spans=True)
    both = layout.cells[gold] + layout.cells[found]
    bare = are_bare(both) and both["O"] == max(both.values())  # a rare `O` may be a part of speech
    if not bare and layout.has_spans(gold) != layout.has_spans(found):
        raise InputError(
            f"The last two columns of {layout.source} hold different kinds of tag. "
            "End each row with the gold tag and the found one."
        )
    marked = not bare and layout.has_spans(gold)
    if marked:
        merge_case(blocks, [gold, found], both)
    return score_tags(
        *(
            [span_tags(b, column) if marked else b.columns[column] for b in blocks]
            for column in (gold, found)
        ),
        spans=marked or bare,
    )


def score_role_files(gold: Location, found: Location) -> Score:
    """Score found roles against gold. Each is a props file or any file of roles, of the same sentences."""
    blocks = read_cells(gold), read_cells(found)
    for right, guessed in zip_longest(*blocks):
        if right is None or guessed is None:
            extra: Cells = right or guessed
            raise extra.error(0, "the other file has ended. Give files with the same sentences.")
        if len(right.lines) != len(guessed.lines):
            raise guessed.error(
                0,
                f"this sentence has {len(guessed.lines)} words, and the one at line {right.lines[0]} of "
                f"{right.source} has {len(right.lines)}. Give files with the same sentences.",
            )
    return score(ROLES, *(sentences_of(each, ROLES) for each in blocks))
