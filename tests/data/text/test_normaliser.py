import random
import subprocess
import sys
import unicodedata

import pyarrow as pa
import pytest

from wordbreed.data.corpus.tokenising import tokenise
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.errors import RunFolderError

PLAIN = Normaliser()
FRAGMENTS = [
    *" \n\t\r\x00\x01\x85\xa0\u2009\u2028\u200b\u200f\ufeff.,;:!?()[]\"'’“”«»-–—/@$&_`´¨。！؟、",
    *["  ", ". ", "The", "the", "Mr", "U.S", "n't", "'s", "cannot", "do", "http://", "www.", "a", "I", "D"],
    *["3", "1,000", "٣", "كَتَبَ", "ـ", "ﷺ", "東京", "हिन्दी", "e\u0301", "İ", "Σ", "😀", "\ufe0f", "-LRB-"],
    *["fifteen-letters", "sixteen-letters!", "a-chunk-far-longer-than-its-key", "UNKNOWN"],
    *["Ж", "Ά", "ſ", "ǅ", "ﬁ", "가", "ㄱ", "ㅏ", "\u11a8"],
    *["،", "؛", "\u064e", "\u0651", "\u0654", "ا", "قال", "gonna", "didnt"],
]


def random_texts(count):
    rng = random.Random(0)
    return ["".join(rng.choices(FRAGMENTS, k=rng.randint(0, 25))) for _ in range(count)]


def tokens(text):
    return [text[start:end] for start, end in PLAIN.split(text)]


def keys(text, normaliser=PLAIN):
    return [normaliser.key(token) for token in tokens(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't, can't and cannot.", "I do n't , ca n't and can not ."),
        ("O'Brien’s dogs' bowls", "O'Brien ’s dogs ' bowls"),
        (
            "The U.S.-led talks (Mr. J. Smith, Ph.D.) ended.",
            "The U.S.-led talks ( Mr. J. Smith , Ph.D. ) ended .",
        ),
        ('"Well--no..." he said; why?!', '" Well -- no ... " he said ; why ?!'),
        ("US$3.50, 1,000% at 10:30 on 1/2", "US$ 3.50 , 1,000 % at 10:30 on 1/2"),
        ("AT&T's long-term and/or", "AT&T 's long-term and / or"),
        ("See https://a.example/b?c=1, or me@a.example.", "See https://a.example/b?c=1 , or me@a.example ."),
        ("l'eau d’Évian", "l' eau d’ Évian"),
        ("हिन्दी भाषा है।", "हिन्दी भाषा है ।"),
        ("مرحبا، كيف؟", "مرحبا ، كيف ؟"),
        ("a\xa0b\u2009c\u2028d\x85e\u200bf", "a b c d e f"),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected.split(" ")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith left the U.S. Army in Jan. 1990. ", "He said so."],
        ["He moved to the U.S. ", "The rest stayed."],
        ['"Stop!" she said. ', '"Why?" ', "(Nobody knew.) ", "It ended."],
        ["A heading\n", "and a line"],
        ["all in lower case. ", "still two."],
        ["他来了。", "「好！」", "我走了。"],
        ["ذهب الولد. ", "هل عاد؟ ", "نعم."],
        ["Il dit : « Non. » ", "Puis il part."],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    assert [text[spans[0][0] : spans[-1][1]] for spans in PLAIN.sentences(text)] == [
        s.strip() for s in sentences
    ]


def test_keys_match_tagging_corpora():
    penn = ["``", "''", "-LRB-", "-RCB-", "`", "1\\/2", "1980s", "3,000.50", "U.S.", "ﬁne", "“", "’s", "—"]
    expected = ['"', '"', "(", "}", "'", "0/0", "0s", "0", "u.s.", "fine", '"', "'s", "--"]
    assert list(map(PLAIN.key, penn)) == expected


@pytest.mark.parametrize("pair", ["كَتَبَ كتب", "بــيت بيت", "\u200fبيت\u061c بيت", "ﻻ لا", "cafe\u0301 café"])
def test_two_spellings_have_one_key(pair):
    assert keys(pair) == [pair.split()[1]] * 2


def test_switches_and_the_arabic_profile():
    assert keys("٤٢ ۴۲ 42 ٣٫٥") == ["0"] * 4
    assert keys("أحمد إلى آخر") == ["أحمد", "إلى", "آخر"]
    assert keys("أحمد إلى آخر", Normaliser(TextSettings("arabic"))) == ["احمد", "الى", "اخر"]
    assert keys("Paris 1999 UNKNOWN", Normaliser(TextSettings(keep_case=True))) == ["Paris", "0", "Unknown"]
    assert keys("Paris 1999", Normaliser(TextSettings(keep_digits=True))) == ["paris", "1999"]


def test_record_round_trip():
    settings = TextSettings("arabic", keep_case=True)
    record = Normaliser(settings).to_record()
    assert Normaliser.from_record(record).settings == settings
    with pytest.raises(RunFolderError, match="later release"):
        Normaliser.from_record({**record, "version": 99})


def test_any_text_loses_nothing_visible_and_gives_sound_keys():
    for text in random_texts(3000):
        spans = PLAIN.split(text)
        assert [span for sentence in PLAIN.sentences(text) for span in sentence] == spans
        covered = {at for start, end in spans for at in range(start, end)}
        for at, character in enumerate(text):
            assert at in covered or unicodedata.category(character)[0] in "CZ" or character == "\ufe0f"
        for key in keys(text):
            assert key.split() == [key]
            assert PLAIN.key(key) == key


@pytest.mark.parametrize("language", ["any", "arabic"])
def test_the_short_cut_for_plain_words_gives_their_keys(language):
    normaliser = Normaliser(TextSettings(language))
    words = " ".join(random_texts(1000)).split() + [f"ب{chr(point)}" for point in range(0x21, 0xD800)]
    assert normaliser.keys(words) == list(map(normaliser.key, words))


def test_the_bulk_path_agrees_with_the_normaliser():
    texts = random_texts(3000) + [f"{'long' * 5}{number} w{number}" for number in range(9000)]
    texts.append("ｶﾞ ｶ ΟΔΟΣ ΣΑΣ")
    found = tokenise([pa.array(texts[:10]), pa.array(texts[10:])], PLAIN)
    surfaces = ["", *found.forms["surface"].to_pylist()]
    expected = [""]
    for text in texts:
        for sentence in PLAIN.sentences(text):
            expected += [*(text[start:end] for start, end in sentence), ""]
    assert [surfaces[id_] for id_ in found.ids()] == expected
    assert found.forms["key"].to_pylist() == list(map(PLAIN.key, surfaces[1:]))
    assert found.forms["count"].to_pylist()[:50] == [expected.count(surface) for surface in surfaces[1:51]]


@pytest.mark.parametrize("unit", ["a.", "a-", "a+", "a'", "1,", "www.!", "A.", "a@", "\u0301", "a-a_"])
@pytest.mark.timeout(10)  # quadratic time would take minutes
def test_a_hostile_chunk_is_split_in_linear_time(unit):
    text = unit * 200_000 + "\\"
    assert "".join(tokens(text)) == text


def test_light_modules_import_nothing_heavy():
    code = "import sys, wordbreed.data.text.normaliser, wordbreed.data.report; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "numba", "pyarrow"} & set(loaded.split())


@pytest.mark.timeout(10)
def test_a_run_of_combining_marks_takes_linear_time():
    assert Normaliser().key("e" + "\u0301\u0323" * 500_000).startswith("ẹ")
