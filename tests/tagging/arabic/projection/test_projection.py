import zipfile
from collections import Counter

import pytest

import wordbreed
from wordbreed.infra.errors import InputError, SettingsError
from wordbreed.tagging.arabic.projection import alignment
from wordbreed.tagging.arabic.projection.lists import Lists
from wordbreed.tagging.arabic.projection.parallel import SentencePair, read_parallel, read_tmx
from wordbreed.tagging.arabic.projection.projecting import project_entities
from wordbreed.tagging.sentence import Sentence

TMX = """<?xml version="1.0" encoding="UTF-16"?><tmx><body>
<tu><tuv xml:lang="AR-eg"><seg>في <bpt i="1">&lt;b&gt;</bpt>تونس<ept i="1">&lt;/b&gt;</ept>.</seg></tuv>
<tuv lang="en_GB"><seg>In <hi>Tunis</hi>.</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone</seg></tuv></tu></body></tmx>"""


@pytest.mark.parametrize(
    ("links", "classes", "fate", "spans"),
    [
        ([(0, 1), (1, 0)], {"PER": "PERS"}, "kept", [(0, 2, "PERS")]),
        ([(0, 0), (1, 2)], {}, "kept", [(0, 3, "PER")]),
        ([(0, 0), (1, 1)], {"PER": ""}, "class left out", []),
        ([], {}, "unaligned", []),
        ([(0, 0), (2, 1), (1, 2)], {}, "scattered", []),
        ([(0, place) for place in range(6)], {}, "too long", []),
        ([(0, 6)], {}, "not in Arabic letters", []),
        ([(0, 0), (1, 1), (3, 1)], {}, "overlaps another", []),
    ],
)
def test_doubtful_names_are_dropped_and_counted(links, classes, fate, spans):
    english = Sentence(["Mona", "Yusuf", "in", "Tunis"], {"ner": ["B-PER", "E-PER", "O", "S-LOC"]})
    pair, outcomes = SentencePair(english, Sentence([*"ابتثجح", "UN"]), links), Counter()
    assert project_entities(pair, classes, outcomes) == spans
    assert outcomes[fate] >= 1 and outcomes.total() == 2


def test_lists_hold_names_without_clitics_contexts_and_syntax(toy, tmp_path):
    for suffix, extra in (
        (".ar", "دمشق\n" * 99),
        (".tags", "Damascus B-LOC\n\n" * 99),
        (".links", "0-0\n" * 99),
    ):
        (tmp_path / suffix).write_text((toy / f"train{suffix}").read_text("utf-8") + extra, "utf-8")
    tree = "1\tدمشق\t_\tPROPN\t_\t_\t0\troot\t_\t_\n\n"
    (tmp_path / "trees").write_text((toy / "train.conllu").read_text("utf-8") + tree * 99, "utf-8")
    files = {"english": ".tags", "arabic": ".ar", "alignments": ".links", "analyses": "trees"}
    given = {option: [tmp_path / name] for option, name in files.items()}
    wordbreed.project_to_arabic(tmp_path / "lists", **given, classes={"PER": "PERS"})
    lists = Lists.load(tmp_path / "lists")
    shares = lists.shares
    assert set(shares["names"]["PERS"]) == {"سمير", "ليلي حداد", "خالد", "مني يوسف"}
    assert shares["names"]["LOC"]["دمشق"] > 0.95 and "بدمشق" not in shares["names"]["LOC"]
    assert shares["before"]["PERS"]["زار"] > 0.9 and "زار … السوق" in shares["around"]["PERS"]
    assert 0.3 < shares["after"]["LOC"]["."] < 0.8
    assert "زار" in shares["heads"]["LOC"] and "PROPN:nsubj" in shares["labels"]["PERS"]
    assert "خالد" in shares["capitals"]["capital"] and "السوق" not in shares["capitals"]["capital"]
    assert lists.report["names"]["kept"] == (tmp_path / ".tags").read_text("utf-8").count(" B-")
    with pytest.raises(SettingsError, match="--force"):
        wordbreed.project_to_arabic(tmp_path / "lists", **given)
    with pytest.raises(SettingsError, match="the English classes are LOC, PER"):
        wordbreed.project_to_arabic(tmp_path / "other", **given, classes={"PERSON": "PERS"})


@pytest.mark.parametrize(
    ("text", "message"),
    [("LOC Tunis", "damaged"), ('{"version": 1}', "no 'lists'"), ('{"version": 2}', "later release")],
)
def test_a_file_that_holds_no_lists_is_refused(tmp_path, text, message):
    (tmp_path / "lists").write_text(text)
    with pytest.raises(InputError, match=message):
        Lists.load(tmp_path / "lists")


def test_a_tagger_and_eflomal_need_only_text(toy, small, tmp_path):
    try:
        alignment.find_aligner()
    except SettingsError:
        pytest.skip("eflomal is optional, and is not installed")
    wordbreed.train_tagger({"ner": toy / "train.tags"}, tmp_path / "ner", small["network"])
    lists = wordbreed.project_to_arabic(
        tmp_path / "lists", english=[toy / "train.en"], arabic=[toy / "train.ar"], tagger=tmp_path / "ner"
    )
    assert {"سمير", "خالد"} <= set(lists.shares["names"]["PER"])


def test_links_grow_from_those_that_both_directions_share():
    forward, reverse = [(0, 0), (1, 1), (4, 0)], [(0, 0), (1, 1), (1, 2), (0, 1)]
    assert alignment.symmetrised(forward, reverse) == [(0, 0), (1, 1), (1, 2)]


def parallel(tmp_path, *texts):
    for name, text in zip(("en", "ar", "links"), texts, strict=False):
        (tmp_path / name).write_bytes(text.encode())
    return read_parallel(*(tmp_path / name for name in ("en", "ar", "links")[: len(texts)]))


def test_empty_lines_keep_files_in_step(tmp_path):
    pairs = parallel(tmp_path, "\ufeffa b.\r\n\r\nc\u2028d\r\n\r\n", "ا\nب\nت", "1-0\n\n0-0\n")
    found = [(pair.english.words, pair.arabic.words, pair.links) for pair in pairs]
    assert found == [(["a", "b."], ["ا"], [(1, 0)]), ([], ["ب"], []), (["c", "d"], ["ت"], [(0, 0)])]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (("a\nb\nc\n", "ا\nب\n"), "en has 3 sentences but .*ar has 2, so line 3"),
        (("a\nb\n", "ا\nب\n", "0-0\n"), "links has 1, so line 2"),
        (("a\nb\n", "ا\nب\n", "0-0\n0-1\n"), "links, line 2: the link 0-1 is out of range"),
        (("a\n", "ا\n", "0:0\n"), "line 1: '0:0' is not a link"),
        (("ا\n", "a\n"), "holds no Arabic"),
    ],
)
def test_files_out_of_step_are_refused_with_the_line(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        parallel(tmp_path, *texts)


def test_tmx_plain_or_zipped_loses_its_markup(tmp_path):
    (tmp_path / "memory.tmx").write_bytes(TMX.encode("utf-16"))
    with zipfile.ZipFile(tmp_path / "memory.zip", "w") as archive:
        archive.write(tmp_path / "memory.tmx", "inner/memory.tmx")
    for name in ("memory.tmx", "memory.zip"):
        found = [(pair.english.words, pair.arabic.words) for pair in read_tmx(tmp_path / name)]
        assert found == [(["In", "Tunis", "."], ["في", "تونس", "."]), (["Alone"], [])]
    (tmp_path / "memory.tmx").write_bytes(TMX[:-9].encode("utf-16"))
    with pytest.raises(InputError, match=r"not sound TMX .*line 4"):
        read_tmx(tmp_path / "memory.tmx")
