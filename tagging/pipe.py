"""`tag`: text becomes sentences, which are gathered into batches, tagged, and handed on in order."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, Literal

from ..data.text.normaliser import Normaliser
from ..infra.errors import InputError, SettingsError, require
from ..infra.storage.user_files import Location
from .files.inputs import Tagged, of_bare_tokens, of_columns, of_lines, of_text, with_predicates
from .files.lines import read_lines
from .files.outputs import Writer
from .inference.tagger import BATCH_WORDS, Tagger, annotate_in_batches
from .model_folder import load_tagger
from .sentence import ROLES, Sentence

STREAM_WORDS = 20_000  # shared among the models, to bound their memory
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+|\A\Z")
Models = Tagger | Location | Iterable[Tagger | Location]
Item = str | Sequence[str] | Sentence


def tag(
    models: Models,
    text: str | Iterable[Item],
    *,
    tokenised: bool = False,
    predicates: Iterable[Iterable[int]] | None = None,
    block_words: int = BATCH_WORDS,
) -> Iterator[Tagged]:
    """Tag a text, or many items, each a text, a list of words or a `Sentence`. Offsets are into the item.

    `predicates` has each sentence's positions, from 0. Input is read about `block_words` ahead of output.
    """
    taggers = _loaded(models)
    normaliser = None if tokenised else taggers[0].normaliser
    sentences = _of_items([text] if isinstance(text, str) else text, normaliser)
    if predicates is not None:
        require(ROLES in _tasks(taggers), "predicates", "given", "no model here labels roles")
        sentences = (with_predicates(*pair) for pair in zip(sentences, predicates, strict=True))
    return chain.from_iterable(annotate_in_batches(taggers, sentences, block_words))


def tag_stream(
    models: Models,
    source: IO[bytes],
    target: IO[bytes],
    *,
    form: Literal["text", "tokens", "columns"] = "text",
    output: Literal["columns", "conllu", "jsonl"] = "columns",
    scheme: Literal["iobes", "iob", "brackets"] = "iobes",
    predicates: bool = False,
) -> None:
    """Tag `source` into `target`. What has arrived is written before any more is waited for."""
    taggers = _loaded(models)
    tasks, needs = _tasks(taggers), _needs(taggers)
    if predicates and (form == "text" or ROLES not in tasks):
        raise SettingsError("--predicates goes with a role tagger, and with --input tokens or columns.")
    if needs and form != "columns":
        raise SettingsError(
            f"A model needs {', '.join(needs)} for each word. Give --input columns and a file with a parse, "
            "or put a model that predicts them before it."
        )
    write, lines = getattr(Writer(tasks, scheme), output), read_lines(source)
    arrivals: Iterable[Iterable[Tagged]]
    if form == "columns":
        arrivals = of_columns(lines, predicates, needs)
    elif form == "tokens" and output == "columns" and not predicates:
        arrivals = of_bare_tokens(lines)
    else:
        arrivals = of_lines(lines, taggers[0].normaliser if form == "text" else None, predicates)
    for arrived in arrivals:
        for batch in annotate_in_batches(taggers, arrived, STREAM_WORDS // len(taggers)):
            target.writelines(map(str.encode, map(write, batch)))
            target.flush()
            batch.clear()  # before the next is read


def _loaded(models: Models) -> list[Tagger]:
    listed = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    taggers = [load_tagger(each) if isinstance(each, str | os.PathLike) else each for each in listed]
    require(bool(taggers), "models", [], "give at least one")
    for index, tagger in enumerate(taggers):
        if set(tagger.tasks) <= set(_tasks(taggers[index + 1 :])):
            raise SettingsError(f"Two models tag {', '.join(tagger.tasks)}. Give one of them at a time.")
    return taggers


def _tasks(taggers: Sequence[Tagger]) -> list[str]:
    return list(dict.fromkeys(task for tagger in taggers for task in tagger.tasks))


def _needs(taggers: Sequence[Tagger]) -> list[str]:
    """The columns that a model takes as input, and that no model before it gives."""
    return sorted({n for at, each in enumerate(taggers) for n in each.needs if n not in _tasks(taggers[:at])})


def _of_items(items: Iterable[Item], normaliser: Normaliser | None) -> Iterator[Tagged]:
    for index, item in enumerate(items):
        if isinstance(item, str):
            for line in LINE.finditer(item):
                yield from of_text(line[0], index, line.start(), normaliser)
        elif isinstance(item, Sentence):
            yield Tagged(
                item.words, dict(item.tags), item.frames, item.offsets, index, _text(item.words, index)
            )
        else:
            yield Tagged(words := list(item), {}, None, None, index, _text(words, index))


def _text(words: list[str], index: int) -> str:
    try:
        if all(words):
            return " ".join(words)
    except TypeError:
        pass
    raise InputError(f"Item {index} is not text or a list of words. Give strings, none of them empty.")
