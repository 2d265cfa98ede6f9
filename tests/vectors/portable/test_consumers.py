"""Each export, in the tools that it is for, in a process that cannot import Wordbreed."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

import wordbreed
from wordbreed.data.text.ngrams import find_uses
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.errors import SettingsError
from wordbreed.vectors.arrays import unit
from wordbreed.vectors.ngrams import Ngrams

FORMATS = {
    **dict.fromkeys(("fasttext", "gensim", "flair"), "fasttext"),
    "spacy": "spacy",
    **dict.fromkeys(("tokenizers", "model2vec", "sentence_transformers"), "huggingface"),
}
# These are compiled from source, or large, so they are not among the development dependencies.
OPTIONAL = ("fasttext", "flair", "sentence_transformers")
CONSUMER = """
import json, sys
sys.modules["wordbreed"] = None
tool, path, words = sys.argv[1], sys.argv[2], json.load(sys.stdin)
if tool == "fasttext":
    import fasttext
    found = map(fasttext.load_model(path).get_word_vector, words)
elif tool == "gensim":
    from gensim.models.fasttext import load_facebook_vectors
    found = load_facebook_vectors(path)[words]
elif tool == "flair":
    from flair.data import Sentence
    from flair.embeddings import FastTextEmbeddings
    found = [token.embedding for token in FastTextEmbeddings(path).embed(Sentence(words))[0]]
elif tool == "spacy":
    sys.modules["torch"] = None  # which spaCy would take seconds to import
    import spacy
    from spacy.ml.staticvectors import StaticVectors
    from spacy.training.initialize import load_vectors_into_model
    load_vectors_into_model(nlp := spacy.blank("en"), path)  # as paths.vectors does
    layer = StaticVectors(width := nlp.vocab.vectors_length, width)
    layer.set_param("W", layer.ops.xp.eye(width, dtype="f"))
    found = layer.predict([spacy.tokens.Doc(nlp.vocab, words)]).data
    text = spacy.load(path)(f"({words[0]}), didn't")
    assert [token.text for token in text] == ["(", words[0], ")", ",", "did", "n't"]
    assert (text[1].vector == found[0]).all()
elif tool == "tokenizers":
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer
    table = load_file(f"{path}/model.safetensors")["embeddings"]
    tokenizer = Tokenizer.from_file(f"{path}/tokenizer.json")
    found = [table[tokenizer.encode(word).ids].mean(0) for word in words]
elif tool == "model2vec":
    from model2vec import StaticModel
    found = StaticModel.from_pretrained(path).encode(words)
else:
    from sentence_transformers import SentenceTransformer
    found = SentenceTransformer(path, device="cpu").encode(words)
print(json.dumps([row.tolist() for row in found]))
"""
SYLLABLES = [first + second for first in "bdklmnrsté" for second in ("a", "en", "io", "u")]
LISTED = ["Paris", "PARIS", "paris", "Café", "1999", "0000", "UNKNOWN", "n't", "U.S."]
NUMBERS = ["3.14", "48,213", "7-5", "1987-88", "612.", "90210"]


def made_up(count, seed):
    return list(dict.fromkeys(map("".join, np.random.default_rng(seed).choice(SYLLABLES, (count, 4)))))


@pytest.fixture(scope="module")
def vectors():
    """As training leaves them: a word is its n-grams and its own row, which is larger if it is common."""
    common = ["0", "0-0", "paris", "café", "unknown", "n't", "u.s.", "كتب", '"', "(", "-", "οδος", "did"]
    words, draws = common + made_up(4000, 0), np.random.default_rng(0)
    keys = find_uses(words, (2, 5)).keys
    ngrams = Ngrams(keys, (2, 5), draws.standard_normal((len(keys), 16), np.float32))
    own = draws.standard_normal((len(words), 16)) * np.linspace(0.5, 0, len(words))[:, None]
    own[: len(common)] *= 4
    table = ngrams.compose(words, {}.get, own) + own
    return wordbreed.Vectors(words, table, Normaliser(TextSettings("en")), composer=ngrams).with_specials()


@pytest.mark.parametrize(("tool", "format"), FORMATS.items())
def test_a_word_as_it_is_written_gets_our_vector(vectors, tmp_path, tool, format):
    if tool in OPTIONAL and not find_spec(tool):
        pytest.skip(f"{tool} is not installed")
    wordbreed.export(vectors, path := tmp_path / "export.bin", format)
    known = LISTED + [word.title() for word in vectors.words[100:3000:50]]
    unknown = [word.title() for word in made_up(60, 1) if word not in vectors]
    words, offline = known + NUMBERS + unknown, {"HF_HUB_OFFLINE": "1", "FLAIR_CACHE_ROOT": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", CONSUMER, tool, path],
        input=json.dumps(words),
        capture_output=True,
        text=True,
        env=os.environ | offline,
    )
    assert result.returncode == 0, result.stderr
    found, expected = np.array(json.loads(result.stdout.splitlines()[-1])), vectors.vectors(words)
    cosines = np.split((unit(found) * unit(expected)).sum(axis=1), [len(known), -len(unknown)])
    means = [each.mean() for each in cosines]
    assert means[0] > 0.95 and means[1] > 0.8 and means[2] > 0.6, means
    if format == "spacy":
        factor = json.loads((path / "meta.json").read_text())["scaled_by"]
        assert factor == 0.5 and found.std() == pytest.approx(factor * expected.std(), rel=0.1)
    else:
        np.testing.assert_allclose(found[: len(known)], expected[: len(known)], atol=1e-4)


def tokenizer_of(vectors, folder):
    from tokenizers import Tokenizer

    wordbreed.export(vectors, folder, "huggingface")
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.mark.parametrize(
    "normaliser",
    [
        *(Normaliser(TextSettings(language)) for language in ("any", "de", "fr", "tr", "ru", "fa", "arabic")),
        Normaliser(TextSettings(keep_case=True, keep_digits=True)),
        Normaliser(version=1),
    ],
)
def test_the_tokenizer_splits_and_spells_as_we_do(tmp_path, normaliser):
    text = (
        "Dr. O’Brien didn´t pay $1,999.50 (U.S.) on 3. Mai 1914–18 — “ﬁne” -LRB- l'eau… UNKNOWN\n"
        "İSTANBUL ISPARTA ΟΔΟΣ ё́ж мо́ре Straße soft\u00adhyphen كَتَبَ أحمد ـ ٣٫٥ يك "
        "שָׁלוֹם צה״ל 12\u00a0500 www.a.org/b"
    )
    tokens = [text[start:end] for start, end in normaliser.split(text)]
    keys = normaliser.keys(tokens)
    words = list(dict.fromkeys(keys))
    tokenizer = tokenizer_of(wordbreed.Vectors(words, np.eye(len(words)), normaliser), tmp_path)
    expected = [f"{key}␣" for key in keys]
    assert tokenizer.encode(text).tokens == tokenizer.encode(tokens, is_pretokenized=True).tokens == expected


def test_pieces_and_other_peoples_vectors_export_too(pieces_run, vectors, tmp_path):
    from gensim.models.fasttext import load_facebook_vectors
    from model2vec import StaticModel

    foreign = replace(vectors, words=["Apple", "apple", "paris", "</s>"], table=np.eye(4), composer=None)
    foreign.normaliser = None
    for source, words in (
        (wordbreed.load(pieces_run.location), ["Paris"]),
        (foreign, ["Apple", "apple", "PARIS"]),
    ):
        for format in ("fasttext", "spacy", "huggingface"):
            wordbreed.export(source, tmp_path / format, format)
        expected = source.vectors(words)
        np.testing.assert_allclose(
            load_facebook_vectors(str(tmp_path / "fasttext"))[words], expected, atol=1e-5
        )
        np.testing.assert_allclose(
            StaticModel.from_pretrained(tmp_path / "huggingface").encode(words), expected
        )
    assert json.loads((tmp_path / "spacy/vocab/vectors.cfg").read_text())["attr"] == 65  # as written


@pytest.mark.parametrize(
    ("own", "given", "named"),
    [("pt-BR", None, "pt"), ("arabic", None, "ar"), ("yue", None, "xx"), ("any", "de", "de")],
)
def test_spacy_is_told_a_language_that_it_has(tmp_path, own, given, named):
    vectors = wordbreed.Vectors(["a", "b"], np.eye(2), Normaliser(TextSettings(own)))
    wordbreed.export(vectors, tmp_path, "spacy", language=given)
    assert f'lang = "{named}"' in (tmp_path / "config.cfg").read_text()
    with pytest.raises(SettingsError, match="spaCy's codes"):
        wordbreed.export(vectors, tmp_path, "spacy", language="German")
