import json
import random

import pytest
from typer.testing import CliRunner

from wordbreed.infra.errors import InputError
from wordbreed.pipeline.cli import app
from wordbreed.tagging.scoring.metrics import score, score_tags
from wordbreed.tagging.scoring.score_files import score_file
from wordbreed.tagging.sentence import Frame, Sentence, Span


def scored(*arguments, given=None):
    return (
        CliRunner()
        .invoke(app, ["tagger", "score", *map(str, arguments)], given, catch_exceptions=False)
        .stdout
    )


def test_the_official_reports(real_data):
    chunks, roles = real_data / "scorers/conlleval", real_data / "scorers/srl-eval"
    assert scored(chunks / "output.txt") == (chunks / "result.txt").read_text()
    assert scored(roles / "gold.props", roles / "system.props") == (roles / "result.txt").read_text()


def test_a_report_from_standard_input():
    rows = "-DOCSTART- O O\n\nPort B-LOC I-LOC\nElm I-LOC I-LOC\nand O O\nAda B-PER B-NEW\n"
    assert scored(given=rows).splitlines() == [
        "processed 5 tokens with 2 phrases; found: 2 phrases; correct: 1.",
        "accuracy:  60.00%; precision:  50.00%; recall:  50.00%; FB1:  50.00",
        "              LOC: precision: 100.00%; recall: 100.00%; FB1: 100.00  1",
        "              NEW: precision:   0.00%; recall:   0.00%; FB1:   0.00  1",
        "              PER: precision:   0.00%; recall:   0.00%; FB1:   0.00  0",
    ]
    assert json.loads(scored("--json", given="a DT DT\nb NN VB\n"))["score"] == 50


def test_spans_are_counted_as_by_trying_every_stretch():
    def spans(tags):
        def continues(at):
            return 0 < at < len(tags) and tags[at][0] == "I" and tags[at][2:] == tags[at - 1][2:]

        return {
            (start, stop, tags[start][2:])
            for start in range(len(tags))
            for stop in range(start + 1, len(tags) + 1)
            if tags[start] != "O" and not continues(start) and not continues(stop)
            if all(map(continues, range(start + 1, stop)))
        }

    chance = random.Random(0)
    for _ in range(300):
        gold, found = (chance.choices(["O", "B-X", "I-X", "I-X", "I-Y"], k=6) for _ in range(2))
        result = score_tags([(gold, found)], spans=True)
        expected = len(spans(gold)), len(spans(found)), len(spans(gold) & spans(found))
        assert (result["gold"], result["found"], result["correct"]) == expected


@pytest.mark.parametrize(
    ("frames", "correct", "found"),
    [
        ({2: [(0, 2, "A1"), (3, 5, "C-A1"), (5, 6, "R-A0")]}, 2, 2),  # V is not scored
        ({2: [(0, 2, "A1"), (2, 3, "V")]}, 0, 1),  # half of an argument is wrong
        ({2: [(0, 2, "A1"), (3, 5, "A1")]}, 0, 2),
        ({2: [(5, 6, "C-R-A0")]}, 1, 1),  # a continuation of nothing is an argument
        ({3: [(5, 6, "R-A0")]}, 0, 0),  # another predicate
    ],
)
def test_roles(frames, correct, found):
    def sentences(frames):
        return [
            Sentence(["w"] * 6, frames=[Frame(at, [Span(*s) for s in its]) for at, its in frames.items()])
        ]

    gold = sentences({2: [(0, 2, "A1"), (2, 3, "V"), (3, 5, "C-A1"), (5, 6, "R-A0")]})
    result = score("srl", gold, sentences(frames))
    assert (result["gold"], result["correct"], result["found"]) == (2, correct, found)
    assert result["perfect"] == 100 * (correct == 2)


def test_files_that_cannot_be_scored(tmp_path):
    (tmp_path / "gold").write_text("- (A0*)\nrun (V*)\n")
    (tmp_path / "found").write_text("run (V*)\n")
    with pytest.raises(InputError, match="found, line 1: this sentence has 1 words"):
        scored(tmp_path / "gold", tmp_path / "found")
    with pytest.raises(InputError, match="Give two files"):
        scored(tmp_path / "gold")
    with pytest.raises(InputError, match="different kinds of tag"):
        scored(given="a DT B-NP\nb NN I-NP\n")


@pytest.mark.parametrize(
    "text",
    [
        "Acme ORG ORG\nhired O O\nAnn PER O\n. O O\n",
        "Acme B-Org B-ORG\nLtd I-ORG I-ORG\nAnn B-PER O\n",
        "Acme (ORG*) (ORG*)\nhired * *\nAnn (PER*) *\n",
        '{"tokens": ["Acme", "Ann"], "gold": ["B-ORG", "B-PER"], "found": ["B-ORG", "O"]}',
    ],
)
def test_score_reads_the_spans_that_training_reads(tmp_path, text):
    (tmp_path / "answers").write_text(text)
    assert score_file(tmp_path / "answers")["score"] == pytest.approx(200 / 3)
