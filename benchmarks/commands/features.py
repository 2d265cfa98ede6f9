"""What `everything.py` times: each feature as a command, as a Python call, and as its peer does it.

A call takes the input, a path for its output, and the size.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import wordbreed
from benchmarks.peers import commands as peers

QUIET = {"workers": 1, "tracking.enabled": False}
Call = Callable[[Path, Path, int], object]


@dataclass(frozen=True)
class Feature:
    name: str
    input: str  # a maker in inputs.py
    tiny: int
    large: int  # 0 if only the tiny size is timed
    axis: str
    command: str  # with {source}, {out} and {size}; a last word `<FILE` is its standard input
    python: Call | None = None
    peer: Call | None = None
    peer_program: Call | None = None  # if, as a program, it has more to do
    input_size: int = 0  # if the axis is a setting, and the input stays the same
    in_place: bool = False


def job(
    name: str, *sizes: object, command: str, settings: str = "", until: str = "", **more: object
) -> Feature:
    """A feature that is `prepare`, `train` or `breed` with some settings, which may hold {size}."""
    assignments = [*(f"{key}={value}" for key, value in QUIET.items()), *settings.split()]
    in_place = command != "prepare"

    def python(source: Path, out: Path, size: int) -> object:
        given = [each.format(size=size) for each in assignments]
        if in_place:
            return getattr(wordbreed, command)(out, given)
        return wordbreed.prepare(source, out, given, until or "corpus")

    words = [command, "{out}" if in_place else f"{{source}} --out {{out}} --until {until or 'corpus'}"]
    line = " ".join([*words, *(f"--set {each}" for each in assignments)])
    return Feature(name, *sizes, line, python, in_place=in_place, **more)


def preparing(name: str, *sizes: object, settings: str = "") -> Feature:
    return job(f"prepare, {name}", *sizes, command="prepare", settings=settings, peer=peers.gensim_dictionary)


def neighbours(name: str, input: str, large: int, word: str = "too", peer: bool = True) -> Feature:
    return Feature(
        *(f"neighbours, {name}", input, 1000, large, "words", f"neighbours {{source}} {word}"),
        lambda source, out, size: wordbreed.load(source).neighbours(word),
        peers.gensim_neighbours if peer else None,
    )


def export(format: str, input: str, large: int, dimensions: int = 50) -> Feature:
    return Feature(
        *(f"export, {format}", input, 1000, large, f"words of {dimensions} dimensions"),
        f"export {{source}} --to {{out}} --format {format}",
        lambda source, out, size: wordbreed.export(source, out, format),
        {"word2vec": peers.gensim_text, "word2vec-binary": peers.gensim_binary}.get(format),
    )


def tag(name: str, input: str, large: int, model: str = "ner", form: str = "tokens") -> Feature:
    def python(source: Path, out: Path, size: int) -> None:
        items = peers.sentences_of(source) if form == "tokens" else (source / "text.txt").read_text("utf-8")
        deque(wordbreed.tag(source / model, items), 0)

    command = f"tag {{source}}/{model} --input {form} <{{source}}/text.txt"
    theirs = (peers.crfsuite_tag, peers.crfsuite_tag_to_columns) if form == "tokens" else ()
    return Feature(f"tag, {name}", input, 100, large, "words", command, python, *theirs)


SHORT = f"train.windows={peers.FEW_WINDOWS}"
FEATURES = [
    Feature("--help", "bred", 2, 0, "", "--help"),
    Feature("status", "bred", 2, 0, "", "status {source}"),
    Feature(
        "status, long", "bred", 2, 10, "rounds", "status {source}", lambda run, *_: wordbreed.status(run)
    ),
    job(
        *("documents, a Greek dump", "greek_dump", 100, 3000, "pages"),
        command="prepare",
        settings="extract.deduplicate=false",
        until="documents",
        peer=peers.wikiextractor,
    ),
    job("documents, small files", "small_files", 20, 100_000, "files", command="prepare", until="documents"),
    preparing("Arabic", "arabic", 2000, 800_000, "words"),
    preparing("short documents", "short_documents", 700, 200_000, "documents"),
    preparing("one document", "long_document", 2000, 800_000, "words"),
    preparing(
        "many words", "many_words", 1000, 1_000_000, "distinct words", settings="dictionary.sizes={size}"
    ),
    job(
        *("prepare, pieces", "arabic", 2000, 200_000, "words"),
        command="prepare",
        settings="dictionary.unit=pieces dictionary.sizes=8000",
    ),
    Feature("text --tokens", "arabic_corpus", 2000, 800_000, "words", "text {source} --tokens"),
    job(
        *("train, windows", "arabic_corpus", 10_000, 1_000_000, "windows"),
        command="train",
        settings="train.windows={size}",
        peer=peers.gensim_windows,
        input_size=200_000,
    ),
    job(
        *("train, dimensions", "arabic_corpus", 4, 300, "dimensions"),
        command="train",
        settings=SHORT + " model.dimensions={size}",
        peer=peers.gensim_dimensions,
        input_size=200_000,
    ),
    job(
        *("train, many words", "many_words_corpus", 1000, 1_000_000, "words"),
        command="train",
        settings=SHORT,
        peer=peers.gensim_words,
    ),
    job(
        *("breed, variants", "arabic_corpus", 2, 4, "variants"),
        command="breed",
        settings="train.windows=20000 breeding.rounds=3 breeding.variants={size}",
        input_size=200_000,
    ),
    Feature("sync", "bred", 2, 3, "rounds", "sync {out}", in_place=True),
    neighbours("a run", "trained", 100_000, peer=False),
    neighbours("text", "text_vectors", 100_000),
    neighbours("binary", "wide_vectors", 100_000),
    neighbours("an unknown word", "binary_vectors", 100_000, "unfriendable", peer=False),
    export("word2vec", "wide_vectors", 10_000, 300),
    export("word2vec-binary", "binary_vectors", 100_000),
    export("parquet", "binary_vectors", 100_000),
    export("senna", "binary_vectors", 10_000),
    Feature(
        *("export, surface forms", "trained", 1000, 100_000, "words"),
        "export {source} --to {out}.bin --surface-forms",
        lambda source, out, size: wordbreed.export(source, f"{out}.bin", surface_forms=True),
    ),
    Feature(
        *("evaluate", "binary_vectors", 400, 10_000, "words", "evaluate {source}"),
        lambda source, out, size: wordbreed.evaluate(source),
        peers.gensim_evaluate,
    ),
    Feature(
        *("tagger train", "labelled", 300, 5000, "words"),
        "tagger train --task ner --train {source} --column 2 --out {out}",
        lambda source, out, size: wordbreed.train_tagger({"ner": source}, out, columns={"ner": 2}),
        peers.crfsuite_train,
    ),
    tag("sentences", "sentences_to_tag", 100_000),
    tag("a word a line", "words_to_tag", 100_000),
    tag("one sentence", "one_sentence_to_tag", 10_000),
    tag("roles in raw text", "english_to_tag", 10_000, "srl", "text"),
    Feature(
        *("tagger eval", "labelled_to_tag", 300, 30_000, "words"),
        "tagger eval {source}/ner {source}/text.txt --column 2",
        lambda source, out, size: wordbreed.evaluate_tagger(source / "ner", source / "text.txt", column=2),
    ),
    Feature("tagger score", "labelled", 300, 100_000, "words", "tagger score {source}"),
    Feature(
        *("arabic train", "labelled", 1000, 3000, "words"),
        "arabic train --train {source} --column 2 --out {out}",
        lambda source, out, size: wordbreed.train_arabic(source, out, column=2),
    ),
]
