import bz2
import gzip
import json
import lzma
import random
import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordbreed.infra.errors import InputError, SettingsError
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.sentence import Frame, Span

NEWS = """\
-DOCSTART- -X- -X- O

Port NNP I-NP I-LOC
Elm NNP I-NP I-LOC
Peru NNP B-NP B-LOC
won VBD I-VP O

# # I-NP O
12 CD I-NP O
"""
TREEBANK = """\
# sent_id = 1
# text = Don't go
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVB\t_\t3\taux\t_\t_
2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_
2.1\tyou\tyou\tPRON\tPRP\t_\t_\t_\t_\t_
3\tgo on\tgo\tVERB\tVB\t_\t0\troot\t_\tNER=B-EVENT|SpaceAfter=No
"""
# The paper's figure 5.
ROLES = """\
The DT (S1(S(NP* - (A0*
maker NN *) - *)
sold VBD (VP* sell (V*)
1,214 CD (NP* - (A1*
cars NNS *) - *)
in IN (PP* - (AM-LOC*
the DT (NP* - *
U.S. NNP *))))) - *)

Hello UH (S1(INTJ*)) -
"""


@pytest.fixture
def read(tmp_path):
    def read(text, task, column=None):
        path = tmp_path / "file.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_sentences(path, task, column)

    return read


def test_conll_2003(read):
    first, second = read(NEWS, "ner")
    assert first.tags == {
        "ner": ["B-LOC", "E-LOC", "S-LOC", "O"],
        "pos": ["NNP", "NNP", "NNP", "VBD"],
        "chunk": ["B-NP", "E-NP", "S-NP", "S-VP"],
    }
    assert second.words == ["#", "12"]
    assert read(NEWS, "chunk")[0].tags["chunk"] == read(NEWS, "other", 3)[0].tags["other"]


SAVED = {
    "no final newline": str.rstrip,
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "aligned": lambda text: text.replace(" ", "   ").replace("\n", " \n"),
    "pasted": lambda text: text.replace(" I-", "\tI-").replace(" B-", "\tB-"),
    "spreadsheet": lambda text: text.replace(" ", "\t").replace("\n\n", "\n\t\t\t\n\t\t\t\n"),
    "quoted": lambda text: re.sub(r"[^ \n]+", r'"\g<0>"', text).replace(" ", "\t"),
    "stray case": lambda text: text.replace("Elm NNP I-NP I-LOC", "Elm NNP I-NP I-Loc"),
    "heading": lambda text: "Word POS Chunk NER\n" + text,
    "comments": lambda text: text.replace("\n\n", "\n\n# sent_id = 7\n"),
    "small prefixes": lambda text: text.replace("I-", "i-").replace(" O\n", " o\n"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, way):
    assert read(SAVED[way](NEWS), "ner") == read(NEWS, "ner")
    assert read(SAVED[way](ROLES), "srl") == read(ROLES, "srl")


@pytest.mark.parametrize(("name", "codec"), [("news.gz", gzip), ("news.bz2", bz2), ("news.xz", lzma)])
def test_a_compressed_file_is_read_unless_it_is_cut_off(read, tmp_path, name, codec):
    (tmp_path / name).write_bytes(compressed := codec.compress(NEWS.encode()))
    assert read_sentences(tmp_path / name, "ner") == read(NEWS, "ner")
    with pytest.raises(InputError, match="cut off"):
        read(compressed[:-9], "ner")


def test_conllu(read):
    [sentence] = read(TREEBANK, "pos")
    assert (sentence.words, sentence.tags) == (["Do", "n't", "go on"], {"pos": ["VB", "RB", "VB"]})
    no_xpos = TREEBANK.replace("\tVB\t", "\t_\t").replace("\tRB\t", "\t_\t")
    assert read(TREEBANK, "pos", "UPOS") == read(TREEBANK, "pos", 4) == read(no_xpos, "pos")
    assert read(no_xpos, "pos")[0].tags["pos"] == ["AUX", "PART", "VERB"]
    assert read(TREEBANK, "ner")[0].tags["ner"] == ["O", "O", "S-EVENT"]


@pytest.mark.parametrize(
    ("text", "words", "tags"),
    [
        ("Port Elm\tNNP\tB-LOC", ["Port Elm"], ["S-LOC"]),
        ("# text = a\n1\t#\tO\t-\t-\n2\tPeru\tB-LOC\t-\tkim\n", ["#", "Peru"], ["O", "S-LOC"]),
        ("1-2 O\n3.5 O\n1 O\nLima B-LOC", ["1-2", "3.5", "1", "Lima"], ["O", "O", "O", "S-LOC"]),
        ("10\u00a0000 O\nبيروت B-LOC\n\u2028 O", ["10\u00a0000", "بيروت", "\u2028"], ["O", "S-LOC", "O"]),
        ('a\tO\n""""\tO\n","\tO', ["a", '"', ","], ["O", "O", "O"]),
        ("a O\nb B-ORG\nc I-ORG B-GPE", ["a", "b", "c"], ["O", "B-ORG", "E-ORG"]),
        ("a\tO\nb\tB-ORG B-GPE", ["a", "b"], ["O", "S-ORG"]),
        ("a\tB-LOC\n \tI-LOC\n\tO\nb\tO", ["a", "b"], ["S-LOC", "O"]),
        ("1\ta\tB-LOC\n2\t\tO\n3\tb\tO", ["a", "b"], ["S-LOC", "O"]),
        ("en:Oslo\tB-LOC\nen:\tO\nen::\tO", ["Oslo", ":"], ["S-LOC", "O"]),
        ("re:Oslo B-LOC\nb O", ["re:Oslo", "b"], ["S-LOC", "O"]),
        (
            '{"tokens": ["Port Elm", " ", "1"], "tags": ["B-LOC", "O", "O"]}',
            ["Port Elm", "1"],
            ["S-LOC", "O"],
        ),
        ('[\n{\n"words": ["Oslo"], "langs": ["en"], "NER": ["B-LOC"]},\n{"words": []}]', ["Oslo"], ["S-LOC"]),
        ("a B\nb I\nc O", ["a", "b", "c"], ["B-NER", "E-NER", "O"]),
        ("a PERSON\nb O\nc O", ["a", "b", "c"], ["S-PERSON", "O", "O"]),
        ("a (LOC*\nb *)\nc *", ["a", "b", "c"], ["B-LOC", "E-LOC", "O"]),
    ],
)
def test_other_layouts(read, text, words, tags):
    [sentence] = read(text, "ner")
    assert (sentence.words, sentence.tags["ner"]) == (words, tags)


def test_roles_and_the_levels_of_their_parse(read):
    first, second = read(ROLES, "srl")
    spans = [Span(0, 2, "A0"), Span(2, 3, "V"), Span(3, 5, "A1"), Span(5, 8, "AM-LOC")]
    assert (first.frames, second.frames) == ([Frame(2, spans)], [])
    assert [" ".join(first.tags[f"level{level}"]) for level in range(4)] == [
        "B-NP E-NP S-VP B-NP E-NP S-PP B-NP E-NP",
        "O O B-VP I-VP E-VP B-PP I-PP E-PP",
        "O O B-VP I-VP I-VP I-VP I-VP E-VP",
        "O O O O O O O O",
    ]
    assert read(ROLES, "level0")[0].tags["level0"] == first.tags["level0"]
    assert read(ROLES, "pos")[1].tags["pos"] == ["UH"]


@pytest.mark.parametrize(
    ("text", "task", "message"),
    [
        (
            NEWS.replace("Elm NNP", "Elm"),
            "ner",
            r"file.txt, line 4: this row has 3 columns where others have 4",
        ),
        ("My corpus\n\n" + NEWS, "ner", "line 1: this row has 2 columns"),
        (NEWS.replace("B-LOC", "LOC"), "ner", "line 5: 'LOC' in column 4 is no span tag"),
        ("a DT B-NP\nb NN I-NP", "ner", "no column that seems .* --column"),
        ("a B-X B-Y\nb O O", "ner", r"several columns .*\(2: B-X O; 3: B-Y O\).* --column"),
        ("Otters\nswim", "pos", "line 1: there is one column"),
        ("a O\n\n" * 30, "ner", "an empty line after every row"),
        ("word,tag\nOslo,B-LOC", "ner", "is a CSV table"),
        ("(S (NP (NNP Ann)) (VP (VBD left)))", "pos", "is a treebank of bracketed trees"),
        ('<?xml version="1.0"?>\n<a/>', "ner", "is XML"),
        ('{"text": "Oslo", "ents": []}', "ner", r"line 1: this record has no list of tokens \(text, ents\)"),
        ('{"tokens": ["Oslo"], "ner_tags": [1]}', "ner", "are numbers.* dataset_info.json"),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["b"], "tags": []}', "ner", "line 2: 'tags' does not"),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["b', "ner", "line 2: this is not JSON"),
        ("\n \n", "ner", "holds no sentences"),
        ("caf\xe9 O".encode("latin-1"), "ner", "not UTF-8"),
        (NEWS, "srl", "has no roles"),
        (ROLES.replace("NNS *) - *)", "NNS *) - *"), "srl", r"line 4: .*\(A1 is never closed"),
        (ROLES + "\n" + ROLES.replace(" sell ", " - "), "srl", "line 12: .* needs 4"),
    ],
)
def test_errors_name_the_place_and_the_cause(read, text, task, message):
    with pytest.raises(InputError, match=message):
        read(text, task)


def test_records_with_numbered_tags(read, tmp_path):
    record = {"id": "0", "tokens": ["Ann", "left"], "pos_tags": [1, 0], "ner_tags": [1, 0]}
    names = {"pos_tags": ["VBD", "NNP"], "ner_tags": ["O", "B-PER"]}
    features = {field: {"feature": {"names": each}, "_type": "Sequence"} for field, each in names.items()}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.Table.from_pylist([record], metadata=about), tmp_path / "a.parquet")
    [sentence] = read_sentences(tmp_path / "a.parquet", "ner")
    assert (sentence.words, sentence.tags) == (
        ["Ann", "left"],
        {"ner": ["S-PER", "O"], "pos": ["NNP", "VBD"]},
    )
    (tmp_path / "dataset_infos.json").write_text(json.dumps({"default": {"features": features}}))
    assert read(json.dumps(record), "ner") == [sentence]
    assert read(json.dumps(record), "own", "ner_tags")[0].tags["own"] == ["S-PER", "O"]


def test_ontonotes(read):
    text = """#begin document (a); part 000
    a 0 0 Ann NNP (TOP(S(NP*) - - - Bo (PERSON) (ARG0*) (1)
    a 0 1 left VBD (VP* leave 01 1 Bo * (V*) -
    a 0 2 Port NNP (NP* - - - Bo (GPE* (ARG1* -
    a 0 3 Elm NNP *)))) - - - Bo *) *) -

    a 0 0 Good JJ (TOP(ADJP*)) - - - Bo * -
    #end document"""
    text = text.replace("    ", "")
    first, second = read(text, "ner")
    assert (first.tags["ner"], second.tags["pos"]) == (["S-PERSON", "O", "B-GPE", "E-GPE"], ["JJ"])
    assert read(text, "ner", 11) == [first, second]
    spans = [Span(0, 1, "ARG0"), Span(1, 2, "V"), Span(2, 4, "ARG1")]
    assert [each.frames for each in read(text, "srl")] == [[Frame(1, spans)], []]


@pytest.mark.parametrize(("other", "predicate"), [("_ _ _", "_ _ leave.01"), ("_ _", "Y leave.01")])
def test_universal_propositions(read, other, predicate):
    rows = [f"1 Ann Ann PROPN _ _ 2 nsubj {other} A0", f"2 left leave VERB _ _ 0 root {predicate} _"]
    text = "\n".join([*rows, "", f"1 Oh oh INTJ _ _ 0 root {other}"]).replace(" ", "\t")
    assert [each.tags["pos"] for each in read(text, "pos")] == [["PROPN", "VERB"], ["INTJ"]]
    frame = Frame(1, [Span(0, 1, "A0"), Span(1, 2, "V")])
    assert [each.frames for each in read(text, "srl")] == [[frame], []]


def test_a_column_that_is_not_there(read):
    with pytest.raises(SettingsError, match=r"no --column 5. Its tags are in 2, 3, 4"):
        read(NEWS, "ner", 5)


def test_damage_gives_aligned_tags_or_a_message(read):
    chance, readable = random.Random(0), 0
    for text, task in [(NEWS, "ner"), (TREEBANK, "pos"), (ROLES, "srl")] * 100:
        letters = list(text)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(letters))
            letters[at : at + chance.randint(0, 9)] = chance.choice(["", *"\n\t ()*-_#1\ufeff", "\n\n"])
        with suppress(InputError):
            for sentence in read("".join(letters), task):
                assert {len(tags) for tags in sentence.tags.values()} == {len(sentence.words)}
            readable += 1
    assert 30 < readable < 270


@pytest.mark.parametrize(
    ("name", "task", "sentences", "words"),
    [
        ("conll2003/eng.testb.gz", "ner", 3453, 46435),
        ("ewt/en_ewt-ud-dev.conllu.gz", "pos", 2001, 25147),
        ("arabic/aqmar/dev.txt.gz", "ner", 710, 19519),
    ],
)
def test_public_files(real_data, name, task, sentences, words):
    found = read_sentences(real_data / name, task)
    assert (len(found), sum(len(each.tags[task]) for each in found)) == (sentences, words)
