import itertools

import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors

import wordbreed
from wordbreed.vectors.arrays import inverse_norms, unit
from wordbreed.vectors.search import nearest


def test_look_up_goes_through_the_normaliser(run):
    vectors = wordbreed.load(run.location)
    for word, key in {"PARIS": "paris", "3.14": "0", "``": '"', "كَتَبَ": "كتب", "UNKNOWN": "unknown"}.items():
        assert word in vectors and np.array_equal(vectors[word], run.row(key))
    assert "PADDING" not in vectors and "london" not in vectors and "" not in vectors
    assert np.isfinite(vectors.vectors(["", " ", "☃", "x" * 5000])).all()


def test_other_files_are_tried_as_written_then_in_any_case():
    vectors = wordbreed.Vectors(["Apple", "apple", "paris", "NATO", "0"], np.eye(5))
    words = ["Apple", "apple", "APPLE", "Paris", "nato", "1999"]
    assert [vectors.row(word) for word in words] == [0, 1, 0, 2, 3, None]


def test_raw_and_tokenised_text_encode_alike(run):
    vectors = wordbreed.load(run.location)
    batch = vectors.encode(["The zebra didn't", ["The", "zebra", "did", "n't"], "Paris, 1999", ""])
    assert [[vectors.words[row] for row in ids] for ids in batch.ids] == [
        ["the", "zebra", "UNKNOWN", "n't"],
        ["the", "zebra", "UNKNOWN", "n't"],
        ["paris", ",", "0", "PADDING"],
        ["PADDING"] * 4,
    ]
    assert batch.lengths.tolist() == [4, 4, 3, 0]
    assert vectors.encode([]).ids.shape == (0, 0) and vectors.embed([""])[0].shape == (1, 0, 6)
    with pytest.raises(TypeError, match="list of texts"):
        vectors.encode("one text")


def test_embed_and_an_extended_embedding_both_compose(run):
    vectors, texts = wordbreed.load(run.location), ["Paris stalked", "Stalked"]
    embedded, lengths = vectors.embed(texts)
    assert lengths.tolist() == [2, 1] and not embedded[1, 1].any()
    assert np.array_equal(embedded[0], [vectors["paris"], vectors["stalked"]])
    extended = vectors.extended(["stalked", "Stalked", "Paris"])
    assert extended.words == [*vectors.words, "stalked"]
    assert np.array_equal(extended.embedding()(torch.from_numpy(extended.encode(texts).ids))[0], embedded[0])


def test_an_embedding_of_a_file_without_special_rows():
    vectors = wordbreed.Vectors(["a", "b"], np.array([[1, 2], [3, 4]]))
    layer = vectors.embedding(freeze=False)
    output = layer(torch.from_numpy(vectors.encode(["a zz", "b"]).ids))
    assert output.tolist() == [[[1, 2], [3, 4]], [[3, 4], [0, 0]]]
    output.sum().backward()
    torch.optim.SGD(layer.parameters(), 1).step()
    assert not layer.weight[vectors.padding_id].any() and layer.weight[0].tolist() == [0, 1]
    assert vectors.table[0].tolist() == [1, 2]


def test_neighbours_and_analogies_equal_gensims():
    words, table = [f"w{row}" for row in range(3000)], np.random.default_rng(0).standard_normal((3000, 20))
    ours, theirs = wordbreed.Vectors(words, table), KeyedVectors(20)
    theirs.add_vectors(words, table)
    found = [*ours.neighbours_of_each(words[:50]), ours.analogy("w1", "w2", "w3")]
    expected = [*map(theirs.most_similar, words[:50]), theirs.most_similar(["w2", "w3"], ["w1"])]
    for one, other in zip(found, expected, strict=True):
        assert list(dict(one)) == list(dict(other))
        assert dict(one) == pytest.approx(dict(other), abs=1e-5)
    assert ours.similarity("w1", "w2") == pytest.approx(theirs.similarity("w1", "w2"), abs=1e-6)


def test_neighbours_leave_out_the_word_and_the_special_rows(run):
    found = dict(wordbreed.load(run.location).neighbours("Paris", 100))
    assert set(found) == set(run.corpus.words) - {"paris", "UNKNOWN", "PADDING"}


@pytest.mark.parametrize(
    ("rows", "queries", "count"), [(1, 1, 5), (700, 1100, 3), (900, 1030, 400), (9000, 2, 10)]
)
def test_search_equals_a_full_sort(rows, queries, count):
    draws = np.random.default_rng(0)
    table, asked = (draws.standard_normal((n, 4), np.float32) for n in (rows, queries))
    table = table[np.argsort(unit(table) @ asked[0])]  # for one query, every row beats all before it
    table[::7] = 0
    found, cosines = nearest(table, inverse_norms(table), asked, count)
    every = unit(asked) @ unit(table).T
    assert np.allclose(cosines, -np.sort(-every)[:, :count], atol=1e-6)
    assert np.allclose(cosines, np.take_along_axis(every, found, 1), atol=1e-6)
    assert all(len(set(its)) == len(its) for its in found.tolist())


def test_composed_vectors_recover_stem_and_ending():
    draws = np.random.default_rng(0)
    stems = ["".join(draws.choice(list("bcfhklmprtuvwz"), 5)) for _ in range(60)]
    endings = ["", "ing", "ed", "s", "ation", "ly"]
    parts = {part: draws.standard_normal(30) for part in stems + endings}
    truth = {stem + end: parts[stem] + parts[end] for stem, end in itertools.product(stems, endings)}
    unseen = list(truth)[::7]
    known = [word for word in truth if word not in unseen]
    vectors = wordbreed.Vectors(known, np.array([truth[word] for word in known]))
    wanted = unit(np.array([truth[word] for word in unseen], np.float32))
    assert (unit(vectors.vectors(unseen)) * wanted).sum(axis=1).mean() > 0.8
    assert (unit(vectors.with_specials().table[[vectors.unknown_id]]) * wanted).sum(axis=1).mean() < 0.5
