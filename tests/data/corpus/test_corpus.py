import itertools
import json
from collections import Counter

import numpy as np
import pytest

from wordbreed.data.corpus.dictionary import read_word_list
from wordbreed.data.corpus.prepared import PADDING, UNKNOWN
from wordbreed.data.corpus.stage import token_lines
from wordbreed.data.report import describe
from wordbreed.data.settings import DictionarySettings, ExtractSettings
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.data.text.pieces import Pieces
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.errors import InputError, RunFolderError, SettingsError
from wordbreed.infra.running.ray_runner import open_runner
from wordbreed.infra.running.runner import Runner
from wordbreed.infra.storage.opening import open_store


def sentences(corpus, ids):
    assert ids[0] == ids[-1] == PADDING
    return " ".join(corpus.words[id_] for id_ in ids[1:-1]).split(" PADDING ")


def training(corpus):
    return [line for shard in corpus.shards for line in sentences(corpus, corpus.tokens(shard))]


def all_ids(corpus):
    return np.concatenate([corpus.tokens(shard) for shard in corpus.shards])


def files(store):
    return {name: store.read(name) for name in store.names()}


def test_shards_dictionary_and_counts_agree_with_a_plain_reference(shop, small_units):
    lines = shop.prose(600)
    shop.read("a.txt", "\n".join(lines + lines[:50]))
    corpus = shop.corpus(sizes=(20, 100, 5000))
    expected = [part + " ." for line in lines for part in line.lower()[:-1].split(". ")]
    spelled = b"".join(token_lines(shop.store, corpus.record)).decode().splitlines()
    held = [line for line in expected if line not in spelled]
    assert len(corpus.shards) > 3
    assert training(corpus) == spelled == [line for line in expected if line not in held]

    counts = Counter(" ".join(spelled).split())
    assert corpus.words == ["PADDING", "UNKNOWN", *sorted(counts, key=lambda word: (-counts[word], word))]
    assert corpus.sizes == (22, 102, len(counts) + 2)
    known = [" ".join(word if word in counts else "UNKNOWN" for word in line.split()) for line in held]
    assert sentences(corpus, corpus.validation()) == known
    assert len(held) == 2 * corpus.record["report"]["held_out_documents"]

    ids = all_ids(corpus)
    for size in corpus.sizes:
        restricted = corpus.restrict(ids, size)
        assert restricted.dtype == np.int32
        assert np.array_equal(restricted, np.where(ids < size, ids, UNKNOWN))
        assert np.array_equal(corpus.counts(size), np.bincount(restricted[ids > 0], minlength=size))
    forms = list(corpus.surface_forms())
    assert {"aaa", "Aaa"} <= {surface for surface, row, _ in forms if corpus.words[row] == "aaa"}
    assert 0.9 * counts.total() < sum(count for _, _, count in forms) < counts.total()  # rare ones are hidden

    report = "\n".join(describe(shop.record, corpus.record))
    coverage = sum(count for _, count in counts.most_common(20)) / counts.total()
    for part in (
        "650 in",
        "600 out",
        "duplicate (50)",
        f"{counts.total():,} for",
        f"20 words covers {coverage:.1%}",
    ):
        assert part in report


def test_held_out_documents_are_not_trained_on_when_the_corpus_changes(shop):
    def held_out(lines):
        shop.read("a.txt", "\n".join(lines))
        trained = b"".join(token_lines(shop.store, shop.corpus(held_out=0.1).record)).decode()
        return {line for line in lines if line.lower().partition(".")[0] not in trained}

    lines = shop.prose(500)
    before, after = held_out(lines), held_out(lines[::-1] + shop.prose(25, seed=1))
    assert len(before & after) > 0.8 * len(before) > 30


def test_one_huge_line_is_trained_to_its_end(shop):
    shop.read("line.txt", "the cat sat on mats " * 200_000 + "zebra")
    corpus = shop.corpus()
    report = corpus.record["report"]
    assert corpus.words.index("zebra") in all_ids(corpus)
    assert report["tokens"] + report["held_out_tokens"] == 1_000_001
    assert 10_000 < report["held_out_tokens"] < 30_000
    assert (shop.report["documents_in"], shop.report["documents_out"]) == (1, 1)


@pytest.mark.parametrize("count", [1, 3, 8])
def test_a_handful_of_documents_still_has_validation_text(shop, count):
    texts = [" ".join(shop.prose(60, seed)) for seed in range(count)]
    shop.read("a.jsonl", "\n".join(json.dumps({"text": text}) for text in texts))
    report = shop.corpus().record["report"]
    assert 0.01 < report["held_out_tokens"] / report["tokens"] < 0.34


@pytest.mark.parametrize("text", ["a", "Too short.", "The same line.\n" * 5000])
def test_too_little_text(shop, text):
    shop.read("a.txt", text)
    with pytest.raises(InputError, match="too little text"):
        shop.corpus()


def test_weights_additions_and_tokenised_sources(shop):
    wiki = shop.write("wiki/a.txt", "\n".join(shop.prose(300)))
    news = shop.write("news/b.txt", "\n".join(f"xx -LRB- {i} U.S yy's xx. zz xx aaa" for i in range(40)))
    shop.documents(wiki, news, tokenised=("news",))
    corpus = shop.corpus(sizes=(3, 5), additions={"news": 2})
    assert (corpus.sizes, corpus.words[-2:]) == ((5, 7, 9), ["xx", "("])
    assert training(shop.corpus())[-1] == "xx ( 0 u.s yy's xx. zz xx aaa"

    shop.documents(wiki, news, weights={"b.*": 100})
    corpus = shop.corpus()
    assert [shard.weight for shard in corpus.shards] == [1, 100]
    assert corpus.words[2] == "xx"
    assert corpus.counts(corpus.sizes[-1])[2] == 100 * np.count_nonzero(all_ids(corpus) == 2)
    with pytest.raises(SettingsError, match=r"extract\.weights = 'blogs'"):
        shop.documents(wiki, weights={"blogs": 2})


def test_word_lists_inherited_words_and_min_count(shop):
    shop.read("a.txt", "\n".join(shop.prose(300)))
    listed = shop.write("words.txt", "\ufeffPADDING\r\nToo\t99\r\n\r\nabsent\r\n1999\r\naab 7\r\ntoo\r\n")
    corpus = shop.corpus(word_list=listed, sizes=(2, 3))
    assert (corpus.words[2:], corpus.sizes) == (["too", "absent", "0", "aab"], (4, 5, 6))
    assert corpus.counts(6)[2] > corpus.counts(6)[3] == 0
    with pytest.raises(InputError, match="word_list"):
        shop.corpus(word_list=listed + "x")

    corpus = shop.corpus(sizes=(2, 3), inherited=["UNKNOWN", "too", "gone", "abc"])
    assert (corpus.words[5:], corpus.sizes) == (["gone", "abc"], (4, 7))
    assert 6 in all_ids(corpus)
    corpus = shop.corpus(min_count=5)
    assert corpus.counts(corpus.sizes[-1])[2:].min() == 5


def test_a_word_spelled_like_a_special_row(shop):
    shop.read("a.txt", "\n".join(f"{line} UNKNOWN PADDING" for line in shop.prose(100)))
    corpus = shop.corpus(TextSettings(keep_case=True))
    assert training(corpus)[-1] == "Unknown Padding"


@pytest.mark.parametrize("spaces", [" ", ""])
def test_pieces_nest_and_spell_the_text(shop, spaces):
    lines = [
        line.replace(" too.", "。").replace(" ", spaces) for line in shop.prose(400, letters="가나다라마바")
    ]
    shop.read("a.txt", "\n".join([*lines, "마바" * 3000]))
    corpus = shop.corpus(unit="pieces", sizes=(12, 40, 120))
    pieces, ids = Pieces(corpus.pieces_model), all_ids(corpus)
    assert (corpus.sizes, corpus.words) == ((14, 42, 122), pieces.words)
    keys = b"".join(token_lines(shop.store, corpus.record)).decode().split()
    lengths = []
    for size in corpus.sizes:
        rows = corpus.restrict(ids, size)
        rows = rows[rows != PADDING]
        assert "".join(corpus.words[row] for row in rows).replace("▁", " ").split() == keys
        assert np.array_equal(corpus.counts(size), np.bincount(rows, minlength=size))
        assert list(rows[: len(pieces.rows(keys[0], size))]) == pieces.rows(keys[0], size)
        lengths.append(len(rows))
    assert lengths[0] > lengths[1] > lengths[2]
    assert UNKNOWN in pieces.rows("q")
    assert all(corpus.words[row] == f"▁{surface}" for surface, row, _ in corpus.surface_forms())
    assert ("。" in [surface for surface, _, _ in corpus.surface_forms()]) == bool(spaces)


class Crashing(Runner):
    """Fails once it has finished some units."""

    def __init__(self, store, units):
        super().__init__(store)
        self.left = units

    def _execute(self, units):
        for unit in units:
            if not self.left:
                raise KeyboardInterrupt
            self.left -= 1
            yield from super()._execute([unit])


@pytest.mark.parametrize("kind", ["text", "dump"])
def test_the_same_bytes_after_a_crash_at_every_unit(shop, small_units, kind):
    lines = shop.prose(400)
    pages = [shop.page(line[:20], f"A {{{{pet}}}}. {line}") for line in lines[:200]]
    dump = shop.dump([*pages, shop.page("Template:Pet", "tame otter", "<ns>10</ns>")])
    path = shop.write("a.txt", dump if kind == "dump" else "\n".join(lines + lines[::7]))

    def prepare(runner):
        shop.documents(path, runner=runner)
        shop.corpus()
        return files(runner.store)

    expected, crashes = prepare(Runner(open_store(shop.folder / "clean"))), 0
    assert not any("scratch" in name for name in expected)
    while True:
        try:
            assert prepare(Crashing(open_store(shop.folder / "crashed"), 1)) == expected
            break
        except KeyboardInterrupt:
            crashes += 1
    assert crashes > 15


def test_the_same_bytes_on_two_workers(shop):
    """Workers are other processes, so this also shows that string hashing decides nothing."""
    paths = [shop.write(f"{seed}.txt", "\n".join(shop.prose(200, seed % 2))) for seed in range(3)]
    results = []
    for workers in (1, 2):
        with open_runner(open_store(shop.folder / f"on-{workers}"), workers) as runner:
            shop.documents(*paths, runner=runner, weights={"1.txt": 0.5})
            shop.corpus()
        results.append(files(runner.store))
    assert results[0] == results[1]


def test_a_damaged_shard_is_refused(shop):
    shop.read("a.txt", "\n".join(shop.prose(100)))
    corpus = shop.corpus()
    path = shop.store.fetch(corpus.shards[0].name)
    path.write_bytes(path.read_bytes()[:-4] + b"\xff\xff\xff\x7f")
    with pytest.raises(RunFolderError, match="damaged"):
        corpus.tokens(corpus.shards[0])


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (ExtractSettings, {"encoding": "hex"}),
        (ExtractSettings, {"weights": {"a": 0}}),
        (DictionarySettings, {"sizes": (10, 5)}),
        (DictionarySettings, {"sizes": ()}),
        (DictionarySettings, {"held_out": 0}),
        (DictionarySettings, {"unit": "pieces", "word_list": "a"}),
    ],
)
def test_wrong_settings(kind, values):
    with pytest.raises(SettingsError, match=next(iter(values))):
        kind(**values)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "\ufeffThe\r\n,\r\n\r\ncafé\r\n"),
        ("list.tsv", "word\tcount\nThe\t90\n,\t8\ncafé\t7\n"),
        ("list.csv", '\ufeffword,count\r\nThe,"9,000"\r\n",",8\r\ncafé,7\r\n,\r\n'),
        ("turned.csv", 'count,word,note\n9,The,a\n8,",",b\n7,café,c\n'),
        ("LIST.CSV", "The;9,5\n,;8\ncafé;7\n"),
        ("one-column.csv", 'The\n","\ncafé\n'),
    ],
)
def test_a_word_list_as_editors_and_spreadsheets_save_it(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_word_list(str(tmp_path / name), Normaliser()) == ["the", ",", "café"]


def japanese(space):
    nouns = ["東京", "学校", "先生", "手紙", "電車", "図書館前", "公園"]
    rows = itertools.permutations(nouns, 3)
    return [space.join([a, "の", b, "から", c, "まで", "。"]) for a, b, c in rows]


@pytest.mark.parametrize("space", ["", " "])
def test_text_without_spaces_has_the_same_words_in_the_corpus_and_in_look_up(shop, space):
    shop.read("a.txt", "\n".join(japanese(space)))
    corpus = shop.corpus()
    assert {"東京", "先生", "から"} < set(corpus.words)
    assert ("図書館前" in corpus.words) == bool(space)  # the user's own segments stay whole
    split = {" ".join(line[a:b] for a, b in corpus.normaliser.split(line)) for line in japanese("")}
    spelled = b"".join(token_lines(shop.store, corpus.record)).decode().splitlines()
    assert training(corpus) == spelled and set(spelled) < split
