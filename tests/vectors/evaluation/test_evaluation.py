from pathlib import Path

import gensim
import numpy as np
import pytest
from gensim.models import KeyedVectors

import wordbreed
from wordbreed.infra.errors import InputError
from wordbreed.vectors.evaluation.word_sets import read_pairs, read_questions

SETS = Path(gensim.__file__).parent / "test" / "test_data"


@pytest.fixture
def write(tmp_path):
    def write(text, name="set.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def test_scores_equal_gensims_on_a_cased_file(write, tmp_path):
    lines = (SETS / "questions-words.txt").read_text().splitlines()
    questions = write("\n".join(line for n, line in enumerate(lines) if n % 15 == 0 or line[0] == ":"))
    draws = np.random.default_rng(0)
    rows = {}
    for question in read_questions(questions):  # each section gets its own noisy offset
        offset = rows.setdefault(question.section.replace(" ", "_"), draws.standard_normal(12))
        for first, second in (question[:2], question[2:4]):
            start = rows.setdefault(first, draws.standard_normal(12))
            rows.setdefault(second, start + offset + 0.4 * draws.standard_normal(12))
    for pair in read_pairs(SETS / "wordsim353.tsv"):
        rows.update({word: rows.get(word, draws.standard_normal(12)) for word in pair[:2]})
    for word in list(rows)[::3]:
        rows.setdefault(word.swapcase(), rows[word] + 0.2 * draws.standard_normal(12))
    words = draws.permutation(list(rows)).tolist()[40:]
    wordbreed.export(wordbreed.Vectors(words, np.array([rows[word] for word in words])), tmp_path / "v.txt")

    [ours] = wordbreed.evaluate(
        tmp_path / "v.txt", similarity=[SETS / "wordsim353.tsv"], analogies=[questions]
    )
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "v.txt")
    pearson, spearman, unknown = theirs.evaluate_word_pairs(SETS / "wordsim353.tsv")
    similarity = ours["similarity"]["wordsim353"]
    assert similarity["pearson"] == pytest.approx(pearson[0], abs=1e-6)
    assert similarity["spearman"] == pytest.approx(spearman[0], abs=1e-6)
    assert 0 < unknown == pytest.approx(100 - 100 * similarity["known"] / similarity["pairs"])
    accuracy, sections = theirs.evaluate_word_analogies(questions)
    assert 0.2 < accuracy == ours["analogies"]["set"]["accuracy"] < 0.95
    counts = {name: score["correct"] for name, score in ours["analogies"]["set"]["sections"].items()}
    assert counts == {section["section"]: len(section["correct"]) for section in sections[:-1]}


def test_coverage_counts_tokens_and_types(run, write):
    [result] = wordbreed.evaluate(run.location, text=[write("The zebra, the otter\n\nwalked 1999 otter")])
    assert result["coverage"]["set"] == {
        "tokens": 8,
        "token_coverage": 6 / 8,
        "type_coverage": pytest.approx(6 / 7),
        "commonest_missing": {"otter": 2},
    }


def test_a_set_with_no_known_word_has_no_score(run, write):
    pairs, questions = write("xa xb 1\nxc xd 2\n", "p"), write("xa xb xc xd\n", "q")
    [result] = wordbreed.evaluate(run.location, similarity=[pairs], analogies=[questions])
    assert result["similarity"]["p"]["spearman"] is None and result["analogies"]["q"]["accuracy"] is None


@pytest.mark.parametrize(
    "text",
    [
        "old\tnew\t1.5\ncat\tdog\t7\n",
        "\ufeff# a comment\r\nold new 1.5\r\n\r\ncat  dog 7",
        'Word 1,Word 2,Human (mean)\n"old","new",1.5\ncat, dog, 7\n,,\n',
        "My pairs;;\nold;new;1,5\ncat;dog;7\n",
        "word1\tword2\tPOS\tSimLex999\tconc\nold\tnew\tA\t1.5\t2.7\ncat\tdog\tN\t7\t4.9\n",
        ",word1,word2,similarity\n0,old,new,1.5\n1,cat,dog,7\n",
        "score,id,word2,word1\n1.5,1,new,old\n7,2,dog,cat\n",
        "Ratings collected in 2024\nold\tnew\t1.5\ncat\tdog\t7\n",
    ],
)
def test_pairs_as_people_save_them(write, text):
    assert read_pairs(write(text)) == [("old", "new", 1.5), ("cat", "dog", 7)]


@pytest.mark.parametrize(
    "text",
    [
        ": kin\nman king woman queen\nhe his she her\n",
        "Questions\r\n: kin\r\n\r\nman\tking\twoman\tqueen\r\nhe\this\tshe\ther",
        ",type,word1,word2,word3,target\n0,kin,man,king,woman,queen\n1,kin,he,his,she,her\n",
    ],
)
def test_questions_as_people_save_them(write, text):
    assert read_questions(write(text)) == [
        ("man", "king", "woman", "queen", "kin"),
        ("he", "his", "she", "her", "kin"),
    ]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_pairs, "a b 1\nc d high\n", "line 2"),
        (read_pairs, "a b 1\n\nc d nan\n", "line 3"),
        (read_pairs, "", "no word pairs"),
        (read_pairs, "word1,word2,score\na,b,n/a\nc,d,1\n", "line 2"),
        (read_questions, ": s\na1 b1 c1 d1\na b c\n", "line 3: expected four"),
        (read_questions, "# nothing\n", "no questions"),
    ],
)
def test_bad_sets_name_the_line(write, read, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text))


def test_the_published_sets_are_read_whole(real_data):
    assert len(read_pairs(real_data / "wordsim/EN-RW-STANFORD.txt")) == 2034
    assert len(read_pairs(real_data / "wordsim/EN-MEN-TR-3k.txt")) == 3000
    assert len(read_questions(real_data / "wordsim/msr.csv")) == 8000
