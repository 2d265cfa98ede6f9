"""A change to these losses is a change of recipe: mend it, or raise `plan.RECIPE` and store the new ones."""

import pytest

import wordbreed
from wordbreed.breeding.plan import RECIPE
from wordbreed.lm.cpu.products import BFLOAT16

# By recipe, and by whether the CPU has bfloat16, which rounds differently.
LOSSES = {
    (2, True): [0.9418, 0.8917, 0.6241, 0.3361, 0.0542, 0.0561, 0.0551],
    (2, False): [0.9418, 0.8925, 0.624, 0.3207, 0.0542, 0.0561, 0.0548],
}


def test_a_short_training_has_the_stored_losses(toy_text, tmp_path):
    settings = {"workers": 1, "tracking.enabled": False, "train.windows": 100_000, "train.subsample": 0.01}
    wordbreed.prepare(
        toy_text, tmp_path, settings | {"dictionary.sizes": [20, 100], "dictionary.held_out": 0.1}
    )
    [(first,), *later] = (each["candidates"] for each in wordbreed.train(tmp_path)["rounds"])
    losses = [*first["curve"][::3], *(each["loss"] for (each,) in later)]
    assert losses == pytest.approx(LOSSES[RECIPE, BFLOAT16], rel=0.02), str(
        [round(each, 4) for each in losses]
    )
