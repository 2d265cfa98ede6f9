"""`eval` and `score` hold one batch at a time, and the size of a batch changes no score."""

import json
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wordbreed
from wordbreed.infra.errors import InputError
from wordbreed.tagging.files import reading
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.scoring.score_files import score_file, score_role_files

ANSWERS = "Port B-LOC B-LOC\nElm I-LOC I-LOC\nand O O\nAda B-PER O\n\n"


def test_small_batches_give_the_same_scores(toy_model, toy_files, tmp_path, monkeypatch):
    sentences = read_sentences(toy_files / "test", "ner")
    records = [{"tokens": each.words, "ner_tags": each.tags["ner"]} for each in sentences]
    (tmp_path / "jsonl").write_text("\n".join(map(json.dumps, records)))
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "parquet")
    row = "{}\t{}\t_\tX\t_\t_\t0\tdep\t_\tNER={}\n"
    rows = (enumerate(zip(*record.values(), strict=True), 1) for record in records)
    (tmp_path / "conllu").write_text("\n".join("".join(row.format(n, *x) for n, x in each) for each in rows))
    (tmp_path / "answers").write_text(ANSWERS * 30 + "-DOCSTART- O\n\nOslo B-Loc B-LOC\n")
    names, roles = [toy_files / "test", *sorted(tmp_path.glob("[cjp]*"))], toy_files / "roles-test"

    def scores():
        return [
            *(wordbreed.evaluate_tagger(toy_model("ner"), path) for path in names),
            wordbreed.evaluate_tagger(toy_model("srl"), roles),
            score_role_files(roles, roles),
            score_file(tmp_path / "answers"),
        ]

    whole = scores()
    assert whole[:4] == [whole[0]] * 4 and whole[-1]["correct"] == 31
    monkeypatch.setattr(reading, "BATCH_ROWS", 50)
    assert scores() == whole


@pytest.mark.parametrize("command", ["eval", "score"])
def test_memory_does_not_grow_with_the_file(command, toy_model, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 200)
    tagger, path, peaks = wordbreed.load_tagger(toy_model("ner")), tmp_path / "answers", []
    for copies in (150, 1500):
        path.write_text(ANSWERS * copies)
        tracemalloc.start()
        result = score_file(path) if command == "score" else wordbreed.evaluate_tagger(tagger, path, column=2)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert result["sentences"] == copies
    assert peaks[1] < 2 * peaks[0]


@pytest.mark.parametrize(
    ("rows", "problem"),
    [("Oslo B-LOC\n", "this row has 2 columns"), ("Oslo LOC B-LOC\n", "'LOC' in column 2")],
)
def test_a_fault_in_a_later_batch_is_reported_with_its_line(rows, problem, toy_model, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 20)
    (path := tmp_path / "answers").write_text(ANSWERS * 20 + rows)
    with pytest.raises(InputError, match=f"line 101: {problem}"):
        score_file(path)
    with pytest.raises(InputError, match=f"line 101: {problem}"):
        wordbreed.evaluate_tagger(toy_model("ner"), path, column=2)
