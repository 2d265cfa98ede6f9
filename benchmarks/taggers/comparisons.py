"""The comparisons of Collobert et al. (2011), with their networks and one seed each."""

import os

os.environ["OMP_NUM_THREADS"] = "1"

from collections.abc import Iterator

from benchmarks.common import print_table
from benchmarks.taggers.resources import gazetteer, parser, trained, vectors, with_files

WINDOW = ("pos", "chunk", "ner")
ALL = (*WINDOW, "srl")
# The paper's SGD would take hours for the table, so its networks are trained as our own are.
QUICK = {
    "optimiser": "adaptive",
    "rate": 3e-3,
    "table_rate": 3e-3,
    "dropout": 0.1,
    "word_dropout": 0.1,
    "averaging": 1.0,
    "batch": 1024,
    "epochs": 6,
}
QUICK_ROLES = QUICK | {"rate": 1e-3, "table_rate": 1e-2, "epochs": 3}


def rows(files: dict[str, list[str]], ours: str) -> Iterator[list[str]]:
    def run(task: str, source: str = ours, settings: dict | None = None, **resources: object) -> dict:
        settings = (QUICK_ROLES if task == "srl" else QUICK) | (settings or {})
        return trained(
            {task: files[task]}, "paper", settings, vectors=vectors(source) if source else None, **resources
        )

    def row(name: str, tasks: tuple[str, ...], source: str = ours, settings: dict | None = None, **resources):
        usable = [task for task in tasks if task in files]
        scores = {task: run(task, source, settings, **resources)["test"][task] for task in usable}
        return [name, *(f"{scores[task]:.2f}" if task in scores else "" for task in files)]

    yield row("Our vectors, sentence-level loss", ALL)
    yield row("Our vectors, word-level loss", WINDOW, settings={"loss": "word"})
    yield row("Random vectors, sentence-level loss", ALL, "")
    yield row("Random vectors, word-level loss", WINDOW, "", {"loss": "word"})
    yield row("Frozen", WINDOW, settings={"vectors": "frozen"})
    yield row("Suffix of two letters", WINDOW, settings={"features": ("caps", "suffix2")})
    yield row("Parse level 0, supplied", ("srl",), settings={"columns": ("level0",)})
    yield row("Vectors with Reuters too", WINDOW, "reuters")
    yield row("Vectors by the paper's recipe", WINDOW, "paper")
    yield row("gensim's word2vec", WINDOW, "word2vec")
    yield row("Ensemble of three", WINDOW, settings={"ensemble": 3})
    if "pos" in files:
        yield row("Cascade from POS", ("chunk", "ner"), cascade=[run("pos")["model"]])
    if "ner" in files:
        yield row("Gazetteer", ("ner",), gazetteers=[gazetteer()])
    if len(together := {task: files[task] for task in WINDOW if task in files}) > 1:
        scores = trained(together, "paper", QUICK, vectors=vectors(ours))["test"]
        yield ["Multi-task", *(f"{scores[task]:.2f}" if task in scores else "" for task in files)]


if __name__ == "__main__":
    given = with_files(parser(__doc__))
    found = [row for row in rows(given.files, given.vectors or "default") if any(row[1:])]
    print_table(["Setting", *given.files], found)
