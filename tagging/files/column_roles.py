"""Which column holds what, judged by its cells. Columns count from 0 here, and from 1 for users."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

from ...infra.errors import InputError, SettingsError
from ..schemes import BRACKETS, SPAN_TAG, is_span_tagging, spans_of
from ..sentence import PREDICATES, ROLES
from .cells import PREDICATE, WORD, Cells, wrong_width

BLANKS = ("-", "_")
UPOS, XPOS = 3, 4
UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X _".split()  # noqa: SIM905
)
# Where columns have names: those of a task's tags, best first, and those that could be any task's.
NAMES = {"pos": ("xpos", "upos", "pos"), "ner": ("ner", "entity", "entities"), "chunk": ("chunk",)}
ANY_TASK = ("tags", "labels", "tag", "label")
PHRASES = {"NP", "NC", "VP"}


@dataclass
class ColumnRoles:
    source: str
    width: int
    words: int
    predicates: int | None
    """Each predicate's name is in this column, and a column of its roles follows."""
    cells: dict[int, Counter[str]]
    """Of each column between those two."""
    conllu: bool
    names: tuple[str, ...] = ()

    def mostly(self, column: int, holds: Callable[[str], object]) -> bool:
        counts = self.cells[column]
        return 2 * sum(count for cell, count in counts.items() if holds(cell)) > counts.total()

    def has_spans(self, column: int) -> bool:
        return self.mostly(column, SPAN_TAG.fullmatch) and (
            is_span_tagging(self.cells[column])
            or self.mostly(column, lambda cell: len(cell) > 1 or cell in "Oo")
        )

    def has_brackets(self, column: int) -> bool:
        return self.mostly(column, BRACKETS.fullmatch)

    def has_phrases(self, column: int) -> bool:
        cells = list(self.cells[column])
        labels = "".join(cells).replace("*", "(").split("(") if self.has_brackets(column) else []
        return any(label.upper() in PHRASES for label in labels or [s.label for s in spans_of(cells)])

    @property
    def parses(self) -> list[int]:
        return [
            c for c in self.cells if self.has_brackets(c) and any(x.count("(") > 1 for x in self.cells[c])
        ]

    def candidates(self, task: str) -> list[int]:
        """List the columns that could hold a task's tags."""
        filled = [column for column in self.cells if not self.mostly(column, BLANKS.__contains__)]
        if self.names:
            stems = {
                re.sub("_?(tag|label)s?$", "", self.names[column]): column for column in reversed(filled)
            }
            return [stems[name] for name in NAMES.get(task, (task,)) if name in stems][:1]
        if self.conllu and task == "pos":
            return [column for column in (XPOS, UPOS) if column in filled][:1]
        spans = [c for c in filled if self.has_spans(c) or (self.has_brackets(c) and c not in self.parses)]
        if task == "pos":
            return [column for column in filled if column not in (*spans, *self.parses)]
        phrases = [column for column in spans if self.has_phrases(column)]
        if task == "chunk":
            return phrases or spans
        return [column for column in spans if column not in phrases] if task == "ner" else filled

    def column_of(self, task: str, column: int | str | None) -> int:
        if column is not None:
            return self._named(str(column).lower())
        found = self.candidates(task)
        if self.names and not found:
            found = [column for column in self.cells if self.names[column] in ANY_TASK]
        if len(found) == 1:
            return found[0]
        shown = "; ".join(
            f"{self.names[index] if self.names else index + 1}: "
            f"{' '.join(cell[:20] for cell, _ in self.cells[index].most_common(3))}"
            for index in (found or list(self.cells))[:10]
        )
        remedy = "Name one" if self.names else "The word comes first; give the number of its tags' column"
        problem = "several columns that could" if found else "no column that seems to"
        raise InputError(f"{self.source} has {problem} hold {task} tags ({shown}). {remedy} with --column.")

    def _named(self, name: str) -> int:
        names = {str(index + 1): index for index in self.cells}
        if self.names:
            names |= {self.names[index]: index for index in self.cells}
        elif self.conllu:
            names |= {"upos": UPOS, "xpos": XPOS}
        if name not in names:
            raise SettingsError(f"{self.source} has no --column {name}. Its tags are in {', '.join(names)}.")
        if set(self.cells[names[name]]) <= set(BLANKS):
            raise InputError(f"Column {name} of {self.source} is blank. Name another with --column.")
        return names[name]


def column_roles_of(blocks: list[Cells], task: str) -> ColumnRoles:
    words, predicates = word_column(blocks), predicate_column(blocks, task in (ROLES, PREDICATES))
    widths = Counter[int]()
    for block in blocks:
        widths[len(block.columns)] += len(block.lines)
    [(width, _)] = widths.most_common(1)
    check_widths(blocks, width, predicates)
    if width == 1 and blocks[0].names:
        raise blocks[0].error(0, "this record has no tags. Add a list with one for each token.")
    if width == 1 and predicates is None:
        raise blocks[0].error(0, "there is one column. Put a tab or a space between each word and its tags.")
    tagged = range(words + 1, width if predicates is None else predicates)
    cells = {column: Counter(chain(*(block.columns[column] for block in blocks))) for column in tagged}
    names = blocks[0].names
    conllu = "upos" in names if names else words == 1 and width == 10
    return ColumnRoles(blocks[0].source, width, words, predicates, cells, conllu, names)


def check_widths(blocks: list[Cells], width: int, predicates: int | None) -> None:
    for block in blocks:
        expected = width if predicates is None else _width_with_roles(block, predicates)
        if len(block.columns) != expected and predicates is None:
            raise block.error(0, wrong_width(len(block.columns), width))
        if len(block.columns) != expected:
            raise block.error(
                0,
                f"this sentence has {len(block.columns)} columns, and with the predicates that it names it"
                f" needs {expected}. Give each predicate a column.",
            )


def word_column(blocks: list[Cells]) -> int:
    """Find the words: in the first column, or after their numbers, which are first or (CoNLL-2012) third."""
    if blocks[0].names:
        return blocks[0].names.index(WORD)
    sample = [block.columns for block in blocks[:200]]
    for column in (0, 2):
        counting = (
            len(each) > column + 1 and each[column][0] in ("0", "1") and "".join(each[column]).isdecimal()
            for each in sample
        )
        if 2 * sum(counting) > len(sample):
            return column + 1
    return 0


def _width_with_roles(block: Cells, column: int) -> int:
    names = block.columns[column] if column < len(block.columns) else ()
    return column + 1 + sum(name not in BLANKS for name in names)


def predicate_column(blocks: list[Cells], expected: bool) -> int | None:
    """Find the column that, in most sentences, names as many predicates as there are columns after it."""
    if names := blocks[0].names:
        return len(names) - 1 if names[-1] == PREDICATE and names[0] != WORD else None
    blocks = blocks[:200]
    for column in reversed(range(min(max(len(block.columns) for block in blocks), 20))):
        fitting = [
            block.columns for block in blocks if len(block.columns) == _width_with_roles(block, column)
        ]
        roles = [cell for columns in fitting for each in columns[column + 1 :] for cell in each]
        if (
            2 * len(fitting) > len(blocks)
            and roles
            and (expected or {"*", "(V*)", "S-V", "B-V"} & set(roles))
        ):
            return column
    return None
