"""Whether the defaults also suit another language and smaller corpora: held-out loss at them and around."""

import wordbreed
from benchmarks.common import CACHE, DATA, cached, print_table
from benchmarks.prepared import scratch_copy, training_version
from wordbreed.lm.model.settings import TrainSettings

CORPORA = {"reuters21578": {}, "arwiki": {"text.language": "arabic"}}
CHANGES = {
    "defaults": {},
    "rates halved": {"vector_rate": 0.5, "dense_rate": 0.5},
    "rates doubled": {"vector_rate": 2, "dense_rate": 2},
    "a third of the decay": {"vector_decay": 1 / 3},
}


def loss(name: str, factors: dict[str, float]) -> str:
    settings = {f"train.{key}": getattr(TrainSettings, key) * factor for key, factor in factors.items()}

    def measure() -> dict:
        wordbreed.prepare(DATA / name, CACHE / name, {"workers": 1, **CORPORA[name]}, force=True)
        with scratch_copy(CACHE / name) as run:
            status = wordbreed.train(run, {"tracking.enabled": False, **settings})
        return {"loss": status["rounds"][-1]["candidates"][0]["loss"]}

    return f"{cached('corpus', [name, settings, training_version()], measure)['loss']:.4f}"


rows = [[title, *(loss(name, factors) for name in CORPORA)] for title, factors in CHANGES.items()]
print_table(["Settings", *CORPORA], rows)
