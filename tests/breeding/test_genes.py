import numpy as np
import pytest

from wordbreed.breeding.genes import FIRST_STRIDE, Genes, children, next_stride, search_space
from wordbreed.breeding.selection import compare, indifferent_to_higher_rates, ranked
from wordbreed.infra.errors import SettingsError

FIRST = Genes(vector_rate=1.0, dense_rate=0.01, window=3, hidden=8, dimensions=10)
SPACE = {
    "vector_rate": (1, 2),
    "dense_rate": (0.001, 0.01),
    "window": (2, 8),
    "hidden": (8, 12),
    "dimensions": (5, 10),
}


@pytest.mark.parametrize("count", [2, 4, 9])
def test_fifty_mutations_from_the_edge_stay_in_range(count):
    genes, random, seen = FIRST, np.random.default_rng(0), set()
    for number in range(1, 51):
        brood = children([genes, FIRST], count, SPACE, FIRST_STRIDE, number, random)
        assert len(brood) == count
        assert (brood[0].parent, brood[0].genes) == (0, genes)
        for child in brood:
            assert child.genes.window % 2 == 1
            assert all(low <= getattr(child.genes, name) <= high for name, (low, high) in SPACE.items())
            seen |= {name for name in SPACE if getattr(child.genes, name) != getattr(FIRST, name)}
        genes = random.choice(brood).genes
    assert seen == set(SPACE)


def test_only_the_declared_genes_vary():
    brood = children([FIRST], 6, {"hidden": (4, 20)}, FIRST_STRIDE, 1, np.random.default_rng(0))
    assert {(child.genes.vector_rate, child.genes.window) for child in brood} == {(1.0, 3)}
    assert all(child.genes.hidden != 8 for child in brood[1:])


def test_a_range_must_hold_its_starting_value():
    with pytest.raises(SettingsError, match=r"breeding\.space\.hidden.*starting value, 8"):
        search_space({"hidden": (50, 100)}, FIRST)


def winner(parts, rate=1.0, remaining=0.5, after_merger=False):
    def candidate(name, parts, rate):
        loss = None if parts is None else float(np.mean(parts))
        return {
            "name": name,
            "loss": loss,
            "parts": parts,
            "genes": {"vector_rate": rate, "dense_rate": rate},
        }

    unchanged = candidate("unchanged", [0.5, 0.7] * 32, 1.0)
    both = [unchanged, candidate("mutant", parts, rate)]
    return ranked([compare(each, unchanged, remaining, after_merger) for each in both])[0]["name"]


def test_a_difference_within_noise_goes_to_the_unchanged_child():
    assert winner([0.499, 0.699] * 32) == "mutant"
    assert winner([0.699, 0.499] * 32) == "unchanged"
    assert winner(None) == "unchanged"


def test_a_timid_rate_needs_a_large_gain_except_at_the_end():
    slightly, far = [0.498, 0.698] * 32, [0.3, 0.5] * 32
    assert winner(slightly, rate=0.5) == "unchanged"
    assert winner(far, rate=0.5) == "mutant"
    assert winner([0.502, 0.702] * 32, rate=2) == "unchanged"
    assert winner(slightly, rate=0.5, remaining=0) == "mutant"


def test_a_timid_rate_needs_a_larger_gain_after_a_merger():
    assert winner([0.4, 0.6] * 32, rate=0.5, remaining=0.9) == "mutant"
    assert winner([0.4, 0.6] * 32, rate=0.5, remaining=0.9, after_merger=True) == "unchanged"


@pytest.mark.parametrize(
    ("stride", "rate", "loss", "expected"),
    [
        (6, 6, 0.905, 36),
        (36, 36, 0.89, 36),
        (36, 36, 1.0, 6),
        (36, 36, None, 6),
        (4, 4, 0.9, 2),
        (9, 0.1, 0.9, 3),
    ],
)
def test_the_stride_widens_only_until_higher_rates_first_hurt(stride, rate, loss, expected):
    candidates = [
        {"genes": {"vector_rate": rate, "dense_rate": rate}, "loss": loss}
        for rate, loss in ((1, 0.9), (rate, loss))
    ]
    assert next_stride(stride, FIRST, FIRST, indifferent_to_higher_rates(candidates)) == expected
