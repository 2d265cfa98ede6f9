"""Documents to shards, against a plain `re` and `Counter` pipeline and pyarrow's compute functions.

    python -m benchmarks.text.tokenising [--parts 10]

Each side reads the same Parquet documents on one core, lowercases, folds numbers, tokenises, counts,
takes the commonest 100,000 words and writes ids. The peers use a far simpler token pattern, count no
surface forms, check no checksums and keep everything in memory. Only one of them finds sentences.
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from itertools import repeat
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.common import DATA, print_table
from wordbreed.data.artifacts import load_list, load_table
from wordbreed.data.corpus.stage import make_corpus
from wordbreed.data.documents.read_plan import plan_documents
from wordbreed.data.documents.stage import make_documents
from wordbreed.data.settings import DictionarySettings, ExtractSettings
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.running.runner import Runner
from wordbreed.infra.storage.opening import open_store

WORDS = 100_000
NUMBER = r"\d+(?:[.,]\d+)*"


def columns(runner, documents):
    for part in load_list(runner.store, documents["parts"]):
        yield load_table(runner.store, part["text"], ["text"])["text"].combine_chunks()


def plain_python(runner, documents):
    number, token = re.compile(NUMBER), re.compile(r"\w+(?:['-]\w+)*|\S")
    counts, parts = Counter(), []
    for column in columns(runner, documents):
        tokens = token.findall(number.sub("0", "\n".join(column.to_pylist()).lower()))
        counts.update(tokens)
        parts.append(" ".join(tokens))  # lists of all the tokens would take ten times the memory
    rows = {word: row for row, (word, _) in enumerate(counts.most_common(WORDS), 2)}
    for index, part in enumerate(parts):
        ids = np.fromiter(map(rows.get, part.split(" "), repeat(1)), np.int32)
        ids.tofile(Path(runner.store.uri, f"python-{index}"))


def arrow_words(column):
    text = pc.replace_substring_regex(pc.utf8_lower(column), NUMBER, "0")
    return pc.replace_substring_regex(text, r"[^\pL\pM\pN\s'-]", r" \0 ")


def arrow_sentences(column):
    """Part of the way to Wordbreed's job: NFKC, plain quotes, clitics, and a mark between sentences."""
    text = pc.utf8_normalize(column, "NFKC")
    for pattern, replacement in [
        ("[‘’]", "'"),
        ("[“”]", '"'),
        (r"""([.!?]["')]*) ([\p{Lu}"(])""", "\\1\n\\2"),
        ("\n", " ¶ "),
        (r"(n't|'s|'re|'ve|'ll|'d|'m)\b", r" \1"),
    ]:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return arrow_words(text)


def arrow(runner, documents, spaced_out):
    parts, counts = [], []
    for column in columns(runner, documents):
        tokens = pc.utf8_split_whitespace(spaced_out(column)).flatten().dictionary_encode()
        parts.append(tokens)
        counts.append(pa.table({"word": tokens.dictionary, "count": np.bincount(tokens.indices)}))
    totals = pa.concat_tables(counts).group_by("word", use_threads=False).aggregate([("count", "sum")])
    words = totals.sort_by([("count_sum", "descending")])["word"][:WORDS]
    for index, tokens in enumerate(parts):
        rows = pc.index_in(tokens.dictionary, words).fill_null(-1).to_numpy() + 2
        rows[tokens.indices.to_numpy()].tofile(Path(runner.store.uri, f"arrow-{index}"))


def wordbreed(runner, documents, language="any"):
    make_corpus(documents, TextSettings(language), DictionarySettings(), runner)


def speeds(pipeline, runner, documents, *args):
    """MB of text a second, by the clock and by CPU time."""
    clock, cpu = time.perf_counter(), time.process_time()
    pipeline(runner, documents, *args)
    megabytes = documents["report"]["bytes_out"] / 1e6
    return np.array([megabytes / (time.perf_counter() - clock), megabytes / (time.process_time() - cpu)])


def main(parts):
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(open_store(folder))

        def read(paths):
            return make_documents(plan_documents(list(map(str, paths)), ExtractSettings()), runner)

        english = read(sorted((DATA / "enwiki").glob("*.zst"))[:parts])
        wordbreed(runner, read([DATA / "dumps" / "arabic-article.xml.bz2"]))  # loads the compiled code
        ours = speeds(wordbreed, runner, english)
        results = {
            "Wordbreed": ours,
            "Python re and Counter": speeds(plain_python, runner, english),
            "pyarrow, with NFKC, clitics and sentences": speeds(arrow, runner, english, arrow_sentences),
            "pyarrow, words only": speeds(arrow, runner, english, arrow_words),
            "Wordbreed, on arwiki": speeds(wordbreed, runner, read([DATA / "arwiki"]), "arabic"),
        }
    rows = [
        [name, *(f"{value:.1f}" for value in speed), *(f"{ratio:.2f}x" for ratio in ours / speed)]
        for name, speed in results.items()
    ]
    print_table([f"{parts} parts of enwiki", "MB/s", "MB/CPU s", "Time taken", "CPU time taken"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=10)
    main(parser.parse_args().parts)
