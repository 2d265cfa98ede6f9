import random

from wordbreed.tagging.features.arabic_spelling import (
    NORMALISER,
    fold,
    key,
    likeliest_reading,
    readings,
    respelled,
)


def test_frequency_decides_between_readings():
    counts = {"بوش": 50, "وش": 60, "بغداد": 90, "وببغداد": 1, "المدرسة": 9, "على": 99, "علي": 10}
    frequency = lambda word: counts.get(word, 0)  # noqa: E731
    stems = [likeliest_reading(word, frequency).rest for word in ("بوش", "وببغداد", "للمدرسة", "بيروت")]
    assert stems == ["بوش", "بغداد", "المدرسة", "بيروت"]
    assert (respelled("المدرسه", frequency), respelled("على", frequency)) == ("المدرسة", "على")
    assert readings("و") == [("", "و")] and fold("إِلى") == fold("الي")


def test_keys_in_bulk_are_the_normalisers():
    chance, alphabet = random.Random(0), [*map(chr, range(0x620, 0x675)), *"ﻻAب٣ \n"]
    words = ["".join(chance.choices(alphabet, k=chance.randint(1, 4))) for _ in range(3000)]
    assert NORMALISER.keys(words) == list(map(key, words))
