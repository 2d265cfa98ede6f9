"""A tagged sentence as text: SENNA's columns, CoNLL-U, or a line of JSON."""

import json
from collections.abc import Callable, Iterable, Sequence

from ...infra.errors import InputError
from ..schemes import brackets, iob2, iobes, is_span_tagging, spans_of
from ..sentence import PREDICATES, ROLES, Span
from .column_roles import BLANKS, UNIVERSAL_TAGS
from .inputs import Tagged

SCHEMES: dict[str, Callable[[Iterable[Span], int], list[str]]] = {
    "iobes": iobes,
    "iob": iob2,
    "brackets": brackets,
}
FIRST_TASKS = ("pos", "chunk", "ner")
MISC_KEYS = {"ner": "NER"}
JSON_VERSION = 1
MOST_ROLE_CELLS = 50_000_000  # of one sentence


class Writer:
    def __init__(self, tasks: Sequence[str], scheme: str) -> None:
        self.roles, self.scheme, self.universal = ROLES in tasks, SCHEMES[scheme], True
        hidden = (*FIRST_TASKS, ROLES, PREDICATES if self.roles else ROLES)
        self.tasks = [task for task in FIRST_TASKS if task in tasks] + [t for t in tasks if t not in hidden]
        self.written = 0

    def columns(self, sentence: Tagged) -> str:
        words = sentence.words
        columns = [words]
        for task in self.tasks:
            columns.append(self._tags(sentence, task))
        if self.roles:
            if len(words) * len(sentence.frames or ()) > MOST_ROLE_CELLS:
                raise InputError(
                    f"The sentence at line {sentence.source} has too many words and predicates for columns. "
                    "Split it, or use --format jsonl."
                )
            names = ["-"] * len(words)
            columns.append(names)
            for position, spans in sentence.frames or ():
                names[position] = words[position] if words[position] not in BLANKS else "--"
                columns.append(self.scheme(spans, len(words)))
        rows = map("\t".join, zip(*columns, strict=True))
        return "\n".join(rows) + "\n\n" if words else "\n"

    def conllu(self, sentence: Tagged) -> str:
        """Write CoNLL-U, which has no empty sentences. What it has no column for goes in MISC."""
        if not (words := sentence.words):
            return ""
        misc = self._misc(sentence)
        pos = sentence.tags["pos"] if "pos" in self.tasks else ["_"] * len(words)
        self.universal &= UNIVERSAL_TAGS.issuperset(pos)  # any other tag set is XPOS
        before, after = ("", "\t_") if self.universal else ("_\t", "")
        rows = [
            f"{number}\t{word}\t_\t{before}{tag}{after}\t_\t_\t_\t_\t{notes[1:] or '_'}\n"
            for number, (word, tag, notes) in enumerate(zip(words, pos, misc, strict=True), 1)
        ]
        self.written += 1
        return f"# sent_id = {self.written}\n# text = {' '.join(sentence.text.split())}\n{''.join(rows)}\n"

    def _misc(self, sentence: Tagged) -> list[str]:
        misc = [""] * len(sentence.words)
        named = [(MISC_KEYS.get(task, task.capitalize()), task) for task in self.tasks if task != "pos"]
        spanned = [(key, sentence.spans(task)) for key, task in named if _has_spans(sentence, task)]
        for key, spans in spanned + [(f"Role{at + 1}", spans) for at, spans in sentence.frames or ()]:
            for start, stop, label in spans:
                for position, tag in enumerate(
                    self.scheme([Span(0, stop - start, label)], stop - start), start
                ):
                    misc[position] += f"|{key}={tag}"
        for key, task in named:
            if not _has_spans(sentence, task):
                misc = [f"{notes}|{key}={tag}" for notes, tag in zip(misc, sentence.tags[task], strict=True)]
        offsets = sentence.offsets or []
        for position in range(len(offsets) - 1):
            if offsets[position][1] == offsets[position + 1][0]:
                misc[position] += "|SpaceAfter=No"
        return misc

    def jsonl(self, sentence: Tagged) -> str:
        record: dict[str, object] = {
            "version": JSON_VERSION,
            "line": sentence.source,
            "text": sentence.text,
            "words": sentence.words,
            "offsets": sentence.offsets,
            "tags": {task: self._tags(sentence, task) for task in self.tasks},
            "spans": {task: sentence.spans(task) for task in self.tasks if _has_spans(sentence, task)},
        }
        if self.roles:
            record["frames"] = [{"predicate": at, "spans": spans} for at, spans in sentence.frames or ()]
        return _encode(record) + "\n"

    def _tags(self, sentence: Tagged, task: str) -> list[str]:
        tags = sentence.tags[task]
        if self.scheme is iobes or not _has_spans(sentence, task):
            return tags
        return self.scheme(spans_of(tags), len(tags))


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def _has_spans(sentence: Tagged, task: str) -> bool:
    return task != "pos" and is_span_tagging(sentence.tags[task])
