import random

import pytest

from wordbreed.data.text.learning import learn, learn_from_words
from wordbreed.data.text.settings import TextSettings

GERMAN = "Die Brücke wurde aus Stein gebaut, und sie steht noch."


def invented_language(ordinals):
    """Its verb `oru` always ends a sentence, `Zav.` is a title, and `mek.` stands between small words."""
    rng = random.Random(0)
    words = ["".join(rng.choices("klmtaeiou", k=rng.randint(5, 8))) for _ in range(60)]

    def sentence():
        chosen = rng.choices(words, k=6)
        name = "".join(rng.choices("bdgrao", k=6)).capitalize()
        extras = [f"Zav. {name}", "mek.", f"{rng.randint(1, 30)}{'.' * ordinals}", name]
        chosen.insert(3, rng.choice(extras))
        return f"{chosen[0].capitalize()} {' '.join(chosen[1:])}{rng.choice(['', ' oru'])}."

    return [[sentence() for _ in range(5)] for _ in range(80)]


@pytest.mark.parametrize("ordinals", [False, True])
def test_a_corpus_teaches_its_abbreviations_and_ordinals(ordinals):
    lines = invented_language(ordinals)
    normaliser = learn(TextSettings(), "\n".join(map(" ".join, lines)))
    assert normaliser.rules.abbreviations - TextSettings().rules().abbreviations == {"Zav", "mek"}
    assert (normaliser.rules.language, normaliser.rules.ordinals) == ("any", ordinals)
    for sentences in lines:
        text = " ".join(sentences)
        assert [text[spans[0][0] : spans[-1][1]] for spans in normaliser.sentences(text)] == sentences


def test_text_in_lower_case_teaches_no_abbreviation_and_keeps_its_sentences():
    lines = [" ".join(line).lower() for line in invented_language(False)]
    normaliser = learn(TextSettings(), "\n".join(lines))
    assert "oru" not in normaliser.rules.abbreviations
    assert len(normaliser.sentences("kalome oru. timeka oru.")) == 2


@pytest.mark.parametrize(
    ("setting", "declared", "text", "expected"),
    [
        ("any", "", GERMAN, "de"),
        ("any", "en", GERMAN, "de"),
        ("any", "lb", GERMAN, "lb"),
        ("any", "nb", "Bergen 1902", "no"),
        ("fi", "de", GERMAN, "fi"),
        ("any", "", "この橋は川に架かる。", "ja"),
        ("any", "", "kalome timeka", "any"),
    ],
)
def test_the_language_comes_from_the_setting_the_source_or_the_text(setting, declared, text, expected):
    assert learn(TextSettings(setting), text, declared).rules.language == expected


def test_segmented_sentences_teach_their_own_words():
    text = "東京大学に行きました。"
    taught = learn_from_words([["東京大学", "に", "行き", "まし", "た", "。"]])
    assert [text[start:end] for start, end in taught.split(text)] == [
        *["東京大学", "に", "行き", "まし", "た", "。"]
    ]
    assert len(learn_from_words([["A", "word"]]).split(text)) == 2
