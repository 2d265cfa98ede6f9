from dataclasses import replace

import numpy as np
import pytest

from wordbreed.breeding.genes import FIRST_STRIDE, LEAST_STRIDE, Genes, children, search_space
from wordbreed.breeding.schedule import Round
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
        planned = Round(turn + 1, turn / 50, (turn + 1) / 50, (RATES, DECAYS)[turn // 15 > 0], False)
        brood = children([genes, FIRST], count, SPACE, planned, FIRST_STRIDE, random)
        assert len(brood) == count
        assert (brood[0].parent, brood[0].genes) == (0, genes)
        for child in brood:
            assert child.genes.window % 2 == 1
            assert all(low <= getattr(child.genes, name) <= high for name, (low, high) in SPACE.items())
            seen |= {name for name in SPACE if getattr(child.genes, name) != getattr(FIRST, name)}
        genes = random.choice(brood).genes
    assert seen == set(SPACE)


def test_only_the_declared_genes_vary():
    brood = children(
        [FIRST], 6, {"hidden": (4, 20)}, Round(1, 0, 0.1, RATES, True), FIRST_STRIDE, np.random.default_rng(0)
    )
    assert {replace(child.genes, hidden=8) for child in brood} == {FIRST}
    assert all(child.genes.hidden != 8 for child in brood[1:])


@pytest.mark.parametrize("searches", [RATES, DECAYS])
def test_what_a_short_round_flatters_is_not_proposed_once_the_learning_rates_have_settled(searches):
    model, train = ModelSettings(), TrainSettings()
    parent, space, planned = (
        Genes.of(model, train),
        search_space({}, model, train),
        Round(4, 0.1, 0.2, searches, False),
    )
    for child in children([parent], 32, space, planned, LEAST_STRIDE, np.random.default_rng(0))[1:]:
        assert child.genes != parent
        assert all(getattr(child.genes, name) >= getattr(parent, name) for name in space)


def test_a_range_must_hold_its_starting_value():
    with pytest.raises(SettingsError, match=r"breeding\.space\.hidden.*starting value, 8"):
        search_space({"hidden": (50, 100)}, ModelSettings(hidden=8), TrainSettings())
