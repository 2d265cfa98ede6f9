"""A part-of-speech tagger for Japanese or Chinese, trained on Universal Dependencies and given raw text.

    python -m benchmarks.text.unspaced_tagging [ja|zh] [--vectors RUN]

The first four fifths of the treebank train it. On the rest, a word counts when both its ends are right.
"""

import argparse
import gzip
import re
import tempfile
from pathlib import Path

import wordbreed
from benchmarks.common import DATA, print_table


def gold_words(block):
    """A sentence's text, and each word's start, end and tag."""
    text, end, words = re.search("# text = (.*)", block)[1], 0, set()
    for word, tag in re.findall(r"(?m)^\d+\t([^\t]+)\t[^\t]+\t([^\t]+)", block):
        start = text.index(word, end)
        words.add((start, end := start + len(word), tag))
    return text, words


def main(language, vectors):
    blocks = (
        gzip.decompress((DATA / "ud" / f"{language}.conllu.gz").read_bytes()).decode().strip().split("\n\n")
    )
    cut = len(blocks) * 4 // 5
    with tempfile.TemporaryDirectory() as name:
        train, test = Path(name, "train.conllu"), Path(name, "test.conllu")
        train.write_text("\n\n".join(blocks[:cut]), "utf-8")
        test.write_text("\n\n".join(blocks[cut:]), "utf-8")
        tagger = wordbreed.train_tagger({"pos": train}, Path(name, "model"), vectors=vectors)
        given = wordbreed.evaluate_tagger(tagger, test)["score"]
    texts, answers = zip(*map(gold_words, blocks[cut:]), strict=True)
    gold = {(at, *word) for at, words in enumerate(answers) for word in words}
    found = {
        (each.source, *span, tag)
        for each in wordbreed.tag(tagger, texts)
        for span, tag in zip(each.offsets, each.tags["pos"], strict=True)
    }
    right = [len({word[:size] for word in gold} & {word[:size] for word in found}) for size in (3, 4)]
    row = [language, f"{given:.1f}", *(f"{200 * count / (len(gold) + len(found)):.1f}" for count in right)]
    print_table(["Treebank", "Accuracy on its own words", "Raw text: word F1", "Word and tag F1"], [row])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", nargs="?", default="ja", choices=["ja", "zh"])
    parser.add_argument("--vectors")
    main(**vars(parser.parse_args()))
