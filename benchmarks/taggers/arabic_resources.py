"""What `arabic.py` trains with, each built once: a default run, gazetteers, an analyser and lists."""

import gzip
import os
import resource
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import wordbreed
from benchmarks.common import CACHE, cached
from benchmarks.data import DATA
from benchmarks.taggers.resources import titles, vectors
from wordbreed.tagging.features.arabic_spelling import letters

ARABIC, FOLDER = DATA / "arabic", CACHE / "arabic"
CORPORA = ("ntrex", "flores", "un", "tatoeba")
built: dict[str, dict] = {}
"""What each resource reported, and the CPU seconds that it took."""


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def once(name: str, key: object, build: Callable[[Path], dict | None]) -> Path:
    def measure() -> dict:
        FOLDER.mkdir(parents=True, exist_ok=True)
        start = cpu_seconds()
        return {**(build(FOLDER / name) or {}), "seconds": cpu_seconds() - start}

    built[name] = cached(f"arabic-{name}", key, measure)
    return FOLDER / name


def run() -> Path:
    return vectors("arabic")


def gazetteers() -> list[str]:
    def build(path: Path) -> None:
        classes = {"LOC": "loc", "ORG": "org", "PER": "pers"}
        files = {label: ARABIC / f"gazetteers/anergazet-{name}.txt" for label, name in classes.items()}
        lines = (
            f"{label} {row}\n" for label in files for row in files[label].read_text("utf-8-sig").splitlines()
        )
        path.write_text("".join(row for row in lines if letters(row[4:])), "utf-8")

    anetac = ARABIC / "gazetteers/anetac.txt.gz"
    return list(map(str, (once("anergazet.txt", 1, build), anetac, titles(run()))))


def analyser() -> Path:
    def build(folder: Path) -> dict:
        (treebank := FOLDER / "padt.conllu").write_text("".join([*_padt_trees(), *_padt_tags()]), "utf-8")
        trained = wordbreed.train_arabic_analyser([treebank], folder, vectors=[run()], force=True)
        return trained.training

    return once("analyser", 1, build)


@cache
def english_tagger() -> Path:
    """WORDBREED_ENGLISH_NER names a model; otherwise one is trained on CoNLL-2003, without vectors."""
    if given := os.environ.get("WORDBREED_ENGLISH_NER"):
        return Path(given)
    train = {"ner": next((DATA / "conll2003").glob("*train*"))}
    return once(
        "english",
        1,
        lambda out: wordbreed.train_tagger(train, out, {"epochs": 8}, force=True).training["dev"],
    )


def lists() -> Path:
    def build(path: Path) -> dict:
        return wordbreed.project_to_arabic(
            path,
            english=[ARABIC / f"parallel/{name}.en.gz" for name in CORPORA] + [_pud_lines("text_en")],
            arabic=[ARABIC / f"parallel/{name}.ar.gz" for name in CORPORA] + [_pud_lines("text")],
            tmx=[ARABIC / "parallel/tico19.tmx.zip"],
            tagger=english_tagger(),
            analyser=analyser(),
            force=True,
        ).report

    return once("lists.json", CORPORA, build)


def rows(name: str) -> list[str]:
    return gzip.decompress((ARABIC / name).read_bytes()).decode().split("\n")


def _pud_lines(field: str) -> Path:
    start = f"# {field} = "
    lines = (row.removeprefix(start) for row in rows("pud/ar_pud-ud-test.conllu.gz") if row.startswith(start))
    (path := FOLDER / f"pud-{field}.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def _padt_trees() -> Iterator[str]:
    """Release 1's trees, with release 2's names for conjunctions."""
    for row in rows("padt/v1-dev.conllu.gz") + rows("padt/v1-test.conllu.gz"):
        yield (
            row.replace("\tCONJ\t", "\tCCONJ\t" if "\tcc\t" in row or "Translit=wa|" in row else "\tSCONJ\t")
            + "\n"
        )


def _padt_tags() -> Iterator[str]:
    """Release 2 has POS alone. A word tagged `_` is followed by as many pieces as it takes to spell it."""
    for line in filter(None, rows("padt/v2-upos-train.txt.gz")):
        pairs = list(zip(*(part.split(" ") for part in line.split("\t")), strict=True))
        number = 1
        for place, (form, tag) in enumerate(pairs):
            if tag == "_":
                count, spelled = 0, ""
                for piece, piece_tag in pairs[place + 1 :]:
                    if piece_tag == "_" or (count >= 2 and len(spelled) >= len(letters(form))):
                        break
                    count, spelled = count + 1, spelled + letters(piece)
                yield f"{number}-{number + count - 1}\t{form}" + "\t_" * 8 + "\n"
            else:
                yield f"{number}\t{form}\t_\t{tag}" + "\t_" * 6 + "\n"
                number += 1
        yield "\n"
