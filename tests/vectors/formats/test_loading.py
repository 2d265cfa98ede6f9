import gzip
import io
import lzma
import random
import zipfile
from pathlib import Path

import gensim
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from safetensors.numpy import save

import wordbreed
from wordbreed.infra.errors import InputError
from wordbreed.vectors.formats import binary_format, text_format

CLEAN = "3 2\nthe 1 -0.5\ncafé 2.5 1e-3\n7 0 3\n"
BINARY = b"2 2\na " + np.array([1, 2], "<f4").tobytes() + b"\nb " + np.array([3, 4], "<f4").tobytes()
GENSIMS_FILES = Path(gensim.__file__).parent / "test" / "test_data"


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, name="vectors.vec"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return wordbreed.load(tmp_path / name)

    return load


@pytest.mark.parametrize("block", [3, 1 << 20])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  ").replace("\n", " \n"),
        "\n\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.rstrip(),
        CLEAN[4:],
        "\ufeff" + CLEAN[4:],
        CLEAN.replace("2.5", "+2.50E+00"),
    ],
)
def test_text_as_people_save_it(load, monkeypatch, content, block):
    monkeypatch.setattr(text_format, "BLOCK_BYTES", block)
    vectors = load(content)
    assert vectors.words == ["the", "café", "7"]
    assert np.array_equal(vectors.table, np.array([[1, -0.5], [2.5, 1e-3], [0, 3]], np.float32))


@pytest.mark.parametrize("block", [3, 1 << 20])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\na 1 2\nb 3 4\n", "says 3 rows, but the file has 2, ending at line 3"),
        ("1 2\na 1 2\nb 3 4\n", "says 1 rows, but the file has 2"),
        ("2 3\na 1 2\nb 3 4\n", "line 2: 2 values, but the header on line 1 says 3"),
        ("2 2\na 1 2\nb 3", "line 3: 1 values"),
        ("a 1 2\n\nb 3.5 4 5\n", "line 3: 3 values, but line 1 has 2"),
        ("a 1 2\nb 3 4\n\n" + "a 5 6\n" * 4, "line 4: the key 'a' is also at line 1"),
        ("2 2\na 1 2\nb nan 4\n", "line 3: the vector of 'b' holds a NaN"),
        ("a 1 2\nb 1e99 4\n", "line 2"),
        ("a 1 2\nb 1,5 4\n", "line 2: '1,5' is not a number"),
        ("My own vectors\na 1 2\n", "line 1: 'own' is not a number"),
        ("a,1,2\n", "separated by spaces"),
        ("2 999999999\na 1\n", "1 to 100,000 are allowed"),
        (b"2 2\na 1 2\ncaf\xe9 1 2\n", "line 3: the key is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8"),
        ("", "no vectors"),
        ("0 5\n", "no vectors"),
        pytest.param("a" + " 1" * 3_000_000, "line 1: over", id="endless line"),
        (BINARY[:-1], "says 2 rows, but the file has 1 and a broken row 2"),
        (b"3" + BINARY[1:], "says 3 rows, but the file has 2"),
        (BINARY.replace(b"\nb", b"\na"), "row 2: the key 'a' is also at row 1"),
        (BINARY[:-4] + np.float32("nan").tobytes(), "row 2: the vector of 'b' holds a NaN"),
        pytest.param(
            save({"weight": np.ones((2, 2), np.float32)}), "not a safetensors file from", id="foreign"
        ),
        (b"PAR1\x15\x04", "cut off"),
        (b"\xba\x16\x4f\x2f\x0c", "a fastText model, but is cut off"),
        pytest.param(zipped({"v.vec": CLEAN})[:-9], "Cannot unzip", id="cut zip"),
        pytest.param(zipped({"50d": CLEAN, "100d": CLEAN}), "2 files (50d, 100d)", id="two in a zip"),
    ],
)
def test_bad_files_get_the_place_and_the_cause(load, monkeypatch, content, message, block):
    monkeypatch.setattr(text_format, "BLOCK_BYTES", block)
    monkeypatch.setattr(binary_format, "BLOCK_BYTES", block)
    with pytest.raises(InputError) as error:
        load(content)
    assert "vectors.vec" in str(error.value) and message in str(error.value)


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("key", [b"the", b". . .", b"route 66", b"", "河流".encode()[:-1], b"caf\xe9"])
@pytest.mark.parametrize("format", ["word2vec", "glove", "binary"])
def test_one_odd_key_is_skipped_and_counted(load, capsys, format, key, place):
    entries = [(b"the", [1.5, 2]), (b"a", [3, 4.5]), (b"of", [5, 6])]
    entries.insert(place, (key, [1.5, 2]))
    numbers = (
        (lambda row: np.array(row, "<f4").tobytes()) if format == "binary" else lambda row: b"%g %g" % (*row,)
    )
    lines = b"".join(b"%b %b\n" % (word, numbers(row)) for word, row in entries)
    vectors = load(b"4 2\n" * (format != "glove") + lines)
    assert (vectors.words, vectors.table.tolist()) == (["the", "a", "of"], [[1.5, 2], [3, 4.5], [5, 6]])
    assert "Skipped 1 of the 4 keys" in capsys.readouterr().err


def test_a_spaced_key_in_gensims_binary_file_takes_the_row_that_it_spoils_along(load):
    row = np.array([0.1, 0.2], "<f4").tobytes()
    vectors = load(b"5 2\n" + b"".join(key + b" " + row for key in (b"a", b"new york", b"b", b"c", b"d")))
    assert vectors.words == ["a", "c", "d"] and vectors.table.tobytes() == row * 3


@pytest.mark.parametrize(
    "content",
    [lzma.compress(CLEAN.encode()), zipped({"README": "Hello", "__MACOSX/._v": "", "d/": "", "d/v": CLEAN})],
    ids=["xz", "zip"],
)
def test_xz_and_zip(load, content):
    assert load(content).words == ["the", "café", "7"]


@pytest.mark.parametrize("name", ["lee_fasttext_new.bin", "crime-and-punishment.bin"])
def test_a_fasttext_model_reads_as_in_gensim_and_keeps_its_ngrams(tmp_path, name):
    theirs, ours = load_facebook_vectors(str(GENSIMS_FILES / name)), wordbreed.load(GENSIMS_FILES / name)
    assert ours.words == theirs.index_to_key
    wordbreed.export(ours, tmp_path / "v.safetensors")
    words = [*ours.words[1:200:10], "unfriendable", "небывалый"]
    for vectors in (ours, wordbreed.load(tmp_path / "v.safetensors")):
        np.testing.assert_allclose(vectors.vectors(words), theirs[words], atol=1e-5)


def test_keys_may_hold_unicode_spaces_and_control_characters(load):
    assert load("2 1\na\u00a0b 1\n\x03\u0085 2\n").words == ["a\u00a0b", "\x03\u0085"]


def test_compressed_files_whole_and_cut_off(load):
    packed = gzip.compress(CLEAN.encode())
    assert len(load(packed, "v.txt.gz")) == 3
    with pytest.raises(InputError, match="cut off"):
        load(packed[:-12], "v.txt.gz")


@pytest.mark.parametrize(
    "name",
    ["euclidean_vectors.bin", "high_precision.kv.bin", "lee_fasttext.vec", "toy-model.vec", "test_glove.txt"],
)
def test_other_tools_files_read_as_in_gensim(name):
    path = GENSIMS_FILES / name
    theirs = KeyedVectors.load_word2vec_format(path, binary=name.endswith("bin"), no_header="glove" in name)
    ours = wordbreed.load(path)
    assert ours.words == theirs.index_to_key and np.array_equal(ours.table, theirs.vectors)


def test_sennas_own_layout(tmp_path):
    for name, text in {
        "hash/words.lst": "0\r\nPADDING\r\nUNKNOWN\r\n",
        "embeddings/embeddings.txt": "1 2\n3 4\n5 6\n",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    assert wordbreed.load(tmp_path)["1999"].tolist() == [1, 2]
    (tmp_path / "hash/words.lst").write_text("a\nb\n")
    with pytest.raises(InputError, match="has 2 words, but the file has 3"):
        wordbreed.load(tmp_path)


def test_anyones_parquet(tmp_path):
    pq.write_table(pa.table({"word": ["a", "b"], "vector": [[1.0, 2.0], [3.0, 4.0]]}), tmp_path / "v")
    assert wordbreed.load(tmp_path / "v")["b"].tolist() == [3, 4]
    pq.write_table(pa.table({"word": ["a", "b"], "vector": [[1.0, 2.0], [3.0]]}), tmp_path / "v")
    with pytest.raises(InputError, match="row 2: 1 values"):
        wordbreed.load(tmp_path / "v")
    pq.write_table(pa.table({"text": ["a"]}), tmp_path / "v")
    with pytest.raises(InputError, match="`word` column"):
        wordbreed.load(tmp_path / "v")


def test_nothing_there(tmp_path):
    for path in (tmp_path, tmp_path / "missing.txt", tmp_path / "latest"):
        with pytest.raises(InputError, match="no vectors"):
            wordbreed.load(path)
    assert not list(tmp_path.iterdir())


def test_random_tables_are_never_taken_for_the_other_format(tmp_path):
    draws = np.random.default_rng(0)
    for _ in range(150):
        shape = draws.integers(1, 5), draws.integers(3, 9)
        vectors = wordbreed.Vectors([f"é{row}" for row in range(shape[0])], draws.standard_normal(shape))
        for write in (binary_format.write_binary, lambda *args: text_format.write_text(*args, header=True)):
            with (tmp_path / "v").open("wb") as file:
                write(file, vectors.words, vectors.table)
            assert np.array_equal(wordbreed.load(tmp_path / "v").table, vectors.table)


@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "safetensors", "parquet", "fasttext"])
def test_damaged_files_load_or_are_refused_but_never_crash(load, tmp_path, format):
    wordbreed.export(load(CLEAN), tmp_path / "whole", format)
    whole, draws, refused = (tmp_path / "whole").read_bytes(), random.Random(0), 0
    for _ in range(150):
        at = draws.randrange(len(whole))
        try:
            vectors = load(
                whole[:at] + draws.randbytes(draws.randrange(3)) + whole[at + draws.choice([1, 9999]) :]
            )
            assert np.isfinite(vectors.table).all() and len(set(vectors.words)) == len(vectors.table)
        except InputError:
            refused += 1
    assert refused > 60
