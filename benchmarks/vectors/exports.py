"""The exports for other tools: their cost, how near they come to our own vectors, and spaCy's NER on them.

    python -m benchmarks.vectors.exports [cost] [fidelity] [ner]

It runs the default job on English and on German once, and keeps both in the cache. Scores are on dev data.
Needs `pip install fasttext floret`.
"""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import torch

import wordbreed
from benchmarks.common import CACHE, cached, cpu_seconds_of, print_table, processor
from benchmarks.data import need
from benchmarks.peers import consumers, spacy_pipelines, word_vectors
from benchmarks.vectors.scoring import LANGUAGES, probes
from wordbreed.data.documents.stage import document_texts
from wordbreed.infra.storage.opening import open_store
from wordbreed.pipeline.run_folder.manifest import Manifest
from wordbreed.tagging.probe import COMMON_WORDS
from wordbreed.vectors.arrays import unit
from wordbreed.vectors.hashing import FLORET_SEED
from wordbreed.vectors.layout import EXPORT, PORTABLE

SEEDS, STEPS = 5, 800
SPACY_LANGUAGES = {"enwiki": "en", "dewiki": "de"}
FLORET_EPOCHS = {"enwiki": 1, "dewiki": 4}  # which take about the CPU time of our job


def default_job(corpus: str) -> tuple[Path, float]:
    """The run's folder, and the CPU seconds of the whole job."""
    run = CACHE / f"{corpus}-default"
    command = "-m", "wordbreed", "run", need(corpus), "--out", run, "--force"
    return run, cached("default-job", [corpus], lambda: {"seconds": cpu_seconds_of(*command)})["seconds"]


def exported(corpus: str, tool: str) -> Path:
    return default_job(corpus)[0] / EXPORT / PORTABLE[tool].name


def cost() -> None:
    rows = []
    for corpus in SPACY_LANGUAGES:
        run, job = default_job(corpus)
        vectors, seconds = wordbreed.load(run), []
        for tool in PORTABLE:
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                start = time.process_time()
                card = wordbreed.export(vectors, Path(scratch, tool), tool)
                seconds.append((time.process_time() - start, sum(f["bytes"] for f in card["files"].values())))
        total = sum(each for each, _ in seconds)
        cells = [f"{each:.1f} s, {size / 1e6:.0f} MB" for each, size in seconds]
        rows.append([corpus, f"{job:.0f}", *cells, f"{total / (job - total):.1%}"])
    print_table(["Corpus", "Whole job, CPU s", *PORTABLE, "Added to the job"], rows)


def through(tool: str, corpus: str, words: list[str]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as scratch:
        asked, answer = Path(scratch, "words.json"), Path(scratch, "table.npy")
        asked.write_text(json.dumps(words))
        cpu_seconds_of("-m", consumers.__name__, tool, exported(corpus, tool), asked, answer)
        return np.load(answer)


def fidelity(corpus: str = "enwiki") -> None:
    """The cosine over the tokens of names and numbers, and the probe's F1 through each tool."""
    torch.set_num_threads(1)
    ours, probe = wordbreed.load(default_job(corpus)[0]), probes(LANGUAGES[corpus])["ner"]
    counts = Counter(
        word
        for each in probe.held_out
        for word, tag in zip(each.words, each.tags["ner"], strict=True)
        if tag != "O" or any(map(str.isdigit, word))
    )
    # The probe centres vectors on the mean of the first words.
    used = (word for each in probe.train + probe.held_out for word in each.words)
    words = list(dict.fromkeys([*ours.words[:COMMON_WORDS], *used]))
    weights, unknown = np.array([counts[word] for word in words]), ours.lookup.rows(words) < 0
    expected, rows = ours.vectors(words), []
    for tool in ("wordbreed.load", *PORTABLE):
        table = through(tool, corpus, words) if tool in PORTABLE else expected
        cosines = (unit(table) * unit(expected)).sum(axis=1)
        means = (np.average(cosines, weights=each) for each in (weights, weights > 0, weights * unknown))
        scores = [probe.score(wordbreed.Vectors(words, table), seed)["score"] for seed in range(SEEDS)]
        rows.append([tool, *(f"{each:.3f}" for each in means), f"{mean(scores):.2f}", f"{stdev(scores):.2f}"])
    print_table([corpus, "Cosine, tokens", "distinct words", "unknown words", "F1", "Deviation"], rows)


def floret_vectors(corpus: str) -> tuple[Path, float]:
    """floret's own, with as many rows and dimensions as our export, from the same text as it is written."""
    import floret
    import spacy

    run, folder = default_job(corpus)[0], CACHE / f"{corpus}-floret"
    size = json.loads((exported(corpus, "spacy") / "meta.json").read_text())["vectors"]["vectors"]
    settings = {"peer": "floret", "skipgram": True, "window": 1, "min_count": 5, "ngrams": (3, 5)}
    settings |= {"rows": size, "epochs": FLORET_EPOCHS[corpus]}

    def train() -> dict:
        store, pattern = open_store(run), wordbreed.load(run).normaliser.pattern
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            tokens, path = f"{scratch}/tokens.txt", f"{scratch}/model"
            with open(tokens, "w", encoding="utf-8") as file:
                for text in document_texts(store, Manifest.read(store).stage(store, "documents")):
                    print(" ".join(pattern.findall(text)), file=file)
            seconds = cpu_seconds_of("-m", word_vectors.__name__, json.dumps(settings), tokens, path)
            model, nlp = floret.load_model(path), spacy.blank(SPACY_LANGUAGES[corpus])
        hashing = {"minn": 3, "maxn": 5, "hash_count": word_vectors.HASHES, "hash_seed": FLORET_SEED}
        table = model.get_input_matrix()[-size:]  # the rows that `save_floret_vectors` writes
        nlp.vocab.vectors = spacy.vectors.Vectors(data=table, mode="floret", **hashing)
        np.testing.assert_allclose(nlp("unfriendable").vector, model["unfriendable"], atol=1e-5)
        nlp.to_disk(folder)
        return {"seconds": seconds}

    return folder, cached("floret", [corpus, settings], train)["seconds"]


def spacy_f1(corpus: str, vectors: Path | None) -> float:
    """`spacy train`, with its default settings for a CPU, for `STEPS` steps."""
    language, probe = SPACY_LANGUAGES[corpus], probes(LANGUAGES[corpus])["ner"]
    settings = {"training.max_steps": STEPS, "training.eval_frequency": STEPS, "training.patience": 0}
    if vectors:
        settings |= {
            "paths.vectors": vectors,
            "components.tok2vec.model.embed.include_static_vectors": "true",
        }
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        spacy_pipelines.train("ner", language, probe.train, probe.held_out, Path(scratch), settings)
        return 100 * json.loads(Path(scratch, "model-last/meta.json").read_text())["performance"]["ents_f"]


def ner() -> None:
    rows = []
    for corpus in SPACY_LANGUAGES:
        ours = exported(corpus, "spacy"), default_job(corpus)[1]
        for name, (path, seconds) in {
            "none": (None, 0),
            "floret": floret_vectors(corpus),
            "ours": ours,
        }.items():
            key = [corpus, name, STEPS, seconds]
            row = cached("spacy-ner", key, lambda corpus=corpus, path=path: {"f1": spacy_f1(corpus, path)})
            rows.append([corpus, name, f"{seconds:.0f}", f"{row['f1']:.2f}"])
    print_table(["Corpus", "Vectors", "Their CPU s", f"F1 after {STEPS:,} steps"], rows)


if __name__ == "__main__":
    print(processor())
    parts = {"cost": cost, "fidelity": fidelity, "ner": ner}
    for part in sys.argv[1:] or parts:
        parts[part]()
