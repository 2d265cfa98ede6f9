"""Bracketed phrase trees, as the Arabic Treebank and the Stanford and Berkeley parsers write them.

The leaves are segments. A leaf's ancestors are the phrases above it, its chunk is the lowest of them, and its
morphology is read from the treebank's long tags, such as `DET+NOUN+NSUFF_FEM_SG`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ....infra.errors import InputError
from ..segments import DEPTH, NOTHING, Analysis, Ancestor, Segment

TOKEN = re.compile(r"[()]|[^\s()]+")
WRAPPERS = ("", "ROOT", "TOP")
EMPTY = "-NONE-"
NOMINAL, VERBAL = "NP|NX|WHNP|NOUN|(DT)?NN|PRON|PRP", "VP|V[BN]|[PIC]V|VERB"
HEAD_CHILDREN = {
    phrase: re.compile(pattern)
    for phrase, pattern in {
        "NP": NOMINAL,
        "NX": NOMINAL,
        "VP": VERBAL,
        "S": VERBAL,
        "SQ": VERBAL,
        "SBAR": "S$",
        "PP": "PREP|IN|ADP",
        "ADJP": "ADJ|(DT)?JJ",
        "ADVP": "ADV|RB",
    }.items()
}
"""A phrase's head is that of its first such child, or else of its first child that is a word."""
INFLECTION = re.compile(r"DET$|CASE_|[A-Z]+SUFF_|IV\d|POSS_PRON")
SIGNS = {
    feature: re.compile(pattern)
    for feature, pattern in {
        "Gender=Masc": r"MASC|\dM[SDP]",
        "Gender=Fem": r"FEM|\dF[SDP]",
        "Number=Sing": r"_SG|\d[MF]?S|NNP?$",
        "Number=Dual": r"_DU|\d[MF]?D",
        "Number=Plur": r"_PL|\d[MF]?P|NNP?S$",
        **{f"Person={person}": rf"{person}[MF]?[SDP]" for person in "123"},
        "Definite=Def": r"^DET\+|^DT.",
        "Definite=Ind": r"INDEF",
        "Aspect=Perf": r"^PV|^VBD|VERB_PERFECT",
        "Aspect=Imp": r"^IV|^VBP|VERB_IMPERFECT",
    }.items()
}


@dataclass(slots=True)
class _Node:
    label: str = ""
    word: str = ""
    children: list["_Node"] = field(default_factory=list)
    parent: "_Node | None" = None
    head: str = ""


def read_brackets(lines: Iterable[tuple[int, str]], source: str) -> Iterator[Analysis]:
    """Parse trees from numbered lines. A tree may take one line or many."""
    node: _Node | None = None
    leaves: list[_Node] = []
    first = 0
    for number, line in lines:
        if node is None and not line.lstrip().startswith(("(", ")")):
            continue  # a comment or a title
        for token in TOKEN.findall(line):
            if token == "(":
                first = first if node else number
                node = _Node(parent=node)
            elif node is None or (token != ")" and (node.word or node.children)):
                raise InputError(
                    f"{source}, line {number}: {token!r} is out of place. Balance the brackets, "
                    "and write each word as (TAG word), with -LRB- and -RRB- for brackets."
                )
            elif token == ")":
                _close(node, leaves)
                node = node.parent
                if node is None:
                    yield Analysis(_segments(leaves), f"{source}, line {first}")
                    leaves = []
            elif node.label:
                node.word = token
            else:
                node.label = token
    if node is not None:
        raise InputError(f"{source}, line {first}: this tree is never closed. Balance its brackets.")


def _close(node: _Node, leaves: list[_Node]) -> None:
    if node.word and node.label != EMPTY:
        # The treebank marks where a clitic was cut with a hyphen, and other tools with a plus.
        bracket = node.word.startswith("-") and node.word.endswith("B-")
        node.head = node.word if bracket else node.word.strip("-+") or node.word
        leaves.append(node)
    elif node.children:
        node.label = re.split("[-=]", node.label)[0]
        wanted = HEAD_CHILDREN.get(node.label)
        fitting = [child for child in node.children if wanted and wanted.match(_part_of_speech(child.label))]
        words = [child for child in node.children if child.head.isalpha()]
        node.head = (fitting or words or node.children)[0].head
    if node.head and node.parent:
        node.parent.children.append(node)


def _segments(leaves: list[_Node]) -> list[Segment]:
    segments = []
    for place, leaf in enumerate(leaves):
        morphology = "|".join(feature for feature, sign in SIGNS.items() if sign.search(leaf.label))
        segment = Segment(leaf.head, _part_of_speech(leaf.label), morphology or NOTHING)
        above = leaf.parent
        while above and above.label not in WRAPPERS and len(segment.ancestors) < DEPTH:
            segment.ancestors.append(Ancestor(above.label, above.head))
            above = above.parent
        if segment.ancestors and segment.ancestors[0].label != "S":
            continued = place > 0 and leaves[place - 1].parent is leaf.parent
            segment.chunk = f"{'I' if continued else 'B'}-{segment.ancestors[0].label}"
        segments.append(segment)
    return segments


def _part_of_speech(tag: str) -> str:
    return next((part for part in tag.split("+") if part and not INFLECTION.match(part)), tag)
