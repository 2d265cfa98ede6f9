"""spaCy's own tagger and NER, trained by `spacy train` with the settings that it recommends for a CPU."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import cpu_seconds_of
from wordbreed.tagging.schemes import iobes, spans_of
from wordbreed.tagging.sentence import Sentence

COMPONENTS = {"pos": "tagger", "ner": "ner"}
SENTENCES_A_DOCUMENT = 10  # as spaCy advises


def train(
    task: str, language: str, train: list[Sentence], dev: list[Sentence], out: Path, settings: dict
) -> float:
    """Write `model-best` and `model-last` into `out`, and return the CPU seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        config, paths = Path(scratch, "config.cfg"), {}
        command = [sys.executable, "-m", "spacy", "init", "config", config, "-l", language]
        subprocess.run([*command, "-p", COMPONENTS[task]], check=True, capture_output=True)
        for name, sentences in (("train", train), ("dev", dev)):
            paths[f"paths.{name}"] = path = Path(scratch, f"{name}.spacy")
            _write_documents(task, sentences, language, path)
        options = (f"--{name}={value}" for name, value in (paths | settings).items())
        return cpu_seconds_of("-m", "spacy", "train", config, "--output", out, *options)


def tag(nlp, task: str, gold: list[Sentence]) -> list[Sentence]:
    """Tag the given words, in documents like those that it was trained on."""
    found, documents = [], nlp.pipe(_documents(nlp.vocab, gold))
    for start, document in zip(range(0, len(gold), SENTENCES_A_DOCUMENT), documents, strict=True):
        first = 0
        for sentence in gold[start : start + SENTENCES_A_DOCUMENT]:
            part = document[first : first + len(sentence.words)]
            names = [(each.start - first, each.end - first, each.label_) for each in part.ents]
            tags = [token.tag_ for token in part] if task == "pos" else iobes(names, len(part))
            found.append(Sentence(sentence.words, {task: tags}))
            first = part.end
    return found


def _documents(vocab, sentences: list[Sentence], task: str | None = None):
    """With their sentences' starts, which no name crosses, and with the tags of `task`."""
    from spacy.tokens import Doc, Span

    docs = []
    for sentence in sentences:
        starts, tags = [at == 0 for at in range(len(sentence.words))], sentence.tags.get(task)
        docs.append(
            doc := Doc(vocab, sentence.words, tags=tags if task == "pos" else None, sent_starts=starts)
        )
        if task == "ner":
            doc.ents = [Span(doc, *span) for span in spans_of(tags)]
    return (
        Doc.from_docs(docs[at : at + SENTENCES_A_DOCUMENT])
        for at in range(0, len(docs), SENTENCES_A_DOCUMENT)
    )


def _write_documents(task: str, sentences: list[Sentence], language: str, path: Path) -> None:
    import spacy
    from spacy.tokens import DocBin

    DocBin(docs=_documents(spacy.blank(language).vocab, sentences, task)).to_disk(path)
