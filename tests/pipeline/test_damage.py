"""Damage is an error or is mended, and is never a different result. `WORDBREED_FLIPS=500` flips more bits."""

import bz2
import gzip
import io
import lzma
import os
import random
import resource
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

import wordbreed
from wordbreed.data.documents import extraction
from wordbreed.data.documents.stage import document_texts
from wordbreed.infra.errors import InputError, WordbreedError
from wordbreed.infra.storage.opening import open_store
from wordbreed.pipeline.run_folder.manifest import Manifest
from wordbreed.pipeline.run_folder.status import skipped_files

FLIPS = int(os.environ.get("WORDBREED_FLIPS", "20"))
STORED = Path(__file__).parents[1] / "stored"
QUIET = {"workers": 1, "tracking.enabled": False}


@pytest.fixture(scope="module")
def made(toy_text, toy_settings, tmp_path_factory):
    root = tmp_path_factory.mktemp("made")
    wordbreed.prepare(toy_text, root / "prepared", toy_settings | {"breeding.rounds": 1})
    wordbreed.train(shutil.copytree(root / "prepared", root / "run"), publish=root / "published")
    wordbreed.export(root / "run", root / "export" / "vectors.bin")
    wordbreed.train_tagger(
        {"ner": STORED / "labelled.txt"}, root / "model", {"epochs": 1}, vectors=root / "run"
    )
    return root


def vectors_at(location):
    vectors = wordbreed.load(location)
    return vectors.words, vectors.table.tobytes(), vectors.vectors(["Otters", "1999", "France"]).tobytes()


def trained(folder):
    return Path(wordbreed.train(folder)["vectors"]).read_bytes(), vectors_at(folder)


def published(folder):
    [text] = folder.glob("versions/*/vectors.txt")
    return vectors_at(folder), vectors_at(text)


USES = {
    "prepared": trained,
    "run": trained,
    "export": lambda folder: vectors_at(folder / "vectors.bin"),
    "published": published,
    "model": lambda folder: [
        each.tags for each in wordbreed.tag(folder, "Ada Finch meets the ferry in Marlow.")
    ],
}


def flip(path, chance):
    data = bytearray(path.read_bytes())
    # Headers and trailers are small, and are where damage hides.
    reach = chance.choice([16, 128, len(data), len(data)])
    place = chance.choice([1, -1]) * chance.randrange(min(reach, len(data)))
    data[place] ^= 1 << chance.randrange(8)
    path.write_bytes(data)
    return f"{path}, byte {place}"


@pytest.mark.parametrize("kind", USES)
def test_a_flipped_bit_never_changes_a_result(made, tmp_path, kind):
    chance, noticed = random.Random(0), 0
    expected = USES[kind](shutil.copytree(made / kind, tmp_path / "whole"))
    for number in range(FLIPS):
        folder = shutil.copytree(made / kind, tmp_path / str(number))
        files = sorted(path for path in folder.rglob("*") if path.is_file() and path.stat().st_size)
        where = flip(chance.choice(files), chance)
        try:
            assert USES[kind](folder) == expected, where
        except WordbreedError:
            noticed += 1
        shutil.rmtree(folder)
    assert noticed


def zstd_with_checksum(data):
    if not shutil.which("zstd"):
        pytest.skip("needs zstd, since Arrow writes no checksum")
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, part in enumerate(parts):
            archive.writestr(f"{number}.txt", part)
    return file.getvalue()


def tarred(parts):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for number, part in enumerate(parts):
            (header := tarfile.TarInfo(f"{number}.txt")).size = len(part)
            archive.addfile(header, io.BytesIO(part))
    return file.getvalue()


def in_streams(compress):
    return lambda parts: b"".join(map(compress, parts))


PACKERS = {
    "txt.gz": in_streams(gzip.compress),
    "txt.bz2": in_streams(bz2.compress),
    "txt.xz": in_streams(lzma.compress),
    "txt.zst": in_streams(zstd_with_checksum),
    "zip": zipped,
    "tar.gz": tarred,
}


def documents_of(inputs, out):
    wordbreed.prepare(inputs, out, QUIET, until="documents")
    store = open_store(out)
    return list(document_texts(store, Manifest.read(store).stage(store, "documents")))


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_flipped_bit_in_a_compressed_input_is_named_or_harmless(toy_writer, tmp_path, suffix):
    chance, folder, noticed = random.Random(0), tmp_path / "in", 0
    folder.mkdir()
    packed = PACKERS[suffix]([toy_writer(tmp_path / "part", 4, seed).read_bytes() for seed in range(3)])
    toy_writer(folder / "other.txt", 4, 9)  # so that passing over the damaged file would be no error
    (file := folder / f"text.{suffix}").write_bytes(packed)
    expected = documents_of(folder, tmp_path / "whole")
    assert len(expected) == 16
    for number in range(FLIPS):
        file.write_bytes(packed)
        where = flip(file, chance)
        try:
            assert documents_of(folder, tmp_path / str(number)) == expected, where
        except InputError as error:
            assert file.name in str(error)
            noticed += 1
    assert noticed > FLIPS / 3


@pytest.mark.parametrize("change", [b"", None], ids=["cut", "rewritten at the same size"])
def test_an_input_that_changes_while_it_is_read_is_an_error(toy_writer, tmp_path, monkeypatch, change):
    text = toy_writer(tmp_path / "in.txt", 2000)
    whole, save = text.read_bytes(), extraction._save

    def saving(*given):
        text.write_bytes(whole.upper() if change is None else change)
        return save(*given)

    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"in\.txt changed while"):
        patch.setattr(extraction, "PART_BYTES", 1000)
        patch.setattr(extraction, "_save", saving)
        documents_of(text, tmp_path / "run")
    text.write_bytes(whole)
    assert documents_of(text, tmp_path / "run") == whole.decode().splitlines()


def test_every_file_that_is_passed_over_is_named_and_text_beside_news_is_read(toy_writer, tmp_path):
    (folder := tmp_path / "in").mkdir()
    toy_writer(folder / "mine.txt", 5)
    (folder / "1newsML.xml").write_text("<newsitem><text><p>Prices rose.</p></text></newsitem>")
    for name in ("README", ".hidden", "topic_codes.txt"):
        (folder / name).write_text("About this.")
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("table.csv", "a,b")
    assert len(documents_of(folder, tmp_path / "run")) == 6
    names = {each["name"].removeprefix(f"{folder}/") for each in skipped_files(tmp_path / "run")}
    assert names == {"README", ".hidden", "topic_codes.txt", "more.zip/table.csv"}


def test_a_damaged_export_is_written_again_and_published_whole(made, tmp_path):
    run, expected = shutil.copytree(made / "run", tmp_path / "run"), published(made / "published")
    for path in filter(Path.is_file, (run / "export").rglob("*")):
        os.truncate(path, 300)
    wordbreed.train(run, publish=tmp_path / "published")
    assert published(tmp_path / "published") == expected
    os.truncate(next(tmp_path.glob("published/versions/*/vectors-*")), 300)
    wordbreed.train(run, publish=tmp_path / "published")
    assert published(tmp_path / "published") == expected


def test_no_rare_spelling_or_long_number_is_published(toy_writer, toy_settings, tmp_path):
    lines = toy_writer(tmp_path / "a.txt").read_text().splitlines()
    lines = [f"{line} Call 5550142 before 1999 ." for line in lines]
    lines[:2] = [line + " ZebuLon of 221B pays with 4000123412341234 ." * 30 for line in lines[:2]]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    wordbreed.run(tmp_path / "a.txt", tmp_path / "run", toy_settings, publish=tmp_path / "published")
    folders = [tmp_path / "run" / "export", *tmp_path.glob("published/versions/*")]
    stored = b"".join(path.read_bytes() for each in folders for path in each.rglob("*") if path.is_file())
    assert all(each in stored for each in (b"zebulon", b"\nCall\n", b"\n1999\n"))
    assert not [each for each in (b"ZebuLon", b"221B", b"4000123412341234", b"5550142") if each in stored]


def command(*arguments, memory=None, **options):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    line = [sys.executable, "-m", "wordbreed", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, preexec_fn=limit if memory else None, **options)


def test_what_used_to_be_a_traceback_is_a_short_error(made, toy_text, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "latest.json").write_text('{"version": "2.0.1"}')
    with pa.output_stream(tmp_path / "line.txt.zst") as file:
        file.write(b"a" * 2**25)
    job = ["run", toy_text, "--set", "workers=1", "--set", "tracking.enabled=false", "--out"]
    huge = ["--set=model.window=99", "--set=model.dimensions=4096", "--set=model.hidden=16384"]
    for cause, code, result in (
        (b"Out of memory", 1, command(*job, tmp_path / "big", *huge, memory=8 << 30)),
        (b"valid UTF-8", 2, command(*job, tmp_path / os.fsdecode(b"r\xe9"))),
        (b"not Wordbreed's", 4, command(*job, tmp_path / "a", "--publish", tmp_path / "theirs")),
        (b"dictionary.sizes", 2, command(*job, tmp_path / "a", "--set", f"dictionary.sizes={10**20}")),
        (b"--time-limit", 2, command(*job, tmp_path / "a", "--time-limit", "99999999999999d")),
        (b"characters long", 3, command("evaluate", made / "run", "--similarity", tmp_path / "line.txt.zst")),
    ):
        assert result.returncode == code and b"Traceback" not in result.stderr, result.stderr
        assert cause in result.stderr.splitlines()[-1]


def test_a_latin_1_terminal_gets_escapes(tmp_path):
    (tmp_path / "v.txt").write_text("boat 1 2\nкошка 2 1\n", "utf-8")
    result = command(
        "neighbours", tmp_path / "v.txt", "boat", env=os.environ | {"PYTHONIOENCODING": "latin-1"}
    )
    assert result.returncode == 0 and rb"\u043a" in result.stdout


def test_a_job_outlives_the_reader_of_its_output(made, tmp_path):
    run = shutil.copytree(made / "prepared", tmp_path / "run")
    reader, writer = os.pipe()
    os.close(reader)
    assert (
        subprocess.run(
            [sys.executable, "-m", "wordbreed", "train", run], stdout=writer, stderr=writer
        ).returncode
        == 0
    )
    os.close(writer)
    assert wordbreed.status(run)["state"] == "finished"
