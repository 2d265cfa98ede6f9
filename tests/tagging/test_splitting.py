import pytest

from wordbreed.tagging.splitting import in_runs, split_dev


@pytest.mark.parametrize(
    ("sentences", "share", "shift", "dev"),
    [
        (24, 1 / 4, 0, [6, 7, 14, 15, 22, 23]),
        (24, 1 / 4, 3, [0, 1, 8, 9, 16, 17]),
        (25, 0.01, 0, [24]),  # too small a share still gets a run
        (2, 0.9, 0, [1]),
        (0, 0.5, 0, []),
    ],
)
def test_dev_is_evenly_spaced_runs_and_train_is_the_rest(sentences, share, shift, dev):
    train = [each for each in range(sentences) if each not in dev]
    assert split_dev(in_runs(range(sentences), count=10, longest=3), share, shift) == (train, dev)


def test_a_large_file_has_more_runs_and_not_longer_ones():
    assert [len(run) for run in in_runs(range(100), count=2, longest=30)] == [30, 30, 30, 10]
