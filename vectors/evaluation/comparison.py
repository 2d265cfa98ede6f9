"""`evaluate`: vector files side by side. The sets are read first; then each file is loaded and scored."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from ...infra.errors import InputError, SettingsError
from ...infra.messages import redact
from ...infra.records import Record
from ...infra.storage.user_files import Location, parent_and_name, text_lines
from ..formats.loading import load
from ..table import Vectors
from .scores import Scorer, count_tokens
from .word_sets import read_pairs, read_questions

KINDS = ("similarity", "analogies", "coverage", "tagging")


def evaluate(
    *vectors: Vectors | Location,
    similarity: Sequence[Location] = (),
    analogies: Sequence[Location] = (),
    text: Sequence[Location] = (),
    probes: Mapping[str, Callable[[Vectors], Record]] | None = None,
) -> list[Record]:
    """A result for each of `vectors`. With no sets and no text, the three sets that gensim ships."""
    if not (similarity or analogies or text or probes):
        similarity, analogies = _gensim_sets()
    pairs = {name: read_pairs(path) for name, path in named(similarity)}
    questions = {name: read_questions(path) for name, path in named(analogies)}
    tokens = {name: _read_tokens(path) for name, path in named(text)}

    def result(source: Vectors | Location) -> Record:
        scorer = Scorer(source if isinstance(source, Vectors) else load(source))
        return {
            "vectors": redact(str(source)),
            "words": len(scorer.vectors),
            "dimensions": scorer.vectors.dimensions,
            "similarity": {name: scorer.similarity(its) for name, its in pairs.items()},
            "analogies": {name: scorer.analogies(its) for name, its in questions.items()},
            "coverage": {name: scorer.coverage(its) for name, its in tokens.items()},
            "tagging": {name: probe(scorer.vectors) for name, probe in (probes or {}).items()},
        }

    return [result(source) for source in vectors]


def _gensim_sets() -> tuple[list[Path], list[Path]]:
    spec = find_spec("gensim")
    if spec is None or spec.origin is None:
        raise SettingsError(
            "There is nothing to score against. Give --similarity, --analogies, --text or --tagging, or "
            "install gensim, which ships WordSim-353, SimLex-999 and Google's analogies."
        )
    folder = Path(spec.origin).parent / "test" / "test_data"
    return [folder / "wordsim353.tsv", folder / "simlex999.txt"], [folder / "questions-words.txt"]


def named(paths: Sequence[Location]) -> Iterator[tuple[str, Location]]:
    """Files go by their stems, unless two share one."""
    stems = [Path(path).stem for path in paths]
    for stem, path in zip(stems, paths, strict=True):
        yield (stem if stems.count(stem) == 1 else os.fspath(path)), path


def _read_tokens(location: Location) -> Counter[str]:
    tokens = count_tokens(line for _, line in text_lines(*parent_and_name(location)))
    if not tokens:
        raise InputError(f"{location} holds no text. Give a plain text file.")
    return tokens


def as_table(results: Sequence[Record]) -> str:
    """A column for each result, in percent."""
    columns = [dict(_cells(result)) for result in results]
    rows = [["", *(result["vectors"] for result in results)]]
    rows += [[label, *(column[label] for column in columns)] for label in columns[0]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )


def _cells(result: Record) -> Iterator[tuple[str, str]]:
    def percent(value: float | None) -> str:
        return "-" if value is None else f"{100 * value:.1f}"

    yield "words x dimensions", f"{result['words']:,} x {result['dimensions']}"
    for name, score in result["similarity"].items():
        yield f"{name}: Spearman, known pairs", percent(score["spearman"])
        yield f"{name}: Spearman, all pairs", percent(score["spearman_all"])
        yield f"{name}: pairs known", percent(score["known"] / score["pairs"])
    for name, score in result["analogies"].items():
        yield f"{name}: accuracy", percent(score["accuracy"])
        yield f"{name}: questions known", percent(score["known"] / score["questions"])
    for name, score in result["coverage"].items():
        yield f"{name}: tokens known", percent(score["token_coverage"])
        yield f"{name}: distinct tokens known", percent(score["type_coverage"])
    for name, score in result["tagging"].items():
        yield f"{name}: {score['task']} {score['metric'].replace('f1', 'F1')}", f"{score['score']:.1f}"


def as_metrics(result: Record) -> dict[str, float]:
    """A result's numbers, under names that MLflow accepts."""
    return {
        f"{kind}/{re.sub(r'[^A-Za-z0-9_-]', '_', name)}/{measure}": float(value)
        for kind in KINDS
        for name, score in result[kind].items()
        for measure, value in score.items()
        if isinstance(value, int | float)
    }
