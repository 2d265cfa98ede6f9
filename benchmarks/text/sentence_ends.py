"""Sentence F1 on Universal Dependencies, with ten sentences joined to a line, against Punkt and spaCy.

    python -m benchmarks.text.sentence_ends [dev|test|all] [--punkt FOLDER] [--errors CODE]

A sentence counts when both its ends are right. `dev` is the even lines, on which the rules were tuned,
and `test` the odd ones. FOLDER holds NLTK's `punkt/PY3` models, and needs `nltk`. "As prepared" is what
`prepare` does with no setting: it is given the lines without their answers, and no language.
"""

import argparse
import gzip
import pickle
import re
from pathlib import Path

import spacy

from benchmarks.common import DATA, print_table
from wordbreed.data.text.learning import learn
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.data.text.settings import TextSettings

PUNKT = {"cs": "czech", "de": "german", "en": "english", "es": "spanish", "fi": "finnish", "fr": "french"}
PUNKT |= {"it": "italian", "pl": "polish", "ru": "russian", "tr": "turkish"}
UNSPACED = ("ja", "zh")


def lines_of(path, code, part):
    """Each line, and its sentences' spans."""
    sentences = re.findall(r"(?m)^# text = (.*\S)", gzip.decompress(path.read_bytes()).decode())
    lines = []
    for first in range(0, len(sentences), 10):
        text, spans = "", set()
        for sentence in sentences[first : first + 10]:
            spans.add((len(text), len(text) + len(sentence)))
            text += sentence + ("" if code in UNSPACED else " ")
        lines.append((text.rstrip(), spans))
    return {"dev": lines[::2], "test": lines[1::2], "all": lines}[part]


def f1(split, lines):
    found = [set(split(text)) for text, _ in lines]
    right = sum(len(spans & gold) for spans, (_, gold) in zip(found, lines, strict=True))
    return f"{200 * right / (sum(map(len, found)) + sum(len(gold) for _, gold in lines)):.1f}"


def ours(normaliser):
    return lambda text: [(spans[0][0], spans[-1][1]) for spans in normaliser.sentences(text)]


def sentencizer(code):
    nlp = spacy.blank(code)
    nlp.add_pipe("sentencizer")
    return lambda text: [(each.start_char, each.end_char) for each in nlp(text).sents]


def show_errors(split, lines):
    for text, gold in lines:
        found, right = ({start for start, _ in spans} for spans in (split(text), gold))
        for at in sorted(found ^ right):
            print("extra " if at in found else "missed", text[max(at - 30, 0) : at], "|", text[at : at + 25])


def main(part, punkt, errors):
    files = {path.name[:2]: path for path in sorted((DATA / "ud").glob("*.conllu.gz"))}
    files["en"] = DATA / "ewt" / f"en_ewt-ud-{'dev' if part == 'dev' else 'test'}.conllu.gz"
    rows = []
    for code, path in files.items():
        lines = lines_of(path, code, "all" if code == "en" else part)
        learnt = learn(TextSettings(), "\n".join(text for text, _ in lines))
        if errors:
            show_errors(ours(learnt), lines if code in errors else [])
            continue
        splitters = [
            *map(ours, (Normaliser(version=1), Normaliser(), Normaliser(TextSettings(code)), learnt))
        ]
        row = [code, *(f1(split, lines) for split in splitters), "", ""]
        if punkt and code in PUNKT:
            row[-2] = f1(pickle.loads(Path(punkt, f"{PUNKT[code]}.pickle").read_bytes()).span_tokenize, lines)
        row[-1] = f1(sentencizer(code), lines) if code != "ja" else ""  # its Japanese needs Sudachi
        rows.append(row)
    if rows:
        print_table([part, "Version 1", "No language", "Language set", "As prepared", "Punkt", "spaCy"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="test", choices=["dev", "test", "all"])
    parser.add_argument("--punkt")
    parser.add_argument("--errors")
    main(**vars(parser.parse_args()))
