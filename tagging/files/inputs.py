"""What there is to tag, as sentences: raw text, tokenised text, or a word a row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...data.text.normaliser import Normaliser
from ...infra.errors import InputError
from ..schemes import spans_of
from ..sentence import Frame, Sentence, Span
from .cells import Cells, Splitter, filled
from .column_roles import BLANKS, predicate_column, word_column
from .labelled import sentences_of
from .lines import STANDARD_INPUT, Line
from .wide_layouts import rewriter_for

TOKEN = re.compile(r"[^\x00-\x20]+")
LONGEST_SENTENCE_ROWS = 1_000_000


@dataclass(slots=True)
class Tagged(Sentence):
    """A sentence, and where it came from."""

    source: int = 0
    """The index of its item in what `tag` was given, or its line's number in a stream."""
    text: str = ""
    """From its first word to its last, as written."""

    def spans(self, task: str) -> list[Span]:
        return spans_of(self.tags[task])


def of_text(text: str, source: int, start: int, normaliser: Normaliser | None) -> list[Tagged]:
    """Split a line that begins at offset `start`. With no normaliser it is one tokenised sentence."""
    if not normaliser:
        return [_of_spans(text, source, start, list(map(re.Match.span, TOKEN.finditer(text))))]
    # An empty line is an empty sentence, so that outputs line up with inputs.
    return [_of_spans(text, source, start, spans) for spans in normaliser.sentences(text) or [[]]]


def _of_spans(text: str, source: int, start: int, spans: list[tuple[int, int]]) -> Tagged:
    words = [text[first:last] for first, last in spans]
    offsets = [(start + first, start + last) for first, last in spans] if start else spans
    return Tagged(words, {}, None, offsets, source, text[spans[0][0] : spans[-1][1]] if spans else "")


def with_predicates(sentence: Tagged, positions: Iterable[int]) -> Tagged:
    sentence.frames = [Frame(position, []) for position in sorted(set(positions))]
    return sentence


def of_lines(
    batches: Iterable[list[Line]], normaliser: Normaliser | None, predicates: bool
) -> Iterator[Iterator[Tagged]]:
    """Split lines into sentences. With `predicates`, each ends in a tab and their word numbers."""
    start = 0

    def sentences(batch: list[Line]) -> Iterator[Tagged]:
        nonlocal start
        for number, line in batch:
            if predicates:
                yield _numbered(line, number, start)
            else:
                yield from of_text(line, number, start, normaliser)
            start += len(line)

    return map(sentences, batches)


def of_bare_tokens(batches: Iterable[list[Line]]) -> Iterator[Iterator[Tagged]]:
    """Split tokenised lines as `of_lines` does, but leave out the offsets: a tagger is a fifth faster."""
    return ((Tagged(TOKEN.findall(line), {}, None, None, at) for at, line in batch) for batch in batches)


def _numbered(line: str, number: int, start: int) -> Tagged:
    text, listed = line.rsplit("\t", 1) if "\t" in line else (line, "")
    [sentence], given = of_text(text, number, start, None), listed.replace(",", " ").split()
    for each in given:
        if not (each.isdecimal() and len(each) < 10 and 1 <= int(each) <= len(sentence.words)):
            raise InputError(
                f"{STANDARD_INPUT}, line {number}: {each[:40]!r} is not a word's number, from 1 to "
                f"{len(sentence.words)}. After the tab, list only the predicates' numbers."
            )
    return with_predicates(sentence, (int(each) - 1 for each in given))


def of_columns(
    batches: Iterable[list[Line]], predicates: bool, needs: Sequence[str]
) -> Iterator[list[Tagged]]:
    """Read a word a row, in the layout of the first sentences. `needs` names the other columns to read."""
    splitter, words = None, None
    for lines in _whole_sentences(batches):
        splitter = splitter if splitter and words is not None else Splitter(STANDARD_INPUT, lines)
        if not (blocks := splitter.blocks(lines)):
            continue
        blocks = list(map(rewriter_for(blocks), blocks))
        words = word_column(blocks) if words is None else words
        sentences = [_of_block(block, words) for block in blocks]
        if predicates:
            names = predicate_column(blocks, expected=False)
            for sentence, block in zip(sentences, blocks, strict=True):
                if len(block.columns) <= (names or words + 1):
                    raise block.error(0, "no column marks the predicates. Add one, with `-` on other words.")
                marks = block.columns[names or -1]
                with_predicates(sentence, (at for at, mark in enumerate(marks) if mark not in BLANKS))
        for name in needs:
            for sentence, supplied in zip(sentences, sentences_of(blocks, name), strict=True):
                sentence.tags[name] = supplied.tags[name]
        yield sentences


def _of_block(block: Cells, words: int) -> Tagged:
    if len(block.columns) <= words:
        raise block.error(0, f"earlier rows have their word in column {words + 1}. Keep to one layout.")
    return Tagged(list(block.columns[words]), source=block.lines[0], text=" ".join(block.columns[words]))


def _whole_sentences(batches: Iterable[list[Line]]) -> Iterator[list[Line]]:
    waiting: list[Line] = []
    for batch in batches:
        ends = [index for index, (_, text) in enumerate(batch) if not text.strip(" \t\r\n")]
        if ends:
            yield filled(waiting + batch[: ends[-1]])
            waiting, batch = [], batch[ends[-1] :]
        waiting += batch
        if len(waiting) > LONGEST_SENTENCE_ROWS:
            raise InputError(
                f"{STANDARD_INPUT}, line {batch[-1][0]}: a sentence has over a million rows. "
                "Put an empty line after each sentence."
            )
    yield filled(waiting)
