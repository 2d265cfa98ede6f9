"""OntoNotes and Universal Propositions, rewritten so that their roles stand as in CoNLL-2005.

The columns before the predicates keep their numbers, and get names.
"""

import re
from collections.abc import Callable
from functools import partial

from .cells import PREDICATE, WORD, Cells

ONTONOTES = ("document", "part", "number", WORD, "pos", "parse", "lemma", "frame", "sense", "speaker", "ner")
CONLLU = ("number", WORD, "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
ROLESET = re.compile(r"[^=|]+\.\w+")
BLOCKS_JUDGED = 200


def rewriter_for(blocks: list[Cells]) -> Callable[[Cells], Cells]:
    """What rewrites a block of this file. It changes nothing, unless the file has one of these layouts."""
    sample = [block.columns for block in blocks[:BLOCKS_JUDGED]]
    if sample and all(
        len(each) > len(ONTONOTES) and each[2][0] == "0" and "*" in each[5][0] for each in sample
    ):
        return _ontonotes
    if sample and all(
        len(each) >= len(CONLLU) and each[0][0] == "1" and each[6][0].isdecimal() for each in sample
    ):
        # English has its predicates after CoNLL-U's ten columns. Other languages have them in the tenth.
        for column in (10, 9):
            named = {cell for each in sample for cells in each[column : column + 1] for cell in cells} - {"_"}
            if named and 2 * sum(map(bool, map(ROLESET.fullmatch, named))) > len(named):
                return partial(_propositions, column=column)
    return lambda block: block


def _ontonotes(block: Cells) -> Cells:
    """The last column, of coreference, is left out. A predicate is where its column has `V`."""
    if len(block.columns) <= len(ONTONOTES):
        raise block.error(0, "this sentence has too few columns for OntoNotes. Fill them in, or remove it.")
    *first, names = block.columns[: len(ONTONOTES)]
    first.append(tuple(cell if "*" in cell else cell.replace(")", "*)") for cell in names))  # `(PERSON)`
    roles = {}
    for column in block.columns[len(ONTONOTES) : -1]:
        if verbs := [at for at, cell in enumerate(column) if "(V*" in cell]:
            roles[verbs[0]] = column
    return _with_roles(block, first, ONTONOTES, roles)


def _propositions(block: Cells, column: int) -> Cells:
    """A role is marked on the head of its phrase alone, and so becomes a span of one word."""
    named = block.columns[column] if column < len(block.columns) else ()
    positions = [at for at, cell in enumerate(named) if cell != "_"]
    if len(block.columns) < column + bool(positions) + len(positions):
        raise block.error(0, "this sentence has fewer columns than predicates. Give each predicate a column.")
    roles = {
        position: tuple(
            "S-V" if at == position else "O" if cell in ("_", "V") else f"S-{cell}"
            for at, cell in enumerate(cells)
        )
        for position, cells in zip(positions, block.columns[column + 1 :], strict=False)
    }
    return _with_roles(block, block.columns[:column], CONLLU[:column], roles)


def _with_roles(
    block: Cells, first: list[tuple[str, ...]], names: tuple[str, ...], roles: dict[int, tuple[str, ...]]
) -> Cells:
    marks = tuple("V" if at in roles else "-" for at in range(len(block.lines)))
    return block._replace(
        columns=[*first, marks, *map(roles.__getitem__, sorted(roles))], names=(*names, PREDICATE)
    )
