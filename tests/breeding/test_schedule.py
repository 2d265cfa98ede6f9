from itertools import pairwise

import numpy as np
import pytest

from wordbreed.breeding.schedule import schedule
from wordbreed.breeding.settings import BreedingSettings
from wordbreed.lm.trainer import dictionary_sizes


@pytest.mark.parametrize("settings", [{}, {"variants": 1}, {"rounds": 7}])
@pytest.mark.parametrize(("dictionaries", "curriculum"), [(1, 0.1), (3, 0.3), (6, 0.1), (6, 0)])
@pytest.mark.parametrize("continued", [False, True])
def test_the_rounds_spend_the_whole_budget_once(settings, dictionaries, curriculum, continued):
    rounds = schedule(BreedingSettings(**settings), dictionaries, curriculum, continued)
    assert (rounds[0].start, rounds[-1].end) == (0, pytest.approx(1))
    assert all(one.start < one.end == pytest.approx(two.start) for one, two in pairwise(rounds))
    assert len(rounds) == settings.get("rounds", len(rounds))


@pytest.mark.parametrize("dictionaries", range(1, 8))
def test_each_dictionary_has_a_search_and_the_job_costs_under_two_models(dictionaries):
    settings, sizes = BreedingSettings(), tuple(range(dictionaries))
    rounds = schedule(settings, dictionaries, 0.1, continued=False)
    middles = np.array([(each.start + each.end) / 2 for each in rounds if each.searches])
    assert set(dictionary_sizes(middles, sizes, 0.1).tolist()) == set(sizes)
    assert 1 < sum((each.end - each.start) * each.variants(settings) for each in rounds) < 2
