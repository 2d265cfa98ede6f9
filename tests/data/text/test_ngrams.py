from collections import Counter

import numpy as np
import pytest

from wordbreed.data.text import ngrams
from wordbreed.data.text.ngrams import find_pairs, find_uses, lengths_for


def users_by_slicing(words, lengths):
    users = {}
    for number, word in enumerate(words):
        marked = f"\n{word}\n"
        for length in range(lengths[0], lengths[1] + 1):
            for start in range(len(marked) - length + 1):
                if (ngram := marked[start : start + length]).strip("\n"):
                    users.setdefault(ngram, set()).add(number)
    return [tuple(sorted(each)) for each in users.values() if len(each) >= ngrams.LEAST_WORDS]


def random_words(letters, count, seed=0):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(list(letters), random.integers(0, 9))) for _ in range(count)]


@pytest.mark.parametrize("lengths", [(1, 3), (2, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_the_hashes_group_words_as_slicing_does(lengths, seed):
    words = random_words("abéж語😀", 400, seed)
    uses = find_uses(words, lengths)
    found = [tuple(each.tolist()) for each in np.split(uses.words, uses.starts[1:-1])]
    assert Counter(found) == Counter(users_by_slicing(words, lengths))
    users, places = find_pairs(words[100:], lengths, uses.keys)
    assert {(user + 100, place) for user, place in zip(users.tolist(), places.tolist(), strict=True)} == {
        (user, place) for place, each in enumerate(found) for user in each if user >= 100
    }


def test_the_table_is_bounded_and_keeps_the_most_shared(monkeypatch):
    words = random_words("abcdef", 3000)
    whole = np.diff(find_uses(words, (2, 5)).starts)
    monkeypatch.setattr(ngrams, "MOST_NGRAMS", 200)
    kept = np.diff(find_uses(words, (2, 5)).starts)
    assert 150 < len(kept) <= 200
    assert sorted(kept) == sorted(whole)[-len(kept) :]


def test_lengths_follow_the_script():
    assert lengths_for(random_words("abcdefghijklmnopqrstuvw", 2000)) == (2, 5)
    assert lengths_for(random_words([chr(0x4E00 + each) for each in range(2000)], 2000)) == (1, 3)
