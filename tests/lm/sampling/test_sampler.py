import queue
from types import SimpleNamespace

import numpy as np
import pytest

from wordbreed.data.corpus.prepared import PADDING, UNKNOWN, Shard
from wordbreed.infra.errors import InputError
from wordbreed.lm.sampling import order as reading
from wordbreed.lm.sampling.order import ReadingOrder
from wordbreed.lm.sampling.sampler import Distribution, WindowSampler


def test_windows_are_padded_at_sentence_edges_and_never_centre_on_unknown():
    ids = np.int32([0, 2, 3, UNKNOWN, 0, 4, 0])
    block = WindowSampler(ids, Distribution.of(np.ones(5), 0, 1), [0])
    assert sorted(block.windows(0, 1, 3, 5)[0].tolist()) == [
        [0, 0, 2, 3, 1],
        [0, 0, 4, 0, 0],
        [0, 2, 3, 1, 0],
    ]


@pytest.mark.parametrize("power", [0, 0.75])
def test_negatives_follow_the_counts_to_a_power(power):
    counts = np.array([0, 900, 5000, 1000, 300, 0, 40, 7, 1, 1.0])
    drawn = WindowSampler(np.int32([0, 2, 0]), Distribution.of(counts, 0, power), [1]).negatives(
        0, 100, 100, 100
    )
    expected = counts**power * (counts > 0)
    expected[[PADDING, UNKNOWN]] = 0
    shares = np.bincount(drawn.ravel(), minlength=len(counts)) / drawn.size
    np.testing.assert_allclose(shares, expected / expected.sum(), rtol=0.1)
    np.testing.assert_allclose(shares, expected / expected.sum(), atol=0.002)


def test_frequent_centres_are_subsampled_by_the_root_of_their_frequency():
    ids = np.int32([0, *[2] * 99_000, *[3] * 1000, 0])
    block = WindowSampler(ids, Distribution.of(np.bincount(ids).astype(float), 0.01, 1), [2])
    kept = np.bincount(ids[block.centres])
    assert kept[3] == 1000
    assert kept[2] == pytest.approx(99_000 * (0.01 / 0.99) ** 0.5, rel=0.03)


def test_a_dictionary_that_the_text_does_not_use_is_an_error():
    with pytest.raises(InputError, match="nothing to rank"):
        Distribution.of(np.array([0, 50.0, 3, 0]), 0, 1)


def numbered_corpus(lengths, weights, sentence):
    """Every id differs, so that a test can count how often each is read."""
    shards, start = {}, 2
    for index, (length, weight) in enumerate(zip(lengths, weights, strict=True)):
        ids = np.arange(start, start + length, dtype=np.int32)
        ids[::sentence] = ids[-1] = PADDING
        shards[Shard(str(index), length, weight)] = ids
        start += length
    return SimpleNamespace(shards=list(shards), tokens=shards.get, sizes=(2**30,), pieces_model=None)


def times_read(order, passes, first=0):
    blocks = [order.block(first + number, 1) for number in range(int(order.ends[-1]) * passes)]
    return np.bincount(np.concatenate(blocks))


@pytest.mark.parametrize("sentence", [23, 10**6])
@pytest.mark.parametrize("first", [0, 40])
def test_a_pass_reads_every_token_once(sentence, first):
    corpus = numbered_corpus([5000, 300, 9001] * 12, [1] * 36, sentence)
    read = times_read(ReadingOrder(corpus, seed=3), 1, first)
    for shard in corpus.shards:
        ids = corpus.tokens(shard)
        assert (read[ids[ids != PADDING]] == 1).all()


def test_weights_say_how_often_a_source_is_read_and_none_of_it_is_left_out():
    corpus = numbered_corpus([2048 * 8] * 2, [0.25, 2], 23)
    read = times_read(ReadingOrder(corpus, seed=0), 4)
    for shard, times in zip(corpus.shards, (1, 8), strict=True):
        ids = corpus.tokens(shard)
        assert (read[ids[ids != PADDING]] == times).all()


def test_a_gpus_reader_fetches_the_next_pool_before_it_is_needed(monkeypatch):
    monkeypatch.setattr(reading, "SHARDS_IN_POOL", 2)
    fetched = queue.Queue()

    def tokens(shard):
        fetched.put(shard.name)
        return np.full(shard.length, 9, np.int32)

    shards = [Shard(str(number), 4 * reading.SPAN) for number in range(6)]
    corpus = SimpleNamespace(shards=shards, tokens=tokens, sizes=(5, 10), pieces_model=None)
    order = reading.ReadingOrder(corpus, 0, fetch_ahead=True)
    assert set(order.block(0, 4, size=5).tolist()) == {PADDING, UNKNOWN}
    assert {fetched.get(timeout=30) for _ in range(4)} == {shard.name for shard in order.shards[:4]}
    assert set(order.block(8, 4).tolist()) == {PADDING, 9}
    assert {fetched.get(timeout=30) for _ in range(2)} == {shard.name for shard in order.shards[4:]}
