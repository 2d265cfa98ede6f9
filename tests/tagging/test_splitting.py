import pytest

from wordbreed.tagging.splitting import in_runs, split_dev


@pytest.mark.parametrize(
    ("sentences", "held_out", "dev"), [(24, [0, 7], [0, 1, 14, 15]), (25, [], [24]), (0, [], [])]
)
def test_dev_is_whole_runs_and_train_is_the_rest(sentences, held_out, dev):
    train = [each for each in range(sentences) if each not in dev]
    assert split_dev(in_runs(range(sentences), count=10, longest=3), held_out) == (train, dev)


def test_a_large_file_has_more_runs_and_not_longer_ones():
    assert [len(run) for run in in_runs(range(100), count=2, longest=30)] == [30, 30, 30, 10]
