import random

import pytest

from wordbreed.infra.errors import InputError
from wordbreed.tagging.arabic.segments import attach, stem_among
from wordbreed.tagging.arabic.treebanks.cuts import apply_cut, cut_of
from wordbreed.tagging.arabic.treebanks.treebank import read_analyses, read_treebank
from wordbreed.tagging.features.arabic_spelling import key
from wordbreed.tagging.sentence import Sentence

WORDS = ["وسافر", "رئيس", "الوزراء", "للقاهرة", "بطائرته", "."]
ROWS = [
    ("وَ", "CCONJ", "_", 2, "cc", "_"),
    ("سَافَرَ", "VERB", "Aspect=Perf|Mood=Ind|Person=3", 0, "root", "Gloss=travel,depart"),
    ("رَئِيسُ", "NOUN", "_", 2, "nsubj", "_"),
    ("اَلوُزَرَاءِ", "NOUN", "Definite=Def", 3, "nmod", "_"),
    ("لِ", "ADP", "_", 6, "case", "_"),
    ("اَلقَاهِرَةِ", "PROPN", "_", 2, "obl", "Root=q|Gloss=Cairo"),
    ("بِ", "ADP", "_", 8, "case", "_"),
    ("طَائِرَةِ", "NOUN", "_", 2, "obl", "_"),
    ("هِ", "PRON", "_", 8, "nmod", "_"),
    (".", "PUNCT", "_", 2, "punct", "_"),
]
CONLLU = "".join(
    f"{number}\t{form}\t_\t{pos}\t_\t{features}\t{head}\t{relation}\t_\t{notes}\n"
    for number, (form, pos, features, head, relation, notes) in enumerate(ROWS, 1)
)
TREE = """( (S (CONJ و-) (VP (PV+PVSUFF_SUBJ:3MS -سافر) (NP-OBJ (-NONE- *))
  (NP-SBJ (NOUN+CASE_DEF_NOM رئيس) (NP (DET+NOUN الوزراء)))
  (PP (PREP ل-) (NP (DET+NOUN_PROP+NSUFF_FEM_SG -القاهرة)))
  (PP (PREP ب-) (NP (NOUN -طائرت-) (POSS_PRON_3MS -ه)))) (PUNC .)))
"""


def analysed(tmp_path, text, words=WORDS):
    (tmp_path / "analysis").write_text(text, "utf-8")
    attach([sentence := Sentence(words)], read_analyses(tmp_path / "analysis"), "analysis")
    return sentence.tags


@pytest.mark.parametrize("saved", [CONLLU, "\ufeff# text = x\r\n" + CONLLU.replace("\n", "\r\n")])
def test_dependencies_land_on_the_original_words(tmp_path, saved):
    tags = analysed(tmp_path, saved)
    assert tags["stem"] == ["سافر", "رئيس", "الوزراء", "القاهره", "طائره", "."]
    assert tags["clitics"] == ["و+-", "-", "-", "ل+-", "ب+-+ه", "-"]
    assert tags["base_chunk"] == ["B-VP", "B-NP", "I-NP", "B-NP", "B-NP", "O"]
    assert (tags["morphology"][0], tags["gloss"][0], tags["gloss"][3]) == (
        "Aspect=Perf|Person=3",
        "travel",
        "Cairo",
    )
    assert [tags[f"head{level}"][2] for level in "123"] == ["رئيس", "سافر", "_"]
    assert [tags[f"label{level}"][2] for level in "123"] == ["NOUN:nsubj", "VERB:root", "_"]


def test_brackets_give_phrases_their_heads_and_morphology(tmp_path):
    tags = analysed(tmp_path, TREE)
    assert tags["stem_pos"] == ["PV", "NOUN", "NOUN", "NOUN_PROP", "NOUN", "PUNC"]
    assert [tags[f"label{level}"][3] for level in "123"] == ["NP", "PP", "VP"]
    assert [tags[f"head{level}"][3] for level in "123"] == ["القاهره", "ل", "سافر"]
    assert tags["morphology"][0] == "Gender=Masc|Number=Sing|Person=3|Aspect=Perf"
    assert tags["morphology"][3] == "Gender=Fem|Number=Sing|Definite=Def"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TREE[:-2], "line 1: this tree is never closed"),
        (TREE + ")", "line 5: '\\)' is out of place"),
        ("(S (NN kitAb))", "line 1: this is not an analysis of sentence 1"),
        (TREE * 2, "analyses 2 sentences, but the text has 1"),
        (CONLLU.replace("\t8\t", "\t80\t"), "line 7: the head 80"),
        (CONLLU * 2, "line 11: this is word 11"),
        ("كتاب NOUN\n", "Give CoNLL-U"),
    ],
)
def test_bad_analyses_are_refused_with_their_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        analysed(tmp_path, text)


def test_damaged_files_give_an_analysis_or_a_message(tmp_path):
    chance, refused = random.Random(0), 0
    for _ in range(200):
        letters = list(chance.choice([TREE, CONLLU]))
        for _ in range(chance.randint(1, 3)):
            letters[chance.randrange(len(letters))] = chance.choice(["", "(", ")", "\t", "\n", "1", "_", "-"])
        try:
            assert {len(column) for column in analysed(tmp_path, "".join(letters)).values()} == {len(WORDS)}
        except InputError:
            refused += 1
    assert 0 < refused < 200


def test_a_treebank_without_whole_words_is_rejoined_and_cut_again(tmp_path):
    (tmp_path / "trees").write_text(CONLLU, "utf-8")
    [words] = read_treebank(tmp_path / "trees")
    assert [word.form for word in words] == WORDS
    for form, segments in words:
        forms = [key(segment.form) for segment in segments]
        before, stem, after = apply_cut(form, cut_of(form, forms, stem_among(segments)))
        assert [*before, stem, *after] == forms
    assert apply_cut("للجنة", cut_of("للجنة", ["ل", "اللجنة"], 1)) == (["ل"], "اللجنة", [])
    assert apply_cut("كتاب", "و|||") == ([], "كتاب", [])
