import hashlib
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

import wordbreed
from wordbreed.data.text.pieces import Pieces
from wordbreed.infra.errors import InputError
from wordbreed.infra.storage.disk import DiskStore
from wordbreed.pipeline.exporting import is_exported, write_run_export
from wordbreed.vectors.formats import loading
from wordbreed.vectors.layout import PORTABLE, listed_files, portable_names


def contents(run):
    return {name: run.store.read(name) for name in run.store.names("export")}


def test_gensim_reads_the_text_with_specials_last(run):
    theirs = KeyedVectors.load_word2vec_format(f"{run.location}/export/vectors.txt")
    assert theirs.index_to_key == [*run.corpus.words[2:], "UNKNOWN", "PADDING"]
    assert all(np.array_equal(theirs[word], run.row(word)) for word in run.corpus.words)


def test_the_card_has_provenance_normaliser_and_checksums(run):
    card = run.store.record("export/card.json")
    assert card["provenance"]["settings"] == {"seed": 0}
    assert card["normaliser"] == run.corpus.normaliser.to_record()
    assert {f"export/{file['name']}" for file in listed_files(card)} == set(contents(run)) - {
        "export/card.json"
    }
    for file in listed_files(card):
        assert hashlib.sha256(run.store.read(f"export/{file['name']}")).hexdigest() == file["sha256"]


@pytest.mark.parametrize("name", ["vectors.txt", "spacy/vocab/vectors"])
def test_an_export_is_done_until_it_loses_a_file_and_the_file_comes_back(run, name):
    before = contents(run)
    assert (is_exported(run.store, "seed-0"), is_exported(run.store, "seed-1")) == (True, False)
    Path(run.location, "export", name).unlink()
    assert "paris" in wordbreed.load(run.location)
    assert not is_exported(run.store, "seed-0")
    run.export()
    assert contents(run) == before


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("changes", [*range(5), 7, 9, 11, 14, 16, 17, 18])
def test_a_kill_while_replacing_never_mixes_two_exports(run, make_run, tmp_path, changes):
    then, wholes = changes % 2, [contents(run)]  # back to the old, or on to the new
    if not (child := os.fork()):
        left = iter(range(changes))

        def dying(change):
            def wrapped(*args, **kwargs):
                if next(left, None) is None:
                    os.kill(os.getpid(), signal.SIGKILL)
                change(*args, **kwargs)

            return wrapped

        DiskStore._move_in, DiskStore._remove = dying(DiskStore._move_in), dying(DiskStore._remove)
        try:
            run.export(seed=1)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL

    vectors = wordbreed.load(run.location)
    assert np.array_equal(vectors["paris"], run.row("paris", vectors.provenance["settings"]["seed"]))
    for file in listed_files(run.store.record("export/card.json")):
        assert hashlib.sha256(run.store.read(f"export/{file['name']}")).hexdigest() == file["sha256"]
    clean = make_run(tmp_path / "clean")
    clean.export(1)
    wholes.append(contents(clean))
    for tool in PORTABLE:
        names, left = [f"export/{name}" for name in portable_names(tool)], contents(run)
        assert names[-1] not in left or any(all(left[n] == whole[n] for n in names) for whole in wholes)
    if not is_exported(run.store, f"seed-{then}"):
        run.export(then)
    assert contents(run) == wholes[then]


def test_a_reader_overtaken_by_a_new_export_gets_the_new_one(run, monkeypatch):
    read_card = loading.read_card

    def overtaken(store, name):
        card = read_card(store, name)
        if card:
            run.export(seed=1)
        return card

    monkeypatch.setattr(loading, "read_card", overtaken)
    assert np.array_equal(wordbreed.load(run.location)["paris"], run.row("paris", 1))


def test_a_diverged_table_leaves_the_earlier_export(run):
    before, table = contents(run), run.table()
    table[5, 0] = np.nan
    with pytest.raises(InputError, match=r"'paris'.*NaN"):
        write_run_export(run.store, run.corpus, table, {"fingerprint": "other"})
    assert contents(run) == before


def test_a_dictionary_of_one_word_exports(make_run, tmp_path):
    run = make_run(tmp_path, ["PADDING", "UNKNOWN", "a"], {"A": "a"})
    run.export()
    vectors = wordbreed.load(tmp_path)
    assert vectors.neighbours("a") == []
    assert [word for word, _ in vectors.neighbours("aa")] == ["a"]


def test_every_way_to_name_an_export_loads_it(run, tmp_path):
    publish = tmp_path / "publish"
    shutil.copytree(f"{run.location}/export", publish / "v1")
    (publish / "latest.json").write_text(json.dumps({"version": 1, "folder": "v1"}))
    files = [f"v1/{file.name}" for file in (publish / "v1").glob("[cv]*")]
    for name in ["", "latest", "latest.json", "v1", *files]:
        vectors = wordbreed.load(publish / name)
        assert vectors.provenance["fingerprint"] == "seed-0"
        assert np.array_equal(vectors["1,999"], run.row("0"))


def test_a_changed_text_file_is_refused_beside_its_card_and_read_elsewhere(run, tmp_path):
    text = Path(run.location, "export/vectors.txt")
    text.write_text("1 2\nparis 1 2\n")
    with pytest.raises(InputError, match="move it away from the card"):
        wordbreed.load(text)
    assert wordbreed.load(shutil.copy(text, tmp_path)).table.tolist() == [[1, 2]]


def test_an_edited_file_for_another_tool_is_kept(run):
    before = contents(run)
    Path(run.location, "export/spacy/meta.json").write_text("mine")
    run.export()
    assert [content for name, content in contents(run).items() if before.get(name) != content] == [b"mine"]


def test_a_damaged_or_later_export_is_refused(run):
    card = run.store.record("export/card.json")
    native = Path(run.location, "export", card["files"]["vectors"]["name"])
    native.write_bytes(native.read_bytes().replace(b"zebra", b"zebru"))
    with pytest.raises(InputError, match="checksum"):
        wordbreed.load(run.location)
    run.store.replace("export/card.json", {**card, "version": 2})
    with pytest.raises(InputError, match="later release"):
        wordbreed.load(run.location)


def test_on_s3(make_run, s3_bucket):
    run = make_run(f"{s3_bucket}/run")
    run.export()
    run.export(seed=1)
    assert len(run.store.names("export")) == 1 + len(listed_files(run.store.record("export/card.json")))
    run.store.replace("latest.json", {"version": 1, "folder": "export"})
    wordbreed.export(run.location, f"{s3_bucket}/copy.bin")
    for name in ("run", "run/export/", "run/export/vectors.txt", "run/latest", "copy.bin"):
        assert np.array_equal(wordbreed.load(f"{s3_bucket}/{name}")["Paris"], run.row("paris", 1))
    with pytest.raises(InputError, match="no vectors"):
        wordbreed.load(s3_bucket)


@pytest.mark.parametrize("format", [None, "word2vec", "senna", "safetensors"])
def test_a_table_of_pieces_is_looked_up_through_them(pieces_run, tmp_path, format):
    source = pieces_run.location
    if format:
        wordbreed.export(source, source := tmp_path / "copy", format)
    vectors = wordbreed.load(source)
    rows = Pieces(pieces_run.corpus.pieces_model).rows("talking")
    assert len(rows) > 1
    assert "Paris" in vectors and "▁paris" in vectors and "talking" not in vectors
    assert np.array_equal(vectors["Paris"], pieces_run.row("▁paris"))
    assert np.allclose(vectors["Talking"], pieces_run.table()[rows].mean(axis=0))
    assert np.array_equal(vectors.extended(["Talking"])["talking"], vectors["talking"])
    assert "talking" in vectors.extended(["Talking"])
