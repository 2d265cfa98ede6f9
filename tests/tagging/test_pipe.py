import io
import itertools
import json
import random
import subprocess
import sys

import pytest

import wordbreed
from wordbreed.infra.errors import InputError, SettingsError
from wordbreed.tagging.files import lines
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.pipe import tag_stream
from wordbreed.tagging.sentence import Sentence, Span

TASKS = ("pos", "chunk", "ner", "srl")
TEXT = "Carla Diaz sold the boat in Lima. Bob liked Ann.\n"


@pytest.fixture(scope="module")
def taggers(toy_model):
    return [wordbreed.load_tagger(toy_model(task)) for task in TASKS]


def tagged(taggers, text, **options):
    target = io.BytesIO()
    tag_stream(taggers, io.BytesIO(text if isinstance(text, bytes) else text.encode()), target, **options)
    return target.getvalue().decode()


def records(taggers, text, **options):
    return [json.loads(line) for line in tagged(taggers, text, output="jsonl", **options).split("\n")[:-1]]


def test_the_command_answers_each_line_at_once_and_loads_nothing_heavy(toy_model, tmp_path):
    models = [str(toy_model(task)) for task in reversed(TASKS)]
    command = [sys.executable, "-X", "importtime", "-m", "wordbreed", "tag", *models, "--scheme", "brackets"]
    with (
        (tmp_path / "imports").open("w") as imports,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=imports, text=True
        ) as process,
    ):
        print("Carla Diaz liked Bob.", file=process.stdin, flush=True)
        rows = [process.stdout.readline().split() for _ in range(6)]
    assert process.returncode == 0
    assert rows == [
        ["Carla", "NNP", "(NP*", "(PER*", "-", "(A0*"],
        ["Diaz", "NNP", "*)", "*)", "-", "*)"],
        ["liked", "VBD", "(VP*)", "*", "liked", "(V*)"],
        ["Bob", "NNP", "(NP*)", "(PER*)", "-", "(A1*)"],
        [".", ".", "*", "*", "-", "*"],
        [],
    ]
    modules = {line.rpartition("|")[2].strip() for line in (tmp_path / "imports").read_text().splitlines()}
    assert "onnxruntime" in modules
    assert not modules & {"torch", "numba", "pyarrow", "ray", "mlflow"}


@pytest.mark.parametrize("scheme", ["iobes", "iob", "brackets"])
@pytest.mark.parametrize("output", ["columns", "conllu"])
def test_what_is_written_reads_back(taggers, tmp_path, output, scheme):
    expected = list(wordbreed.tag(taggers, TEXT))
    (tmp_path / "out").write_text(tagged(taggers, TEXT, output=output, scheme=scheme))
    for task in TASKS[:3]:
        assert [s.tags[task] for s in read_sentences(tmp_path / "out", task)] == [
            s.tags[task] for s in expected
        ]
    if output == "columns":
        assert [s.frames for s in read_sentences(tmp_path / "out", "srl")] == [s.frames for s in expected]


def test_conllu(taggers):
    assert tagged(taggers, "\n Bob liked Ann.", output="conllu", scheme="iob").splitlines()[:5] == [
        "# sent_id = 1",
        "# text = Bob liked Ann.",
        "1\tBob\t_\t_\tNNP\t_\t_\t_\t_\tChunk=B-NP|NER=B-PER|Role2=B-A0",
        "2\tliked\t_\t_\tVBD\t_\t_\t_\t_\tChunk=B-VP|Role2=B-V",
        "3\tAnn\t_\t_\tNNP\t_\t_\t_\t_\tChunk=B-NP|NER=B-PER|Role2=B-A1|SpaceAfter=No",
    ]


@pytest.mark.parametrize("form", ["text", "tokens"])
def test_offsets_and_lines_hold_however_the_input_arrives(taggers, monkeypatch, form):
    chance = random.Random(0)
    pieces = ["Zoë", "بيروت", "😀", "don't", ".", " ", " ", "\u00a0", "\t", "\n", "\r\n", "\r", "\x00"]
    text = "".join(chance.choices(pieces, k=300))
    whole = records(taggers[2:3], "\ufeff" + text, form=form)
    monkeypatch.setattr(lines, "BATCH_BYTES", 7)
    assert records(taggers[2:3], text, form=form) == whole
    assert {each["line"] for each in whole} == set(range(1, len(text.encode().splitlines()) + 1))
    assert all(each["words"] == [text[start:stop] for start, stop in each["offsets"]] for each in whole)
    from_python = wordbreed.tag(taggers[2], text, tokenised=form == "tokens")
    assert [list(map(list, each.offsets)) for each in from_python] == [each["offsets"] for each in whole]


def test_tokens_get_the_same_rows_with_and_without_offsets(taggers):
    text = "Bob  liked\tAnn\u00a0. \r\n\nthe\x00dog saw Lima"
    bare, full = (tagged(taggers[:3], text, form="tokens"), records(taggers[:3], text, form="tokens"))
    rows = [zip(each["words"], *each["tags"].values(), strict=True) for each in full]
    assert bare == "".join("".join("\t".join(row) + "\n" for row in each) + "\n" for each in rows)


def test_a_very_long_line_and_an_empty_one_keep_their_rows(taggers):
    rows = tagged(taggers[:3], "Bob liked Ann . " * 3000 + "\n\nOmar", form="tokens").split("\n")
    assert [bool(row) for row in rows] == [True] * 12_000 + [False, False, True, False, False]


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("tokens", "Bob saw the saw .\t4\nBob liked Ann .\n"),
        ("columns", "Bob -\nsaw -\nthe -\nsaw x\n. -\n\nBob -\nliked -\nAnn -\n. -"),
        ("columns", "Bob N - *\nsaw V - *\nthe D - *\nsaw N saw.01 (V*)\n. . - *\n\nBob N -\nliked V -\n"),
    ],
)
def test_given_predicates(taggers, form, text):
    found = records(taggers, text, form=form, predicates=True)
    assert [[frame["predicate"] for frame in each["frames"]] for each in found] == [[3], []]


def test_columns_are_cut_only_between_sentences(taggers, toy_files, monkeypatch):
    monkeypatch.setattr(lines, "BATCH_BYTES", 50)
    found = records(taggers[0], (toy_files / "test").read_text(), form="columns")
    assert [each["words"] for each in found] == [
        each.words for each in read_sentences(toy_files / "test", "pos")
    ]


def test_python_streams_any_mixture(taggers, toy_model):
    items = itertools.cycle([TEXT, ["Bob", "liked", "Ann", "."], Sentence(["Omar"])])
    found = list(itertools.islice(wordbreed.tag(toy_model("ner"), items, block_words=50), 4))
    assert [each.source for each in found] == [0, 0, 1, 2]
    assert found[0].spans("ner") == [Span(0, 2, "PER"), Span(6, 7, "LOC")]
    assert (found[1].text, found[1].offsets[0]) == ("Bob liked Ann.", (34, 37))
    [given] = wordbreed.tag(taggers, [["Bob", "saw", "the", "saw"]], predicates=[[3, 1]])
    assert [frame.position for frame in given.frames] == [1, 3]


def test_what_cannot_be_tagged(taggers, monkeypatch):
    with pytest.raises(InputError, match="line 2: this is not UTF-8"):
        tagged(taggers, b"Bob\ncaf\xe9\n")
    with pytest.raises(InputError, match="line 1: '3' is not a word's number"):
        tagged(taggers, "Bob ran\t3", form="tokens", predicates=True)
    with pytest.raises(SettingsError, match="--predicates goes with"):
        tagged(taggers, TEXT, predicates=True)
    with pytest.raises(SettingsError, match="Two models tag pos"):
        tagged(taggers + taggers[:1], TEXT)
    monkeypatch.setattr(lines, "LONGEST_LINE_BYTES", 10)
    with pytest.raises(InputError, match="line 2: this line is over"):
        tagged(taggers, "Bob\n" + "Ann " * 9)


class Spy:
    """Notes which columns reach it."""

    tasks, normaliser = ("ner",), None

    def __init__(self, needs):
        self.needs, self.seen = needs, set()

    def annotate(self, sentences):
        for each in sentences:
            self.seen |= each.tags.keys()
            each.tags["ner"] = ["O"] * len(each.words)


def test_a_later_model_replaces_the_tags_of_a_task_that_it_shares(taggers):
    both = Spy([])
    both.tasks = ("ner", "chunk")
    [sentence] = wordbreed.tag([both, taggers[2]], [["Bob", "liked", "Ann", "."]])
    assert sentence.tags["ner"] == ["S-PER", "O", "S-PER", "O"]


@pytest.mark.parametrize("needs", [[], ["chunk"]])
def test_a_tagger_sees_only_the_columns_that_it_needs(toy_files, needs):
    evaluated, streamed = Spy(needs), Spy(needs)
    assert wordbreed.evaluate_tagger(evaluated, toy_files / "test")["supplied"] == needs
    tagged(streamed, (toy_files / "test").read_text(), form="columns")
    assert evaluated.seen == streamed.seen == set(needs)
