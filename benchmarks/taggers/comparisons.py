"""The comparisons of Collobert et al. (2011), with their networks and one seed each."""

import os

os.environ["OMP_NUM_THREADS"] = "1"

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.taggers.resources import FOLDER, arguments, gazetteer, trained, vectors
from wordbreed.data.documents.stage import document_texts
from wordbreed.infra.storage.opening import open_store
from wordbreed.pipeline.run_folder.manifest import Manifest
from wordbreed.tagging.mining import mine_names

WINDOW = ("pos", "chunk", "ner")
ALL = (*WINDOW, "srl")
ROLE_EPOCHS = 3  # half the preset's, to keep the table quick
MINED_SHARE = 5  # of the documents, one in this many


def mined_gazetteer(model: Path) -> Path | None:
    if not (path := FOLDER / f"mined-{model.name}.txt").exists():
        if (run := vectors("default")) is None:
            return None
        store = open_store(run)
        texts = document_texts(store, Manifest.read(store).stage(store, "documents"))
        names = mine_names(model, (text for index, text in enumerate(texts) if index % MINED_SHARE == 0))
        path.write_text("".join(f"{label} {name}\n" for label, name in names), "utf-8")
    return path


def rows(files: dict[str, list[str]], ours: str) -> Iterator[list[str]]:
    def run(task: str, source: str = ours, settings: dict | None = None, **resources: object) -> dict:
        settings = {**(settings or {}), **({"epochs": ROLE_EPOCHS} if task == "srl" else {})}
        return trained(
            {task: files[task]}, "paper", settings, vectors=vectors(source) if source else None, **resources
        )

    def row(name: str, tasks: tuple[str, ...], source: str = ours, settings: dict | None = None, **resources):
        usable = [task for task in tasks if task in files and (not source or vectors(source))]
        scores = {task: run(task, source, settings, **resources)["test"][task] for task in usable}
        return [name, *(f"{scores[task]:.2f}" if task in scores else "" for task in files)]

    yield row("Our vectors, sentence-level loss", ALL)
    yield row("Our vectors, word-level loss", WINDOW, settings={"loss": "word"})
    yield row("Random vectors, sentence-level loss", ALL, "")
    yield row("Random vectors, word-level loss", WINDOW, "", {"loss": "word"})
    yield row("Frozen", WINDOW, settings={"vectors": "frozen"})
    yield row("No hidden layer", WINDOW, settings={"hidden": 0})
    yield row("Suffix of two letters", WINDOW, settings={"features": ("caps", "suffix2")})
    yield row("Parse level 0, supplied", ("srl",), settings={"columns": ("level0",)})
    yield row("Vectors without Reuters", WINDOW, "wikipedia")
    yield row("Vectors by the paper's recipe", WINDOW, "paper")
    yield row("gensim's vectors, without Reuters", WINDOW, "gensim")
    yield row("Clusters in place of vectors", WINDOW, settings={"clusters": 1000})
    yield row("Ensemble of three", WINDOW, settings={"ensemble": 3})
    if not vectors(ours):
        return
    if "pos" in files:
        yield row("Cascade from POS", ("chunk", "ner"), cascade=[run("pos")["model"]])
    if "ner" in files:
        yield row("Gazetteer", ("ner",), gazetteers=[gazetteer()])
        if mined := mined_gazetteer(run("ner")["model"]):
            yield row("Gazetteer mined from the corpus", ("ner",), gazetteers=[mined])
    if len(together := {task: files[task] for task in WINDOW if task in files}) > 1:
        scores = trained(together, "paper", vectors=vectors(ours))["test"]
        yield ["Multi-task", *(f"{scores[task]:.2f}" if task in scores else "" for task in files)]


if __name__ == "__main__":
    given = arguments(__doc__)
    found = [row for row in rows(given.files, given.vectors or "default") if any(row[1:])]
    print_table(["Setting", *given.files], found)
