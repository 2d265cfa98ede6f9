import numpy as np
import pyarrow as pa
import pytest

from wordbreed.data.artifacts import save_table
from wordbreed.data.corpus.prepared import Corpus
from wordbreed.data.text.normaliser import Normaliser
from wordbreed.data.text.pieces import Pieces, train_pieces
from wordbreed.infra.storage.opening import open_store
from wordbreed.pipeline.exporting import write_run_export

WORDS = ["the", ",", "0", "paris", "unknown", '"', "café", "كتب", "zebra", "n't", "walked", "talked", "#"]
FORMS = {"The": "the", "the": "the", "Paris": "paris", "1999": "0", "UNKNOWN": "unknown", "“": '"'}


def make_corpus(store, words, forms, normaliser, model=None):
    surfaces = pa.table(
        {
            "surface": list(forms),
            "row": [words.index(key) for key in forms.values()],
            "count": [1] * len(forms),
        }
    )
    record = {
        "recipe": 2,
        "version": 1,
        "fingerprint": "corpus",
        "normaliser": normaliser.to_record(),
        "sizes": [len(words)],
        "shards": [],
        "dictionary": save_table(store, "corpus/dictionary", pa.table({"word": words})),
        "surfaces": save_table(store, "corpus/surfaces", surfaces),
        "pieces": None,
    }
    if model:
        with store.create("corpus/pieces", ".model") as draft:
            draft.path.write_bytes(model)
        record["pieces"] = draft.name
    return Corpus(store, record)


class Run:
    """A run folder with a small dictionary, whose `export` writes a table drawn from a seed."""

    def __init__(
        self, location, words=("PADDING", "UNKNOWN", *WORDS), forms=FORMS, settings=None, model=None
    ):
        self.store = open_store(location)
        self.location = self.store.uri
        self.corpus = make_corpus(self.store, list(words), forms, Normaliser(settings), model)

    def table(self, seed=0):
        return np.random.default_rng(seed).standard_normal((len(self.corpus.words), 6), np.float32)

    def row(self, word, seed=0):
        return self.table(seed)[self.corpus.words.index(word)]

    def export(self, seed=0):
        provenance = {"fingerprint": f"seed-{seed}", "corpus": {}, "settings": {"seed": seed}, "lineage": []}
        return write_run_export(self.store, self.corpus, self.table(seed), provenance)


@pytest.fixture
def make_run():
    return Run


@pytest.fixture
def run(tmp_path):
    run = Run(tmp_path / "run")
    run.export()
    return run


@pytest.fixture
def pieces_run(tmp_path):
    model = train_pieces(["paris", "walked", "talked", "walking"], [90, 5, 4, 3], 22)
    run = Run(tmp_path / "pieces", Pieces(model).words, {"Paris": "▁paris"}, model=model)
    run.export()
    return run
