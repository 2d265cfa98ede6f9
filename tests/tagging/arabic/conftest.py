"""A toy Arabic with clitics, as labelled words, as a treebank and beside its English."""

import random

import numpy as np
import pytest

import wordbreed

PEOPLE = {"سمير": "Samir", "ليلى حداد": "Layla Haddad", "خالد": "Khalid", "منى يوسف": "Mona Yusuf"}
PLACES = {"دمشق": "Damascus", "تونس": "Tunis", "القاهرة": "Cairo", "صنعاء": "Sanaa"}
NOUNS = {"السوق": "market", "المدرسة": "school", "الحديقة": "garden"}
VERBS = {"زار": "visited", "وجد": "found", "ترك": "left"}
TINY = {"mix": 24, "hidden": 24, "epochs": 3, "batch": 128, "rate": 0.02, "dropout": 0.05, "compose": False}


def sentence(chance, places, others):
    """For each word: its tag, its English, and its segments' forms, POS, heads and relations."""
    verb, person, noun = (chance.choice(list(words)) for words in (VERBS, PEOPLE, NOUNS))
    words = [("O", VERBS[verb], [(verb, "VERB", 0, "root")])]
    for at, (part, english) in enumerate(zip(person.split(), PEOPLE[person].split(), strict=True)):
        words.append(("BI"[at] + "-PERS", english, [(part, "PROPN", at + 1, "flat" if at else "nsubj")]))
    words.append(("O", NOUNS[noun], [(noun, "NOUN", 1, "obj")]))
    place = chance.choice([*places, *others])
    tag, pos = ("B-LOC", "PROPN") if place in places else ("O", "NOUN")
    segments = [("ب", "ADP", len(words) + 2, "case"), (place, pos, 1, "obl")]
    return [*words, (tag, (places | others)[place], segments), ("O", ".", [(".", "PUNCT", 1, "punct")])]


def _written(segments):
    return "".join(form for form, *_ in segments)


def _conllu(words):
    number = 0
    for _, english, segments in words:
        if len(segments) > 1:
            yield f"{number + 1}-{number + len(segments)}\t{_written(segments)}" + "\t_" * 8
        for form, pos, head, relation in segments:
            number += 1
            features = {"VERB": "Aspect=Perf|Voice=Act", "NOUN": "Definite=Def"}.get(pos, "_")
            gloss = "_" if pos == "ADP" else f"Gloss={english}"
            yield f"{number}\t{form}\t_\t{pos}\t_\t{features}\t{head}\t{relation}\t_\t{gloss}"


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """`train` and `test`, each also as `.conllu`, `.ar`, `.en`, `.tags` and `.links`. Test has new words."""
    folder, chance = tmp_path_factory.mktemp("arabic"), random.Random(0)
    new = {"مسقط": "Muscat"}, {"المكتب": "office"}
    for name, count, words in (("train", 120, (PLACES, NOUNS)), ("test", 20, new)):
        sentences = [sentence(chance, *words) for _ in range(count)]
        for suffix, rows, between, end in (
            ("", lambda words: (f"{_written(parts)} {tag}" for tag, _, parts in words), "\n", "\n\n"),
            (".conllu", _conllu, "\n", "\n\n"),
            (".ar", lambda words: (_written(parts) for *_, parts in words), " ", "\n"),
            (".en", lambda words: (english for _, english, _ in words), " ", "\n"),
            (".tags", lambda words: (f"{english} {tag[:5]}" for tag, english, _ in words), "\n", "\n\n"),
            (".links", lambda words: (f"{at}-{at}" for at in range(len(words))), " ", "\n"),
        ):
            text = "".join(between.join(rows(words)) + end for words in sentences)
            (folder / f"{name}{suffix}").write_text(text, "utf-8")
    (folder / "places").write_text("====\n" + "\n".join([*PLACES, "مسقط"]), "utf-8")
    chance, rows = np.random.default_rng(0), {}
    for group in (PEOPLE, [*PLACES, "مسقط"], NOUNS, VERBS, ["."]):
        centre = chance.normal(size=8)
        rows |= {word: centre + 0.1 * chance.normal(size=8) for word in " ".join(group).split()}
    wordbreed.export(wordbreed.Vectors(list(rows), np.array(list(rows.values()))), folder / "vectors.txt")
    return folder


@pytest.fixture(scope="session")
def small():
    return {"network": TINY}


@pytest.fixture(scope="session")
def analyser(toy, small):
    wordbreed.train_arabic_analyser(
        [toy / "train.conllu"], toy / "analyser", small, vectors=[toy / "vectors.txt"]
    )
    return toy / "analyser"
