"""Agreement of the tokeniser and the sentence splitter with the gold annotation of UD English EWT.

    python -m benchmarks.text.token_agreement [dev|test|train] [--errors]

A token counts when both its ends are right. EWT splits most hyphenated words and the Penn Treebank does
not, so the first row cuts the tokens of both sides at hyphens.
"""

import gzip
import re
import sys
from collections import Counter

from benchmarks.common import DATA, print_table
from wordbreed.data.text.normaliser import Normaliser


def paragraphs(part):
    """Each paragraph's sentences, as (raw text, gold spans)."""
    text = gzip.decompress((DATA / "ewt" / f"en_ewt-ud-{part}.conllu.gz").read_bytes()).decode()
    found = []
    for block in text.strip().split("\n\n"):
        raw = re.search(r"^# text = (.*)", block, re.M)[1]
        spans, end = [], 0
        for word in re.findall(r"^\d+\t([^\t]+)", block, re.M):
            start = raw.index(word, end)
            end = start + len(word)
            spans.append((start, end))
        if "# newpar" in block or "# newdoc" in block:
            found.append([])
        found[-1].append((raw, spans))
    return found


def cut_at_hyphens(text, spans):
    return [part.span() for span in spans for part in re.compile(r"-+|[^-]+").finditer(text, *span)]


def scores(pairs):
    right = sum(len(set(found) & set(gold)) for found, gold in pairs)
    found, gold = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    return [f"{100 * value:.2f}" for value in (right / found, right / gold, 2 * right / (found + gold))]


def main(part="dev", errors=None):
    normaliser = Normaliser()
    exact, aside, ends, missed = [], [], [], Counter()
    for paragraph in paragraphs(part):
        for raw, gold in paragraph:
            exact.append((normaliser.split(raw), gold))
            aside.append([cut_at_hyphens(raw, spans) for spans in exact[-1]])
            missed.update(raw[start:end] for start, end in set(aside[-1][0]) ^ set(aside[-1][1]))
        text, gold = "", []
        for raw, spans in paragraph:
            gold.append((len(text) + spans[0][0], len(text) + spans[-1][1]))
            text += raw + " "
        ends.append(([(spans[0][0], spans[-1][1]) for spans in normaliser.sentences(text)], gold))
    rows = {"Tokens, hyphens aside": aside, "Tokens, exactly": exact, "Sentences, within paragraphs": ends}
    print_table([f"EWT {part}", "Precision", "Recall", "F1"], [[k, *scores(v)] for k, v in rows.items()])
    if errors:
        print(missed.most_common(100))


if __name__ == "__main__":
    main(*sys.argv[1:])
