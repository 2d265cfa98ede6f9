import io
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors

import wordbreed
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.errors import InputError, SettingsError
from wordbreed.infra.storage.disk import DiskStore
from wordbreed.vectors.formats.kinds import Format
from wordbreed.vectors.formats.text_format import read_text, write_text
from wordbreed.vectors.layout import PORTABLE


def by_word(vectors):
    return {word: row.tobytes() for word, row in zip(vectors.words, vectors.table, strict=True)}


@pytest.mark.parametrize("surface_forms", [False, True])
@pytest.mark.parametrize("format", [each for each in Format if each not in PORTABLE])
def test_every_format_round_trips_with_its_normaliser(make_run, tmp_path, format, surface_forms):
    run = make_run(tmp_path / "run", settings=TextSettings(language="arabic"))
    run.export()
    original = wordbreed.load(run.location)
    wordbreed.export(run.location, tmp_path / "out" / "copy", format, surface_forms=surface_forms)
    copy = wordbreed.load(tmp_path / "out" / "copy")
    assert by_word(copy) == by_word(original)
    assert copy.words == original.words or format == "senna"
    assert copy.normaliser.settings.language == "arabic"
    assert copy.provenance == original.provenance
    assert not list(tmp_path.glob("out/**/.drafts"))


@pytest.mark.parametrize("name", ["v.txt.gz", "v.bin.zst", "v.bin", "v.parquet", "v.safetensors"])
def test_the_suffix_chooses_format_and_compression_and_the_card_is_optional(run, tmp_path, name):
    card = wordbreed.export(run.location, tmp_path / name)
    expected = {"txt": "word2vec", "bin": "word2vec-binary"}.get(name.split(".")[1], name[2:])
    assert card["format"] == expected
    (tmp_path / f"{name}.card.json").unlink()
    assert by_word(wordbreed.load(tmp_path / name)) == by_word(wordbreed.load(run.location))


def test_every_float32_survives_text():
    bits = np.random.default_rng(0).integers(0, 2**32, 200_000, np.uint32).view(np.float32)
    powers = (10.0 ** np.arange(-45, 39)).astype(np.float32)
    edges = [powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), 2.0 ** np.arange(-149, 128)]
    rest = [0, -0.0, 7.038531e-26, np.finfo(np.float32).max]
    table = np.concatenate([bits[np.isfinite(bits)], *edges, rest]).astype(np.float32)[:, None]
    file = io.BytesIO()
    write_text(file, None, table, header=False)
    assert (
        np.array([float(line) for line in file.getvalue().split()], np.float32).tobytes() == table.tobytes()
    )
    file.seek(0)
    assert read_text(file, "file", [str(row) for row in range(len(table))])[1].tobytes() == table.tobytes()


def test_short_numbers_stay_short():
    file = io.BytesIO()
    write_text(file, ["a"], np.array([[0.418, -12, 0, 0.00025]], np.float32), header=True)
    assert file.getvalue() == b"1 4\na 0.418 -12 0 0.00025\n"


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("format", "options"),
    [("word2vec", {}), ("word2vec-binary", {"binary": True}), ("glove", {"no_header": True})],
)
def test_gensim_reads_ours_and_we_read_gensims(run, tmp_path, format, options):
    ours = wordbreed.load(run.location)
    wordbreed.export(ours, tmp_path / "ours", format)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "ours", **options)
    assert theirs.index_to_key == ours.words and np.array_equal(theirs.vectors, ours.table)
    theirs.save_word2vec_format(
        tmp_path / "theirs", binary="binary" in format, write_header=format != "glove"
    )
    assert by_word(wordbreed.load(tmp_path / "theirs")) == by_word(ours)


def test_senna_has_byte_order_and_bare_rows(run, tmp_path):
    wordbreed.export(run.location, tmp_path / "senna", "senna")
    words = (tmp_path / "senna/words.lst").read_bytes().splitlines()
    assert words == sorted(word.encode() for word in run.corpus.words)
    rows = np.loadtxt(tmp_path / "senna/embeddings.txt", np.float32)
    assert np.array_equal(rows, [run.row(word.decode()) for word in words])


def test_senna_gets_the_special_rows_that_other_files_lack(tmp_path):
    wordbreed.export(wordbreed.Vectors(["b", "A"], np.eye(2)), tmp_path / "senna", "senna")
    assert (tmp_path / "senna/words.lst").read_text().split() == ["A", "PADDING", "UNKNOWN", "b"]


def test_parquet_has_plain_columns(run, tmp_path):
    wordbreed.export(run.location, tmp_path / "v.parquet")
    assert pq.read_table(tmp_path / "v.parquet").to_pylist()[0] == {
        "word": "the",
        "vector": run.row("the").tolist(),
    }


def test_scaling_covers_composed_vectors(run, tmp_path):
    original = wordbreed.load(run.location)
    card = wordbreed.export(original, tmp_path / "v.safetensors", std=0.1)
    scaled = wordbreed.load(tmp_path / "v.safetensors")
    assert scaled.table.std() == pytest.approx(0.1, rel=1e-5)
    assert np.allclose(scaled["stalked"], original["stalked"] * card["provenance"]["scaled_by"], atol=1e-6)
    with pytest.raises(SettingsError, match="positive"):
        wordbreed.export(original, tmp_path / "v.txt", std=0)


def test_surface_forms_make_gensims_look_ups_hit(run, pieces_run, tmp_path):
    wordbreed.export(run.location, tmp_path / "v.txt", surface_forms=True)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "v.txt")
    assert theirs.index_to_key[:2] == ["the", "The"]
    numbers = dict.fromkeys(("1999", "1066", "0000", "00.0", "0,000"), "0")
    cases = {"Paris": "paris", "paris": "paris", "PARIS": "paris", "Zebra": "zebra", "UNKNOWN": "UNKNOWN"}
    for form, key in (numbers | cases).items():
        assert np.array_equal(theirs[form], run.row(key))
    wordbreed.export(pieces_run.location, tmp_path / "v.txt", surface_forms=True)
    assert np.array_equal(
        KeyedVectors.load_word2vec_format(tmp_path / "v.txt")["Paris"], pieces_run.row("▁paris")
    )
    wordbreed.export(wordbreed.Vectors(["ab"], np.ones((1, 2))), tmp_path / "w.txt", surface_forms=True)
    assert KeyedVectors.load_word2vec_format(tmp_path / "w.txt").index_to_key == ["ab", "Ab", "AB"]


def test_only_an_export_is_replaced_without_force(run, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    for target, format in (
        (notes, None),
        (f"{run.location}/export/vectors.txt", None),
        (f"{run.location}/export", "senna"),
    ):
        with pytest.raises(SettingsError, match="--force"):
            wordbreed.export(run.location, target, format)
    assert notes.read_text() == "mine"
    wordbreed.export(run.location, notes, force=True)
    wordbreed.export(run.location, notes, "glove")
    assert notes.read_text().startswith("the ")


def test_a_file_that_differs_from_its_card_is_refused(run, tmp_path):
    wordbreed.export(run.location, tmp_path / "v.txt", "glove")
    (tmp_path / "v.txt").write_bytes((tmp_path / "v.txt").read_bytes()[:-3])
    with pytest.raises(InputError, match="checksum"):
        wordbreed.load(tmp_path / "v.txt")


def test_a_killed_export_leaves_nothing_under_its_name(tmp_path):
    script = (
        "import sys, numpy, wordbreed\n"
        "table = numpy.random.default_rng(0).random((2000, 5000), 'f4')\n"
        "wordbreed.export(wordbreed.Vectors(list(map(str, range(2000))), table), sys.argv[1])"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "v.txt.gz"]) as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".*.draft")):
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert [path.suffix for path in tmp_path.iterdir()] == [".draft"]


@pytest.mark.parametrize(("writes", "factor"), [(0, 1), (1, 1), (2, 2), (3, 2)])
def test_a_crash_while_replacing_leaves_the_old_export_or_the_new(run, tmp_path, monkeypatch, writes, factor):
    vectors, path, left = wordbreed.load(run.location), tmp_path / "v.txt", iter(range(writes))
    wordbreed.export(vectors, path)

    def move_in(*args, real=DiskStore._move_in, **options):
        if next(left, None) is None:
            raise KeyboardInterrupt
        real(*args, **options)

    monkeypatch.setattr(DiskStore, "_move_in", move_in)
    with suppress(KeyboardInterrupt):
        wordbreed.export(replace(vectors, table=2 * vectors.table), path)
    assert np.array_equal(wordbreed.load(path)["Paris"], factor * vectors["paris"])


@pytest.mark.parametrize("format", ["spacy", "huggingface"])
def test_a_crash_while_replacing_a_tools_folder_never_leaves_a_mixture(run, tmp_path, monkeypatch, format):
    def contents(folder):
        return {name: (folder / name).read_bytes() for name in names if (folder / name).exists()}

    def move_in(*args, real=DiskStore._move_in, **options):
        if next(left, None) is None:
            raise KeyboardInterrupt
        real(*args, **options)

    names, old = PORTABLE[format].files, wordbreed.load(run.location)
    new, left = wordbreed.Vectors(["a", "B"], np.eye(2)), count()
    monkeypatch.setattr(DiskStore, "_move_in", move_in)
    wordbreed.export(new, tmp_path / "new", format)
    for writes in range(len(names) + 2):
        wordbreed.export(old, folder := tmp_path / str(writes), format)
        whole, left = [contents(folder), contents(tmp_path / "new")], iter(range(writes))
        with pytest.raises(KeyboardInterrupt):
            wordbreed.export(new, folder, format)
        assert contents(folder) in whole or names[-1] not in contents(folder)
        left = count()
        wordbreed.export(new, folder, format)
        assert contents(folder) == whole[1]
    (folder / names[-1]).write_text("mine")
    with pytest.raises(SettingsError, match="--force"):
        wordbreed.export(new, folder, format)
    with pytest.raises(InputError, match="only other tools read"):
        wordbreed.load(folder)


@pytest.mark.parametrize("tool", ["gensim", "spaCy", "model2vec", "PyTorch", "Python"])
def test_the_recipes_in_the_docs_work(run, tmp_path, monkeypatch, tool):
    page = (Path(__file__).parents[3] / "docs" / "vectors.md").read_text()
    section = re.search(rf"^#+ {tool}\n(.*?)^##", page, re.DOTALL | re.MULTILINE)[1]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True)
        else:
            exec(code, names)
    paris, expected = np.array(names["paris"].tolist()), run.row("paris")
    cosine = paris @ expected / np.linalg.norm(paris) / np.linalg.norm(expected)
    assert cosine > (0.95 if tool == "spaCy" else 0.99999)
