import json
import random
import subprocess
import sys
import unicodedata

import pyarrow as pa
import pytest

from wordbreed.data.corpus.tokenising import tokenise
from wordbreed.data.text.learning import learn_from_words
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.errors import RunFolderError, SettingsError

PLAIN = Normaliser()
FRAGMENTS = [
    *" \n\t\r\x00\x01\x85\xa0\u2009\u2028\u200b\u200f\ufeff.,;:!?()[]\"'’“”«»-–—/@$&_`´¨。！؟、",
    *["  ", ". ", "The", "the", "Mr", "U.S", "n't", "'s", "cannot", "do", "http://", "www.", "a", "I", "D"],
    *["3", "1,000", "٣", "كَتَبَ", "ـ", "ﷺ", "東京", "हिन्दी", "e\u0301", "İ", "Σ", "😀", "\ufe0f", "-LRB-"],
    *["fifteen-letters", "sixteen-letters!", "a-chunk-far-longer-than-its-key", "UNKNOWN"],
    *["Ж", "Ά", "ſ", "ǅ", "ﬁ", "가", "ㄱ", "ㅏ", "\u11a8"],
    *["،", "؛", "\u064e", "\u0651", "\u0654", "ا", "قال", "gonna", "didnt"],
    *["am", "4", "12", "500", "XIV", "Mai", "Die", "z.B.", "usw", "ул", "Он", "jusqu'", "EU:n", "...", ":)"],
    *["ק", "מ", "ָ", "डॉ", "है", "د", "|", "ي", "ı", "\u0307", "\x1f", "ภาษาไทย", "は", "と", "ა"],
]


NORMALISERS = {
    "version 1": Normaliser(version=1),
    **{
        code: Normaliser(TextSettings(code)) for code in ("any", "arabic", "de", "fa", "fr", "hi", "ru", "tr")
    },
    "own rules": Normaliser(TextSettings("ja", True, abbreviations=("fifteen",), letters=("a=e",))),
    "taught": learn_from_words([["東", "京東", "は"]]),
}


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
        ("D'abord l'œuvre, jusqu'à l'Élysée", "D' abord l' œuvre , jusqu' à l' Élysée"),
        ('ק"מ ב"הארץ" ח"כים', 'ק"מ ב " הארץ " ח"כים'),
        ("EU:n 5:e Note:this", "EU:n 5:e Note : this"),
        ("12\xa0500\u202f000 1999\xa0100", "12\xa0500\u202f000 1999 100"),
        ("д-р т.е. ул. ق.م. डॉ. है.", "д-р т.е. ул. ق.م. डॉ. है ."),
        ("2004年に東京へ行く。ภาษาไทย", "2004 年 に 東京 へ 行く 。 ภาษา ไทย"),
        ("བོད་སྐད", "བོད ་ སྐད"),
        ("a\xa0b\u2009c\u2028d\x85e\u200bf", "a b c d e f"),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected.split(" ")


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("any", "Dr. J. Smith left the U.S. Army in Jan. 1990. ⏎He said so."),
        ("any", "He moved to the U.S. ⏎The rest stayed."),
        ("any", '"Stop!" she said. ⏎"Why?" ⏎(Nobody knew.) ⏎It ended.'),
        ("any", "A heading\n⏎and a line"),
        ("any", "all in lower case. ⏎still two."),
        ("any", "1. Boil it. ⏎2. Eat it :) ⏎Then rest."),
        ("any", "他来了。⏎「好！」⏎我走了。"),
        ("any", "「行く。」と言った。⏎本当?⏎はい。"),
        ("any", "ذهب د. سامي.⏎هل عاد؟ ⏎نعم."),
        ("any", "Il dit : « Non. » ⏎Puis il part."),
        ("any", "Sie kam am 4. Mai zum 3. Treffen. ⏎Most stojí od 4. května."),
        ("de", "Karl IV. gewann ca. 20. ⏎Danach siegte 1. FC Elm, z. B. Ulm usw. ⏎Bauern kamen. ⏎»Nein!«"),
        ("hr", "Rođen je 4. svibnja 1902. godine. ⏎Umro je 1980. ⏎Ana ostaje."),
        ("pl", "Czemu? - spytał prof. Las. ⏎Idziesz? ⏎- Tak, w nast. roku."),
        ("ru", "Он жил на ул. Садовой в 1902 г. ⏎Там был А. С. Лесов, а не я. ⏎Дом цел."),
        ("el", "Ήρθε ο κ. Νίκος; ⏎Ναι."),
        ("hi", "वह घर गया| ⏎फिर डॉ. ए. वर्मा आए।"),
    ],
)
def test_sentences(language, text):
    expected, text = text.split("⏎"), text.replace("⏎", "")
    found = Normaliser(TextSettings(language)).sentences(text)
    assert [text[spans[0][0] : spans[-1][1]] for spans in found] == [each.strip() for each in expected]


def test_version_1_splits_and_spells_as_it_did():
    record = {"version": 1, "language": "any", "keep_case": False, "keep_digits": False}
    first = Normaliser.from_record(record)
    text = "İlk доро́га am 4. Mai, D'abord EU:n 12\xa0500 東京へ行く ул. Dr. Ada; The end"
    found = [" ".join(first.key(text[start:end]) for start, end in spans) for spans in first.sentences(text)]
    assert found == ["i̇lk доро́га am 0 .", "mai , d'abord eu : n 0 0 東京へ行く ул .", "dr. ada ; the end"]
    assert first.to_record() == record


def test_a_languages_letters_and_the_users_own_rules():
    assert keys("IRMAK İLK", Normaliser(TextSettings("tr-TR"))) == ["ırmak", "ilk"]
    assert keys("اين كتاب", Normaliser(TextSettings("Persian"))) == ["این", "کتاب"]
    own = Normaliser(TextSettings("ru", abbreviations=("набережн.",), elisions=("oc'",), letters=("ё=е",)))
    text = "Ёж на набережн. Ильмы oc'est"
    assert [own.key(text[a:b]) for a, b in own.sentences(text)[0]] == [
        *("еж", "на", "набережн.", "ильмы", "oc'", "est")
    ]


@pytest.mark.parametrize(
    "wrong", [{"language": "klingon"}, {"abbreviations": ("a b",)}, {"letters": ("ab",)}]
)
def test_wrong_settings(wrong):
    with pytest.raises(SettingsError, match=f"text.{next(iter(wrong))}"):
        TextSettings(**wrong)


def test_keys_match_tagging_corpora():
    penn = ["``", "''", "-LRB-", "-RCB-", "`", "1\\/2", "1980s", "3,000.50", "U.S.", "ﬁne", "“", "’s", "—"]
    expected = ['"', '"', "(", "}", "'", "0/0", "0s", "0", "u.s.", "fine", '"', "'s", "--"]
    assert list(map(PLAIN.key, penn)) == expected


@pytest.mark.parametrize(
    "pair",
    [
        "كَتَبَ كتب",
        "بــيت بيت",
        "\u200fبيت\u061c بيت",
        "ﻻ لا",
        "cafe\u0301 café",
        "İlk ilk",
        "доро́га дорога",
        "שָׁלוֹם שלום",
        'ק״מ ק"מ',
    ],
)
def test_two_spellings_have_one_key(pair):
    assert keys(pair) == [pair.split()[1]] * 2


def test_switches_and_the_arabic_profile():
    assert keys("٤٢ ۴۲ 42 ٣٫٥") == ["0"] * 4
    assert keys("أحمد إلى آخر") == ["أحمد", "إلى", "آخر"]
    assert keys("أحمد إلى آخر", Normaliser(TextSettings("arabic"))) == ["احمد", "الى", "اخر"]
    assert keys("Paris 1999 UNKNOWN", Normaliser(TextSettings(keep_case=True))) == ["Paris", "0", "Unknown"]
    assert keys("Paris 1999", Normaliser(TextSettings(keep_digits=True))) == ["paris", "1999"]


@pytest.mark.parametrize("name", NORMALISERS)
def test_record_round_trip(name):
    record = json.loads(json.dumps(NORMALISERS[name].to_record()))
    assert Normaliser.from_record(record) == NORMALISERS[name]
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


@pytest.mark.parametrize("name", NORMALISERS)
def test_the_short_cut_for_plain_words_gives_their_keys(name):
    normaliser = NORMALISERS[name]
    words = " ".join(random_texts(1000)).split() + [f"ب{chr(point)}" for point in range(0x21, 0xD800)]
    assert normaliser.keys(words) == list(map(normaliser.key, words))


@pytest.mark.parametrize("name", NORMALISERS)
def test_the_bulk_path_agrees_with_the_normaliser(name):
    normaliser = NORMALISERS[name]
    texts = random_texts(3000) + [f"{'long' * 5}{number} w{number}" for number in range(9000)]
    texts.append("ｶﾞ ｶ ΟΔΟΣ ΣΑΣ")
    found = tokenise([pa.array(texts[:10]), pa.array(texts[10:])], normaliser)
    surfaces = ["", *found.forms["surface"].to_pylist()]
    expected = [""]
    for text in texts:
        for sentence in normaliser.sentences(text):
            expected += [*(text[start:end] for start, end in sentence), ""]
    assert [surfaces[id_] for id_ in found.ids(normaliser)] == expected
    assert found.forms["key"].to_pylist() == list(map(normaliser.key, surfaces[1:]))
    assert found.forms["count"].to_pylist()[:50] == [expected.count(surface) for surface in surfaces[1:51]]


@pytest.mark.parametrize(
    "unit",
    ["a.", "a-", "a+", "a'", "1,", "www.!", "A.", "a@", "\u0301", "a-a_", "東", "ก.", "डॉ", 'ק"', "1\u202f"],
)
@pytest.mark.timeout(10)  # quadratic time would take minutes
def test_a_hostile_chunk_is_split_in_linear_time(unit):
    text = unit * 200_000 + "\\"
    assert "".join(tokens(text)) == "".join(text.split())


def test_light_modules_import_nothing_heavy():
    code = "import sys, wordbreed.data.text.normaliser, wordbreed.data.report; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "numba", "pyarrow"} & set(loaded.split())


@pytest.mark.timeout(10)
def test_a_run_of_combining_marks_takes_linear_time():
    assert Normaliser().key("e" + "\u0301\u0323" * 500_000).startswith("ẹ")
