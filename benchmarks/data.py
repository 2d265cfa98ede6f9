"""The public data that the benchmarks read: where each set comes from, and how to lay it out.

    python -m benchmarks.data                      says what is missing, and where to get it
    python -m benchmarks.data enwiki DUMP_OR_URL   cuts a Wikipedia sample of the right size from a dump

The data stays outside the repository, in WORDBREED_DATA. Several sets are for research only.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import pyarrow

import wordbreed
from wordbreed.data.documents.stage import document_texts
from wordbreed.infra.storage.opening import open_store
from wordbreed.pipeline.run_folder.manifest import Manifest

DATA = Path(os.environ.get("WORDBREED_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
SAMPLE_WORDS, SAMPLE_PARTS = {"enwiki": 63e6, "dewiki": 7e6, "arwiki": 8e6}, 10
UD = "universaldependencies.org"
SOURCES = {
    **{
        name: f"Download a pages-articles dump from dumps.wikimedia.org/{name}, and run "
        f"`python -m benchmarks.data {name} DUMP`. Other articles give slightly other scores."
        for name in SAMPLE_WORDS
    },
    "reuters21578": "Unpack the Reuters-21578 collection, from the UCI Machine Learning Repository, here.",
    "conll2000": "Put train.txt.gz and test.txt.gz of the CoNLL-2000 chunking task here.",
    "conll2003": "Put the CoNLL-2003 task's eng.train, eng.testa and eng.testb here, each gzipped.",
    "ewt": f"Put en_ewt-ud-train.conllu, -dev and -test of UD English EWT 2.16 ({UD}) here, each gzipped.",
    "ewt-srl": "Join github.com/propbank/propbank-release with EWT's words, in CoNLL-2005's columns, as "
    "train.txt.gz, dev.txt.gz and test.txt.gz.",
    "german": "Write a word and its tag on each line: pos-train.txt.gz and pos-dev.txt.gz from UD German "
    f"GSD and PUD ({UD}), and ner-train.txt.gz and ner-dev.txt.gz from github.com/Babelscape/wikineural.",
    "arabic/anercorp": "Put CAMeL Lab's split of ANERcorp here, as train.txt.gz and test.txt.gz.",
    "arabic/aqmar": "Put AQMAR's named entities here, in Liu et al.'s split: train, dev and test.txt.gz.",
    "arabic/padt": f"From UD Arabic PADT ({UD}), write a sentence's words, a tab and their UPOS tags on each "
    "line of v2-upos-train.txt.gz and v2-upos-dev.txt.gz.",
    "wordsim": "Put EN-MEN-TR-3k.txt, EN-RW-STANFORD.txt (Rare Words) and msr.csv (MSR's analogies) here.",
}


def need(name: str) -> Path:
    """The path of a set, or of a file in it. If it is missing, say where to get it and exit."""
    if not (path := DATA / name).exists():
        source = next((text for folder, text in SOURCES.items() if Path(name).is_relative_to(folder)), "")
        sys.exit(f"{path} is missing. {source}")
    return path


def cut_sample(name: str, dump: str) -> None:
    """Keep the dump's first articles, as JSON lines."""
    (DATA / name).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as run:
        wordbreed.prepare(dump, run, {"tracking.enabled": False})
        store, words = open_store(run), 0
        documents = document_texts(store, Manifest.read(store).stage(store, "documents"))
        for part in range(1, SAMPLE_PARTS + 1):
            with pyarrow.output_stream(DATA / name / f"part-{part - 1:02}.jsonl.zst") as file:
                while words < SAMPLE_WORDS[name] * part / SAMPLE_PARTS and (each := next(documents, None)):
                    file.write(f"{json.dumps({'text': each}, ensure_ascii=False)}\n".encode())
                    words += len(each.split())
    print(f"{DATA / name} has {words:,} words.")


if __name__ == "__main__":
    if sys.argv[1:]:
        cut_sample(*sys.argv[1:])
    for folder, source in SOURCES.items():
        print(f"{DATA / folder}: {'there' if (DATA / folder).exists() else f'MISSING. {source}'}")
