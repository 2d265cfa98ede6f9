import pytest

from wordbreed.infra.errors import InputError
from wordbreed.tagging.arabic.features.names import find_arabic_names, index_arabic_names, read_lexicon
from wordbreed.tagging.arabic.features.titles import names_in
from wordbreed.tagging.features.batch import SentenceBatch
from wordbreed.tagging.sentence import Sentence


def test_titles_are_typed_by_their_definitions():
    articles = [
        ("سمير حداد", "سمير حداد (1947 - )، مخرج سوري."),
        ("مرجانة (تونس)", "مرجانة هي مدينة ساحلية."),
        ("جامعة مرجانة", "جامعة مرجانة تقع في الشمال."),
        ("عسل", "العسل مادة حلوة."),
        ("14 يوليو", "يوم."),
    ]
    people = [("PER", "سمير حداد"), ("NAME", "سمير"), ("NAME", "حداد")]
    assert list(names_in(articles)) == [*people, ("LOC", "مرجانة"), ("ORG", "جامعة مرجانة"), ("OTHER", "عسل")]


def test_a_name_is_found_behind_clitics_in_any_spelling():
    table = index_arabic_names([("LOC", ["Cairo", "القاهرة"]), ("ORG", ["الأمم", "المتحدة"])])
    alone, within = find_arabic_names(
        table, SentenceBatch([Sentence(["وللقاهره", "بالامم", "المتحدة", "الامم", "والمتحدة"])])
    )
    assert (alone.tolist(), within.tolist()) == ([1, 0, 0, 0, 0], [0, 9, 11, 0, 0])


def test_a_lexicon_as_people_save_it(tmp_path):
    (path := tmp_path / "lexicon").write_text(
        'word,gloss\r\nتونس,"Tunis"\r\n\r\nسوق\tthe market\r\nرأس غارب;Ras', "utf-8-sig"
    )
    assert read_lexicon(path) == {"تونس": "Tunis", "سوق": "the market", "رأس": "Ras", "غارب": "Ras"}
    path.write_text("تونس Tunis\nسوق\n", "utf-8")
    with pytest.raises(InputError, match="line 2"):
        read_lexicon(path)
