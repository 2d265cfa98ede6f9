"""An invented language whose tags follow from its grammar, and tiny taggers trained on it."""

import random

import numpy as np
import pytest

import wordbreed
from wordbreed.data.text.normaliser import Normaliser

PEOPLE = ["Ann", "Bob", "Carla Diaz", "Omar", "Lena Van Dyke"]
PLACES = ["Oslo", "Lima", "Port Elm", "New Harbour Town"]
NOUNS, ADJECTIVES = ["dog", "cat", "boat", "baker", "saw"], ["old", "red", "small"]
VERBS = ["saw", "sold", "liked", "found"]
TINY = {
    "mix": 24,
    "hidden": 32,
    "epochs": 4,
    "batch": 128,
    "rate": 0.02,
    "table_rate": 0.02,
    "dropout": 0.05,
    "compose": False,
}
TINY_ROLES = {**TINY, "recurrent": 12, "role_hidden": 24}


def _tagged(words, label):
    return [f"{'I' if place else 'B'}-{label}" for place in range(len(words))]


def _phrase(chance, role, names=PEOPLE, kind="PER"):
    """Rows of a word, POS, chunk, name and role."""
    if chance.random() < 0.5:
        words = chance.choice(names).split()
        pos, ner = ["NNP"] * len(words), _tagged(words, kind)
    else:
        words = ["the", *chance.sample(ADJECTIVES, chance.randint(0, 2)), chance.choice(NOUNS)]
        pos, ner = ["DT", *["JJ"] * (len(words) - 2), "NN"], ["O"] * len(words)
    return list(zip(words, pos, _tagged(words, "NP"), ner, [role] * len(words), strict=True))


def toy_sentence(chance):
    rows = [*_phrase(chance, "A0"), (chance.choice(VERBS), "VBD", "B-VP", "O", "V"), *_phrase(chance, "A1")]
    if chance.random() < 0.5:
        rows += [("in", "IN", "B-PP", "O", "AM-LOC"), *_phrase(chance, "AM-LOC", PLACES, "LOC")]
    return [*rows, (".", ".", "O", "O", "")]


def _role_lines(rows):
    roles = ["", *(row[4] for row in rows), ""]
    for place, (word, pos, *_, role) in enumerate(rows, 1):
        opens, closes = role and role != roles[place - 1], role and role != roles[place + 1]
        bracket = f"{f'({role}' if opens else ''}*{')' if closes else ''}"
        yield f"{word} {pos} {word if role == 'V' else '-'} {bracket}"


@pytest.fixture(scope="session")
def toy_files(tmp_path_factory):
    """`train` and `test` have CoNLL-2003's columns; `roles-train` and `roles-test` have CoNLL-2005's."""
    folder, chance = tmp_path_factory.mktemp("labelled"), random.Random(0)
    for name, count in (("train", 200), ("test", 40)):
        sentences = [toy_sentence(chance) for _ in range(count)]
        plain = ("\n".join(" ".join(row[:4]) for row in rows) for rows in sentences)
        (folder / name).write_text("\n\n".join(plain) + "\n")
        (folder / f"roles-{name}").write_text(
            "\n\n".join("\n".join(_role_lines(rows)) for rows in sentences) + "\n"
        )
    return folder


@pytest.fixture(scope="session")
def toy_vectors():
    """Random vectors, close together within a word class. `zoe` and `rome` are in no labelled file."""
    chance, words, rows = np.random.default_rng(0), {}, []
    for group in ([*PEOPLE, "Zoe"], [*PLACES, "Rome"], NOUNS, ADJECTIVES, VERBS, ["the"], ["in"], ["."]):
        centre = chance.normal(size=12)
        for word in " ".join(group).lower().split():
            if words.setdefault(word, len(rows)) == len(rows):
                rows.append(centre + 0.2 * chance.normal(size=12))
    return wordbreed.Vectors(list(words), np.array(rows), Normaliser())


@pytest.fixture(scope="session")
def toy_model(toy_files, toy_vectors, tmp_path_factory):
    """`toy_model(task)` is the folder of a tagger for `pos`, `chunk`, `ner` or `srl`, trained once."""
    root = tmp_path_factory.mktemp("models")

    def folder(task):
        if not (root / task).exists():
            file, settings = ("roles-train", TINY_ROLES) if task == "srl" else ("train", TINY)
            wordbreed.train_tagger({task: toy_files / file}, root / task, settings, vectors=toy_vectors)
        return root / task

    return folder


@pytest.fixture(scope="session")
def tiny():
    return TINY


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Steps this small are slower on several."""
    import torch

    torch.set_num_threads(1)
