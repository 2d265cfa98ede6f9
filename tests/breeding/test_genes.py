from dataclasses import replace

import numpy as np
import pytest

from wordbreed.breeding.genes import FIRST_STRIDE, Genes, children, search_space
from wordbreed.breeding.settings import DECAYS, RATES
from wordbreed.infra.errors import SettingsError
from wordbreed.lm.model.settings import ModelSettings, TrainSettings

FIRST = Genes(
    vector_rate=1.0, dense_rate=0.01, ngram_decay=1.0, vector_decay=0.0, window=3, hidden=8, dimensions=10
)
SPACE = {
    "vector_rate": (1, 2),
    "dense_rate": (0.001, 0.01),
    "ngram_decay": (0.5, 4),
    "vector_decay": (0, 1),
    "window": (2, 8),
    "hidden": (8, 12),
    "dimensions": (5, 10),
}


@pytest.mark.parametrize("count", [2, 4, 9])
def test_fifty_mutations_from_the_edge_stay_in_range(count):
    genes, random, seen = FIRST, np.random.default_rng(0), set()
    for turn in range(50):
        brood = children(
            [genes, FIRST], count, SPACE, (RATES, DECAYS)[turn // 25], FIRST_STRIDE, turn, random
        )
        assert len(brood) == count
        assert (brood[0].parent, brood[0].genes) == (0, genes)
        for child in brood:
            assert child.genes.window % 2 == 1
            assert all(low <= getattr(child.genes, name) <= high for name, (low, high) in SPACE.items())
            seen |= {name for name in SPACE if getattr(child.genes, name) != getattr(FIRST, name)}
        genes = random.choice(brood).genes
    assert seen == set(SPACE)


def test_only_the_declared_genes_vary():
    brood = children([FIRST], 6, {"hidden": (4, 20)}, RATES, FIRST_STRIDE, 0, np.random.default_rng(0))
    assert {replace(child.genes, hidden=8) for child in brood} == {FIRST}
    assert all(child.genes.hidden != 8 for child in brood[1:])


def test_a_range_must_hold_its_starting_value():
    with pytest.raises(SettingsError, match=r"breeding\.space\.hidden.*starting value, 8"):
        search_space({"hidden": (50, 100)}, ModelSettings(hidden=8), TrainSettings())
