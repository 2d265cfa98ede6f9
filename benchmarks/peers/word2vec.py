"""gensim and fastText on our tokens and our dictionary: 50 dimensions, one core, their own best window.

Only their training is timed, not gensim's counting of words or the writing of files.
"""

import json
import sys
import time
from pathlib import Path

from benchmarks.common import CACHE, cached
from benchmarks.vectors.scoring import on_one_core, score
from wordbreed.data.corpus.prepared import Corpus
from wordbreed.data.corpus.stage import token_lines
from wordbreed.infra.records import fingerprint

PEERS = ("gensim CBOW", "gensim skip-gram", "fastText CBOW")
WINDOWS = (1, 2, 3)


def peer_rows(corpus: Corpus) -> list[dict]:
    """Each peer at 1 and 5 epochs, with the window that scored best at 1 epoch."""
    tokens = _tokens_path(corpus)

    def row(peer: str, window: int, epochs: int) -> dict:
        def measure() -> dict:
            vectors = CACHE / "peer.txt"
            return on_one_core("-m", __spec__.name, peer, window, epochs, tokens_of(corpus), vectors) | score(
                vectors
            )

        settings = {"peer": peer, "window": window, "epochs": epochs}
        return settings | cached("peer", [tokens.name, settings], measure)

    best = []
    for peer in PEERS:
        tried = [row(peer, WINDOWS[0], 1)]
        for window in WINDOWS[1:]:  # wider, for as long as that helps
            tried.append(row(peer, window, 1))
            if tried[-1]["mean"] < tried[-2]["mean"]:
                break
        best.append(max(tried, key=lambda each: each["mean"]))
    return best + [row(each["peer"], each["window"], 5) for each in best]


def _tokens_path(corpus: Corpus) -> Path:
    return CACHE / f"tokens-{fingerprint([Path(shard.name).name for shard in corpus.shards])}.txt"


def tokens_of(corpus: Corpus) -> Path:
    """What `wordbreed text --tokens` prints, with UNKNOWN for the words beyond our dictionary."""
    if (path := _tokens_path(corpus)).exists():
        return path
    known = {word.encode() for word in corpus.words}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".part").open("wb") as file:
        for chunk in token_lines(corpus.store, corpus.record):
            for line in chunk.splitlines():
                file.write(
                    b" ".join([word if word in known else b"UNKNOWN" for word in line.split()]) + b"\n"
                )
    return path.with_suffix(".part").replace(path)


def train_peer(peer: str, window: int, epochs: int, tokens: str, out: str) -> float:
    from gensim.models import KeyedVectors, Word2Vec

    if peer.startswith("gensim"):
        model = Word2Vec(vector_size=50, window=window, min_count=1, sg=peer.endswith("gram"), workers=1)
        model.build_vocab(corpus_file=tokens)
        started = time.process_time()
        model.train(corpus_file=tokens, total_words=model.corpus_total_words, epochs=epochs)
        seconds, vectors = time.process_time() - started, model.wv
    else:
        import fasttext

        started = time.process_time()
        model = fasttext.train_unsupervised(
            tokens, "cbow", dim=50, ws=window, epoch=epochs, minCount=1, thread=1, verbose=0
        )
        seconds, vectors = time.process_time() - started, KeyedVectors(50)
        vectors.add_vectors(model.words, [model[word] for word in model.words])
    vectors.save_word2vec_format(out)
    return seconds


if __name__ == "__main__":
    name, window, epochs, *files = sys.argv[1:]
    print(json.dumps({"seconds": train_peer(name, int(window), int(epochs), *files)}))
