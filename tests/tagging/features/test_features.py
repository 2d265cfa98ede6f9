"""The vectorised features against plain Python."""

import random
import re

import numpy as np
import pytest

import wordbreed
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.infra.errors import InputError
from wordbreed.tagging.features.batch import SentenceBatch
from wordbreed.tagging.features.codes import Strings
from wordbreed.tagging.features.gazetteer import find_names, index_names, read_gazetteer
from wordbreed.tagging.features.word_classes import corpus_casing, read_brown_clusters
from wordbreed.tagging.sentence import Sentence
from wordbreed.vectors.arrays import pack
from wordbreed.vectors.table import SurfaceForms


def random_words(count):
    chance = random.Random(0)
    return ["".join(chance.choices("abBÉ12-.ب😀", k=chance.randint(0, 8))) for _ in range(count)]


def test_a_slice_has_the_code_of_the_same_string_alone_and_no_other():
    words = random_words(2000)
    strings = Strings.of(words)
    assert len(set(strings.whole.tolist())) == len(set(words))
    for size in (1, 3):
        assert strings.prefix(size).tolist() == Strings.of([word[:size] for word in words]).whole.tolist()
        assert strings.suffix(size).tolist() == Strings.of([word[-size:] for word in words]).whole.tolist()


def test_shapes_equal_those_of_regular_expressions():
    def shape(word):
        word = word.translate(str.maketrans("abBÉ12ب", "aaAA00x"))
        return re.sub("0{5,}", "0000", re.sub(r"([^0])\1+", r"\1", word))

    batch = SentenceBatch([Sentence([*random_words(2000), "12121212"])])
    assert batch.shapes.tolist() == Strings.of(list(map(shape, batch.words))).whole.tolist()


def test_caps_are_the_papers_four_classes():
    assert SentenceBatch([Sentence(["cat", "42", "NATO", "U.S.", "Oslo", "iPod"])]).caps.tolist() == [
        0,
        0,
        1,
        1,
        2,
        3,
    ]


def test_keys_in_bulk_are_the_keys_one_by_one():
    words = [*random_words(500), "UNKNOWN", "Paris"]
    assert Normaliser().keys(words) == [Normaliser().key(word) for word in words]


def test_the_longest_name_wins_and_none_crosses_a_sentences_end():
    names = [
        ("LOC", ["New", "York"]),
        ("ORG", ["new", "york", "times"]),
        ("LOC", ["York"]),
        ("PER", ["York"]),
    ]
    batch = SentenceBatch([Sentence(text.split()) for text in ("NEW YORK TIMES in New York", "New", "York")])
    alone, covered = find_names(index_names(names, Normaliser()), batch, batch.spellings(Normaliser()))
    place, organisation, person = 1, 2, 4
    assert alone.tolist() == [0, place | person, 0, 0, 0, place | person, 0, place | person]
    assert (covered // 4).tolist() == [organisation] * 3 + [0, place, place, 0, 0]
    assert (covered % 4).tolist() == [1, 2, 3, 0, 1, 3, 0, 0]


def test_a_gazetteer_reads_the_same_however_it_was_saved(tmp_path):
    (tmp_path / "typed").write_bytes("\ufeff# names\r\nloc\tPort  Elm\r\n\r\n====\r\nPER Zoë\r\n".encode())
    (tmp_path / "plain").write_text("Port Elm\nOslo\n")
    assert list(read_gazetteer(tmp_path / "typed")) == [("LOC", ["Port", "Elm"]), ("PER", ["Zoë"])]
    assert list(read_gazetteer(f"LOC={tmp_path / 'plain'}")) == [("LOC", ["Port", "Elm"]), ("LOC", ["Oslo"])]
    with pytest.raises(InputError, match=r"plain, line 2.*CLASS=FILE"):
        list(read_gazetteer(tmp_path / "plain"))


def test_brown_clusters_share_their_coarse_classes(tmp_path):
    (tmp_path / "paths").write_text("bits word count\n000011\tcat\t5\n000010\tdog\t9\n1111\tran\t7\n")
    clusters = read_brown_clusters(tmp_path / "paths")
    assert clusters.words == ["dog", "ran", "cat"]
    assert [clusters.classes[name].tolist() for name in ("cluster4", "cluster6")] == [[0, 1, 0], [0, 1, 2]]
    (tmp_path / "paths").write_text("0001 cat 5\ndog 0001\n")
    with pytest.raises(InputError, match="line 2"):
        read_brown_clusters(tmp_path / "paths")


def test_casing_rises_from_words_never_capitalised_to_those_always_so():
    forms = SurfaceForms(pack(["the", "Oslo", "bush", "Bush"]), np.array([0, 2, 1, 1]))
    vectors = wordbreed.Vectors(["the", "bush", "oslo"], np.eye(3), forms=forms)
    never, both, always = corpus_casing(vectors).classes["casing"]
    assert never < both < always


@pytest.mark.parametrize(
    ("prefix", "text"),
    [
        ("", '"LOC"\t"Port Elm"\n"LOC"\t"Oslo"\n'),
        ("", "LOC,Port Elm,12\nLOC,Oslo,7\n"),
        ("", "LOC Port Elm 12\nLOC Oslo 7\n"),
        ("", "LOC\tPort Elm\tTern Island\nLOC\tOslo\tNorway\n"),
        ("", "Our places;;\nName;Count;Type\nPort Elm;1.200;loc\nOslo;7;loc\n"),
        ("", "class name\nLOC Port Elm\nLOC Oslo\n"),
        ("LOC=", 'name\n"Port Elm"\n"Oslo"\n'),
        ("LOC=", "id,name,people\n1,Port Elm,12\n2,Oslo,7\n"),
        ("LOC=", "Port Elm\t12\nOslo\t7\n"),
    ],
)
def test_quotes_counts_and_a_header_do_a_gazetteer_no_harm(tmp_path, prefix, text):
    (tmp_path / "names").write_text(text)
    assert list(read_gazetteer(f"{prefix}{tmp_path / 'names'}")) == [
        ("LOC", ["Port", "Elm"]),
        ("LOC", ["Oslo"]),
    ]


def test_a_gazetteers_further_column_counts_in_another_script(tmp_path):
    (tmp_path / "names").write_text("LOC\tCairo\tالقاهرة\tEgypt\n", "utf-8")
    assert list(read_gazetteer(tmp_path / "names")) == [("LOC", ["Cairo"]), ("LOC", ["القاهرة"])]
