"""Look words up in an export with the tool that it is for, and nothing of ours.

python -m benchmarks.peers.consumers TOOL EXPORT WORDS_AS_JSON TABLE_AS_NPY
"""

import json
import sys
from pathlib import Path

import numpy as np


def look_up(tool: str, path: str, words: list[str]) -> np.ndarray:
    if tool == "fasttext":
        import fasttext

        return np.array(list(map(fasttext.load_model(path).get_word_vector, words)))
    if tool == "spacy":
        import spacy

        return np.array([token.vector for token in spacy.tokens.Doc(spacy.load(path).vocab, words)])
    from model2vec import StaticModel

    return StaticModel.from_pretrained(path).encode(words)


if __name__ == "__main__":
    sys.modules["wordbreed"] = None
    np.save(sys.argv[4], look_up(*sys.argv[1:3], json.loads(Path(sys.argv[3]).read_text())))
