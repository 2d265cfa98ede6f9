"""gensim's word2vec and fastText, and floret: each trains on a file of tokens and saves its model.

python -m benchmarks.peers.word_vectors SETTINGS_AS_JSON TOKENS MODEL
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

DIMENSIONS = 50
# The first value of each is where tuning starts.
COMMON = {"skipgram": (False, True), "window": (1, 2, 3), "min_count": (5, 2)}
NGRAMS = {"skipgram": (True, False), "ngrams": ((3, 5), (2, 4), (3, 6))}
CHOICES = {"word2vec": COMMON, "fastText": COMMON | NGRAMS, "floret": COMMON | NGRAMS}


def train(settings: dict, tokens: str, path: str) -> None:
    skipgram, window, least, epochs = (settings[name] for name in (*COMMON, "epochs"))
    shortest, longest = settings.get("ngrams", (0, 0))
    if settings["peer"] == "floret":
        import floret

        sizes = {"dim": DIMENSIONS, "hashCount": 2, "bucket": 200_000, "minn": shortest, "maxn": longest}
        recipe = {
            "model": "skipgram" if skipgram else "cbow",
            "ws": window,
            "minCount": least,
            "epoch": epochs,
        }
        floret.train_unsupervised(tokens, mode="floret", thread=1, verbose=0, **sizes, **recipe).save_model(
            path
        )
        return
    from gensim.models import FastText, Word2Vec

    recipe = {"sg": skipgram, "window": window, "min_count": least, "epochs": epochs}
    kind, more = (FastText, {"min_n": shortest, "max_n": longest}) if longest else (Word2Vec, {})
    more["workers"] = settings.get("workers", 1)
    kind(corpus_file=tokens, vector_size=DIMENSIONS, **recipe, **more).wv.save(path)


@dataclass
class Unknown:
    """Stands in for our composer, so that a peer gives its own vector to a word that it has not seen."""

    vector: Callable[[str], np.ndarray]

    def compose(self, keys: list[str], *_: object) -> np.ndarray:
        return np.array([self.vector(key) for key in keys])


def load(peer: str, path: str) -> tuple[list[str], np.ndarray, Unknown]:
    if peer == "floret":
        import floret

        model = floret.load_model(path)
        words = model.get_words(on_unicode_error="replace")
        return words, np.array([model[word] for word in words]), Unknown(model.get_word_vector)
    from gensim.models import KeyedVectors

    model = KeyedVectors.load(path)
    rare = model.vectors[-len(model) // 5 :].mean(axis=0)
    return (
        model.index_to_key,
        model.vectors,
        Unknown(model.get_vector if peer == "fastText" else lambda _: rare),
    )


if __name__ == "__main__":
    train(json.loads(sys.argv[1]), *sys.argv[2:])
