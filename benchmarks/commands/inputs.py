"""The inputs of `everything.py`, by kind and size. No default was chosen on any of them.

Each maker writes into an empty folder and returns the path that features are given.
"""

import bz2
import json
import re
import shutil
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

import wordbreed
from benchmarks.commands.features import QUIET
from benchmarks.common import DATA
from benchmarks.peers import crfsuite as crfsuite_peer
from benchmarks.prepared import corpus_of
from wordbreed.data.corpus.stage import token_lines
from wordbreed.tagging.files.labelled import read_sentences

LETTERS = str.maketrans("0123456789", "etaoinshrd")
STORY = """<?xml version="1.0" encoding="utf-8" ?>
<newsitem itemid="{0}" id="root" date="1996-08-20"><headline>{1}</headline><text><p>{2}</p></text></newsitem>
"""


def made(kind: str, size: int) -> Path:
    folder = Path(sys.argv[1], f"{kind}-{size}")
    if not (folder / "input").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "input").symlink_to(globals()[kind](folder, size).name)
    return (folder / "input").resolve()


def arabic_words(count: int) -> list[str]:
    """Arabic Wikipedia's first words. Beyond its 8M they repeat."""
    words: list[str] = []
    for part in cycle(sorted((DATA / "arwiki").iterdir())):
        for line in pa.input_stream(part).read().splitlines():
            words += json.loads(line)["text"].split()
            if len(words) >= count:
                return words[:count]
    raise FileNotFoundError(DATA / "arwiki")


def write_lines(path: Path, words: list[str], length: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(words[at : at + length]) + "\n" for at in range(0, len(words), length))
    return path


def greek_dump(folder: Path, pages: int) -> Path:
    dump = bz2.decompress((DATA / "dumps" / "greek-pages-articles.xml.bz2").read_bytes())
    found = re.findall(rb"  <page>.*?</page>\n", dump, re.S)
    copies, rest = divmod(pages, len(found))
    head, tail = dump.partition(b"  <page>")[0], b"".join(found[:rest]) + b"</mediawiki>\n"
    body = bz2.compress(b"".join(found)) * copies if copies else b""
    (folder / "dump.xml.bz2").write_bytes(bz2.compress(head) + body + bz2.compress(tail))
    return folder / "dump.xml.bz2"


def arabic(folder: Path, words: int) -> Path:
    return write_lines(folder / "text.txt", arabic_words(words), 300)


def short_documents(folder: Path, documents: int) -> Path:
    return write_lines(folder / "text.txt", arabic_words(3 * documents), 3)


def long_document(folder: Path, words: int) -> Path:
    return write_lines(folder / "text.txt", arabic_words(words), words)


def small_files(folder: Path, files: int) -> Path:
    """Stories of 40 words in RCV1's layout."""
    words = (word for word in cycle(arabic_words(40 * min(files, 100_000))) if word.isalpha())
    for number in range(files):
        path = folder / "news" / f"{number // 2000:04}" / f"{number}newsML.xml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(STORY.format(number, f"Story {number}", " ".join(islice(words, 40))), "utf-8")
    return folder / "news"


def spellings(count: int) -> list[str]:
    return [str(row).translate(LETTERS) for row in range(count)]


def many_words(folder: Path, distinct: int) -> Path:
    """Each word twice, and twice as many tokens again by Zipf's law."""
    random, words = np.random.default_rng(0), np.array(spellings(round(distinct * 1.01)), object)
    rows = np.concatenate([np.arange(2 * len(words)) // 2, len(words) ** random.random(2 * len(words)) - 1])
    return write_lines(folder / "text.txt", words[random.permutation(rows.astype(int))].tolist(), 20)


def arabic_corpus(folder: Path, words: int) -> Path:
    return prepared(folder, made("arabic", words), {})


def many_words_corpus(folder: Path, distinct: int) -> Path:
    return prepared(folder, made("many_words", distinct), {"dictionary.sizes": [distinct]})


def prepared(folder: Path, text: Path, settings: dict) -> Path:
    """With its tokens and counts beside it, for gensim."""
    wordbreed.prepare(text, folder / "run", QUIET | settings)
    corpus = corpus_of(folder / "run")
    counts = zip(corpus.words, corpus.counts(len(corpus.words)).round().astype(int).tolist(), strict=True)
    (folder / "counts.json").write_text(json.dumps({word: count for word, count in counts if count}))
    with (folder / "tokens.txt").open("wb") as file:
        file.writelines(token_lines(corpus.store, corpus.record))
    return folder / "run"


def bred(folder: Path, rounds: int) -> Path:
    settings = QUIET | {"breeding.rounds": rounds, "train.windows": 2048 * rounds}
    wordbreed.run(made("arabic", 2000), folder / "run", settings)
    return folder / "run"


def trained(folder: Path, distinct: int) -> Path:
    return briefly_trained(folder, made("many_words_corpus", distinct))


def arabic_run(folder: Path, words: int) -> Path:
    return briefly_trained(folder, made("arabic_corpus", words))


def briefly_trained(folder: Path, corpus: Path) -> Path:
    shutil.copytree(corpus, folder / "run")
    wordbreed.train(folder / "run", {"train.windows": 100_000, "breeding.rounds": 1})
    return folder / "run"


def vector_file(path: Path, rows: int, dimensions: int) -> Path:
    """Without its card, as anyone else's file comes."""
    words = list(dict.fromkeys([*evaluated_words()[: rows // 2], *spellings(rows)]))[:rows]
    table = np.random.default_rng(0).standard_normal((rows, dimensions), np.float32)
    wordbreed.export(wordbreed.Vectors(words, table), path)
    Path(f"{path}.card.json").unlink()
    return path


def evaluated_words() -> list[str]:
    from gensim.test.utils import datapath

    names = ("wordsim353.tsv", "questions-words.txt", "simlex999.txt")
    text = " ".join(Path(datapath(name)).read_text().lower() for name in names)
    return list(dict.fromkeys(re.findall(r"[a-z]+", text)))


def text_vectors(folder: Path, rows: int) -> Path:
    return vector_file(folder / "vectors.txt", rows, 50)


def binary_vectors(folder: Path, rows: int) -> Path:
    return vector_file(folder / "vectors.bin", rows, 50)


def wide_vectors(folder: Path, rows: int) -> Path:
    return vector_file(folder / "vectors.bin", rows, 300)


def labelled(folder: Path, words: int) -> Path:
    """ANERcorp's sentences, with their tags in two columns, as a scorer takes them."""
    lines: list[str] = []
    for sentence in cycle(read_sentences(DATA / "arabic" / "anercorp" / "train.txt.gz", "ner")):
        lines += [*map("{0} {1} {1}".format, sentence.words, sentence.tags["ner"]), ""]
        if len(lines) >= words:
            return write_lines(folder / "labelled.txt", lines, 1)
    raise FileNotFoundError(DATA / "arabic")


def models(folder: Path, words: int) -> Path:
    """Of the default shapes. How well they tag does not change how long it takes."""
    (folder := folder / "models").mkdir()
    names, vectors, settings = made("labelled", words), made("arabic_run", 800_000), {"epochs": 1}
    wordbreed.train_tagger({"ner": names}, folder / "ner", settings, vectors=vectors, columns={"ner": 2})
    wordbreed.train_tagger(
        {"srl": DATA / "ewt-srl" / "dev.txt.gz"}, folder / "srl", settings, vectors=vectors
    )
    crfsuite_peer.train("ner", read_sentences(names, "ner", 2), folder / "crfsuite")
    return folder


def with_models(folder: Path, text: Path) -> Path:
    (folder := folder / "both").mkdir()
    for path in made("models", 5000).iterdir():
        (folder / path.name).symlink_to(path)
    (folder / "text.txt").symlink_to(text)
    return folder


def sentences_to_tag(folder: Path, words: int) -> Path:
    return with_models(folder, write_lines(folder / "text.txt", arabic_words(words), 25))


def words_to_tag(folder: Path, words: int) -> Path:
    return with_models(folder, write_lines(folder / "text.txt", arabic_words(words), 1))


def one_sentence_to_tag(folder: Path, words: int) -> Path:
    return with_models(folder, made("long_document", words))


def english_to_tag(folder: Path, words: int) -> Path:
    stories = (DATA / "reuters21578").iterdir()
    wordbreed.prepare(sorted(stories), folder / "run", QUIET, "documents")
    text = subprocess.check_output([sys.executable, "-m", "wordbreed", "text", folder / "run"], text=True)
    return with_models(folder, write_lines(folder / "text.txt", text.split()[:words], 300))


def labelled_to_tag(folder: Path, words: int) -> Path:
    return with_models(folder, made("labelled", words))


if __name__ == "__main__":
    made(sys.argv[2], int(sys.argv[3]))
