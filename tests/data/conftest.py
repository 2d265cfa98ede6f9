import itertools
import random
from xml.sax.saxutils import escape

import pytest

from wordbreed.data.corpus.prepared import Corpus
from wordbreed.data.corpus.stage import make_corpus
from wordbreed.data.documents.read_plan import plan_documents
from wordbreed.data.documents.stage import document_texts, make_documents
from wordbreed.data.settings import DictionarySettings, ExtractSettings
from wordbreed.data.text.settings import TextSettings
from wordbreed.infra.running.runner import Runner
from wordbreed.infra.storage.opening import open_store


class Workshop:
    """Writes inputs, and prepares each in a run folder of its own."""

    def __init__(self, folder):
        self.folder, self.runs = folder, itertools.count()

    def write(self, name, content):
        path = self.folder / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    def documents(self, *inputs, runner=None, **extract):
        self.runner = runner or Runner(open_store(self.folder / f"run-{next(self.runs)}"))
        self.store = self.runner.store
        self.record = make_documents(
            plan_documents(list(map(str, inputs)), ExtractSettings(**extract)), self.runner
        )
        self.report = self.record["report"]
        return list(document_texts(self.store, self.record))

    def read(self, name, content, **extract):
        return self.documents(self.write(name, content), **extract)

    def corpus(self, text=None, inherited=(), **dictionary):
        settings = text or TextSettings(), DictionarySettings(**dictionary)
        return Corpus(self.store, make_corpus(self.record, *settings, self.runner, inherited))

    @staticmethod
    def prose(count, seed=0, letters="abcdefgh"):
        """Distinct lines of two sentences, of invented words with Zipf's frequencies."""
        rng = random.Random(seed)
        words = ["".join(word) for word in itertools.product(letters, repeat=3)]
        weights = [1 / rank for rank in range(1, len(words) + 1)]

        def sentence():
            return " ".join(rng.choices(words, weights, k=rng.randint(5, 12))).capitalize() + " too."

        return [f"{sentence()} {sentence()}" for _ in range(count)]

    @staticmethod
    def page(title, text, extra="<ns>0</ns>"):
        return (
            f"  <page>\n    <title>{escape(title)}</title>\n    {extra}\n    <id>{sum(title.encode())}</id>\n"
            f'    <revision>\n      <id>1</id>\n      <text xml:space="preserve">{escape(text)}</text>\n'
            "    </revision>\n  </page>\n"
        )

    @staticmethod
    def dump(pages, namespaces=None):
        namespaces = namespaces or {1: "Talk", 6: "File", 10: "Template", 14: "Category"}
        names = "".join(f'<namespace key="{key}">{name}</namespace>\n' for key, name in namespaces.items())
        return (
            '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n<siteinfo>\n'
            f"<base>https://wiki.example/wiki/Main</base>\n<namespaces>\n{names}</namespaces>\n</siteinfo>\n"
            f"{''.join(pages)}</mediawiki>\n"
        )


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture
def small_units(monkeypatch):
    """Ranges, parts, batches and shares so small that a test's corpus has many of each."""
    monkeypatch.setattr("wordbreed.data.documents.read_plan.RANGE_BYTES", {"": 9_000, "bz2": 9_000})
    monkeypatch.setattr("wordbreed.data.documents.extraction.PART_BYTES", 6_000)
    monkeypatch.setattr("wordbreed.data.documents.stage.ROWS_PER_UNIT", 150)
    monkeypatch.setattr("wordbreed.data.corpus.counting.BATCH_BYTES", 12_000)
    monkeypatch.setattr("wordbreed.data.corpus.counting.ROWS_PER_MERGE", 400)
