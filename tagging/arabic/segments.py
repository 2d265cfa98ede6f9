"""An analysis of a sentence, from whichever tool, and how it lands on the sentence's own words.

Tools split words into segments: clitics and a stem. `attach` finds each word's segments by their letters, and
writes the stem's analysis into `Sentence.tags` under the names in `COLUMNS`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from ...infra.errors import InputError
from ..features.arabic_spelling import CONJUNCTIONS, FUTURE, PREPOSITIONS, PRONOUNS, fold, key, letters
from ..sentence import Sentence

MORPHOLOGY = ("Gender", "Number", "Person", "Definite", "Aspect")
DEPTH = 3
HEADS = tuple(f"head{level}" for level in range(1, DEPTH + 1))
LABELS = tuple(f"label{level}" for level in range(1, DEPTH + 1))
COLUMNS = ("stem", "clitics", "stem_pos", "base_chunk", "morphology", "gloss", *HEADS, *LABELS)
NOTHING = "_"
PROCLITICS = frozenset(CONJUNCTIONS + PREPOSITIONS + FUTURE)
LEAST_AGREEMENT = 0.6
MOST_LETTERS_COMPARED = 5_000


class Ancestor(NamedTuple):
    label: str
    head: str


@dataclass(slots=True)
class Segment:
    form: str
    pos: str = NOTHING
    morphology: str = NOTHING
    """Those of `MORPHOLOGY` that apply, as in CoNLL-U: `Gender=Fem|Number=Sing`."""
    gloss: str = NOTHING
    chunk: str = "O"
    ancestors: list[Ancestor] = field(default_factory=list)
    head: int | None = None
    """In a dependency tree, the head's place; -1 at the root."""
    relation: str = NOTHING


class Analysis(NamedTuple):
    segments: list[Segment]
    place: str
    """The file and line, for messages."""


def stem_among(segments: Sequence[Segment]) -> int:
    """Find which of one word's segments is its stem: the longest that is no pronoun after it."""

    def weight(place: int) -> tuple[bool, int, int]:
        form = key(segments[place].form)
        clitic = form in PROCLITICS or (place > 0 and form in PRONOUNS)
        # Between two clitics, the preposition is the stem.
        return not clitic, 0 if clitic else len(letters(form)), place if form in PROCLITICS else -place

    return max(range(len(segments)), key=weight) if len(segments) > 1 else 0


def describe(sentence: Sentence, words: Sequence[Sequence[Segment]]) -> None:
    """Fill in `COLUMNS` from each word's segments."""
    rows = []
    for segments in words:
        place = stem_among(segments)
        stem = segments[place]
        clitics = "+".join("-" if index == place else key(each.form) for index, each in enumerate(segments))
        ancestors = stem.ancestors + [Ancestor(NOTHING, NOTHING)] * (DEPTH - len(stem.ancestors))
        heads, labels = [fold(each.head) for each in ancestors], [each.label for each in ancestors]
        rows.append(
            (fold(stem.form), clitics, stem.pos, stem.chunk, stem.morphology, stem.gloss, *heads, *labels)
        )
    for index, name in enumerate(COLUMNS):
        sentence.tags[name] = [row[index] for row in rows]


def is_analysed(sentence: Sentence) -> bool:
    return all(column in sentence.tags for column in COLUMNS)


def attach(sentences: Sequence[Sentence], analyses: Sequence[Analysis], source: str, first: int = 1) -> None:
    """Give each sentence the analysis in the same place. Messages count them from `first`."""
    for number, (sentence, analysis) in enumerate(zip(sentences, analyses, strict=False), first):
        words = _segments_by_word(sentence.words, analysis.segments)
        if words is None:
            raise InputError(
                f"{analysis.place}: this is not an analysis of sentence {number}, which starts "
                f"{' '.join(sentence.words[:6])!r}. Give one for each, in order and in Arabic script."
            )
        describe(sentence, words)
    if len(sentences) != len(analyses):
        raise InputError(
            f"{source} analyses {len(analyses):,} sentences, but the text has {len(sentences):,}. "
            "Give one analysis for each."
        )


def _segments_by_word(words: Sequence[str], segments: Sequence[Segment]) -> list[list[Segment]] | None:
    """Tools restore and drop letters at a clitic's edge, so the match need not be exact."""
    ours, our_owners = _spelled(words)
    theirs, their_owners = _spelled([segment.form for segment in segments])
    if ours == theirs:
        blocks = [(0, 0, len(ours))]
    elif max(len(ours), len(theirs)) > MOST_LETTERS_COMPARED:
        return None
    else:
        matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
        if matcher.ratio() < LEAST_AGREEMENT:
            return None
        blocks = [(block.a, block.b, block.size) for block in matcher.get_matching_blocks()]
    found: list[dict[int, Segment]] = [{} for _ in words]
    for our_start, their_start, size in blocks:
        for step in range(size):
            place = their_owners[their_start + step]
            found[our_owners[our_start + step]][place] = segments[place]
    return [list(own.values()) or [Segment(word)] for word, own in zip(words, found, strict=True)]


def _spelled(words: Sequence[str]) -> tuple[str, list[int]]:
    """The words run together, and the word that each character comes from."""
    spellings = [fold(word) for word in words]
    return "".join(spellings), [place for place, spelling in enumerate(spellings) for _ in spelling]
