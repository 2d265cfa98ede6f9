"""Arabic NER on ANERcorp (news) and AQMAR (Wikipedia): the paper's table, our network, and speed.

    python -m benchmarks.taggers.arabic

It resumes: resources, models and each system's answers are kept in the cache. It needs eflomal.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import time
from dataclasses import replace
from functools import cache

import numpy as np

import wordbreed
from benchmarks.common import cached, print_table
from benchmarks.peers.arabic_crf import PARAMETERS, PlainCrf, train_crf
from benchmarks.taggers import arabic_resources as resources
from wordbreed.tagging.arabic.projection.lists import Lists
from wordbreed.tagging.arabic.settings import EXTENDED, SETS, arabic_preset
from wordbreed.tagging.arabic.systems.base import NER
from wordbreed.tagging.arabic.systems.fitting import ArabicResources, fit_arabic
from wordbreed.tagging.arabic.systems.selection import ClassifierTrials, fit_classifiers
from wordbreed.tagging.features.arabic_spelling import fold, key
from wordbreed.tagging.features.gazetteer import read_gazetteer
from wordbreed.tagging.files.labelled import read_sentences
from wordbreed.tagging.model_folder import save_tagger
from wordbreed.tagging.schemes import spans_of
from wordbreed.tagging.sentence import Sentence

TESTS = {"anercorp": ("test", "test-camel"), "aqmar": ("test",)}
DEFAULT = arabic_preset()
FIXED = replace(DEFAULT, select=False, learner="svm")
NETWORKS = {"Network, default": DEFAULT, "Network, accurate": arabic_preset("accurate")}
PAPER = {"EXTENDED": "extended", "All but syntactic": "no_syntax", "BASE": "base"}
UNSELECTED = "All features, by SVMs, with no selection"
JOINED = "aqmar+dev"
"""AQMAR's dev file is a third of its labels outside test, so some systems also learn from both files."""
SYSTEMS = ("Frequency baseline", "Plain CRF", *reversed(PAPER), UNSELECTED, *NETWORKS)
RESAMPLES, SPEED_RUNS = 2000, 3


@cache
def labelled(corpus: str, part: str) -> list[Sentence] | None:
    path = resources.ARABIC / corpus.removesuffix("+dev") / f"{part}.txt.gz"
    return read_sentences(path, NER) if path.exists() else None


@cache
def given() -> ArabicResources:
    return ArabicResources(
        [wordbreed.load(resources.run())],
        [list(read_gazetteer(path)) for path in resources.gazetteers()],
        Lists.load(resources.lists()),
        analyser=wordbreed.load_tagger(resources.analyser()),
    )


@cache
def analysed(corpus: str, part: str) -> tuple[list[Sentence], float]:
    """The sentences with their analyses, and the seconds that those took."""

    def measure() -> dict:
        copies, start = [Sentence(each.words, dict(each.tags)) for each in sentences], time.process_time()
        given().analyser.annotate(copies)
        return {"seconds": time.process_time() - start, "tags": [each.tags for each in copies]}

    if corpus == JOINED:
        parts = [
            analysed("aqmar", each) for each in {"train": ("train", "dev"), "dev": ()}.get(part, (part,))
        ]
        return [each for found, _ in parts for each in found], sum(seconds for _, seconds in parts)
    sentences = labelled(corpus, part) or []
    row = cached("arabic-analysed", [corpus, part], measure)
    return [Sentence(each.words, tags) for each, tags in zip(sentences, row["tags"], strict=True)], row[
        "seconds"
    ]


@cache
def trials(corpus: str) -> ClassifierTrials:
    train, dev = analysed(corpus, "train")[0], analysed(corpus, "dev")[0]
    return ClassifierTrials(train, dev, given().features(analysed=True), DEFAULT.dev_share)


def model(corpus: str, system: str) -> os.PathLike:
    return resources.FOLDER / f"{corpus}-{''.join(filter(str.isalpha, system.lower()))}"


def train(corpus: str, system: str):
    sentences, dev = analysed(corpus, "train")[0], analysed(corpus, "dev")[0]
    if system == "Plain CRF":
        train_crf(sentences, model(corpus, system))
        return PlainCrf(model(corpus, system))
    if system in PAPER:
        tagger = fit_classifiers(trials(corpus), SETS[PAPER[system]], DEFAULT, with_dev=not dev)
        tagger.analyser = given().analyser
    elif system == UNSELECTED:
        return fit_classifiers(trials(corpus), EXTENDED, FIXED, with_dev=not dev)
    elif system in EXTENDED or system == "word":
        return fit_classifiers(trials(corpus), [system] * (system != "word"), FIXED, with_dev=False)
    elif system in NETWORKS:
        tagger = fit_arabic(sentences, dev, NETWORKS[system], replace(given(), analyser=None))
    else:
        tagger = fit_arabic(sentences, dev, replace(DEFAULT, system="frequency"), ArabicResources())
    save_tagger(tagger, model(corpus, system))
    return tagger


@cache
def answers(corpus: str, system: str) -> dict:
    """Each test file's entities, and the CPU seconds of training."""

    def measure() -> dict:
        given(), analysed(corpus, "train"), analysed(corpus, "dev")
        start = time.process_time()
        tagger = train(corpus, system)
        row = {"seconds": time.process_time() - start, "training": tagger.training}
        for part in TESTS.get(corpus, ("test",)):
            found = [Sentence(each.words, each.tags | {NER: []}) for each in analysed(corpus, part)[0]]
            tagger.annotate(found)
            row[part] = [spans_of(each.tags[NER]) for each in found]
        return row

    settings = PARAMETERS if system == "Plain CRF" else NETWORKS.get(system, DEFAULT.dev_share)
    return cached("arabic-answers", [corpus, system, settings], measure)


def resampled(corpus: str, system: str, part: str = "test", label: str | None = None) -> np.ndarray:
    """F1, then F1 on each resampling of the sentences. All systems get the same resamplings."""
    counts = []
    for gold, found in zip(labelled(corpus, part), answers(corpus, system)[part], strict=True):
        right, ours = (
            {tuple(span) for span in spans if label in (None, span[2])}
            for spans in (spans_of(gold.tags[NER]), found)
        )
        counts.append((2 * len(right & ours), len(right) + len(ours)))
    size = len(counts)
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    twice_correct, both = (np.vstack([np.ones(size), draws]) @ counts).T
    return 100 * twice_correct / np.maximum(both, 1)


def shown(scores: np.ndarray, sign: str = "") -> str:
    low, high = np.percentile(scores[1:], [2.5, 97.5])
    return f"{scores[0]:{sign}.1f} ({low:.1f} to {high:.1f})"


def gains(name: str, system: str, over: str) -> list[str]:
    return [name, *(shown(resampled(corpus, system) - resampled(corpus, over), "+") for corpus in TESTS)]


def speeds() -> None:
    """From raw text to tags. Each run loads its model afresh, and reads each sentence once."""
    parts = ("ntrex", "flores")
    lines = [line for name in parts for line in resources.rows(f"parallel/{name}.ar.gz")]
    best: dict[str, float] = {}
    for run in range(SPEED_RUNS):
        for system in ("Plain CRF", *NETWORKS, *["EXTENDED"] * (run == 0)):
            folder = model("anercorp", system)
            tagger = PlainCrf(folder) if system == "Plain CRF" else wordbreed.load_tagger(folder)
            list(wordbreed.tag(tagger, resources.rows("parallel/un.ar.gz")[:20]))  # start-up is not timed
            key.cache_clear(), fold.cache_clear()
            start = time.process_time()
            words = sum(len(each.words) for each in wordbreed.tag(tagger, lines))
            best[system] = max(best.get(system, 0), words / (time.process_time() - start))
    rows = [[name, f"{speed:,.0f}", f"{speed / best['Plain CRF']:.2f}"] for name, speed in best.items()]
    table([f"System, on {words:,} words", "Words per CPU second", "Times the CRF"], rows)


def table(header: list[str], rows: list[list[str]]) -> None:
    print_table(header, rows)
    print()


def main() -> None:
    given()
    for corpus in TESTS:
        answers(corpus, "EXTENDED")  # first, so that its time includes all its trials
    files = [(corpus, part) for corpus in TESTS for part in TESTS[corpus]]
    rows = [
        [system, *(shown(resampled(corpus, system, part)) for corpus, part in files)] for system in SYSTEMS
    ]
    table(["F1 (95% interval)", *(" ".join(each) for each in files)], rows)
    steps = [("All but syntactic", "BASE"), ("EXTENDED", "BASE")]
    table(["Gain", *TESTS], [gains(f"{system} over {over}", system, over) for system, over in steps])
    alone = ["The word alone", *(shown(resampled(corpus, "word")) for corpus in TESTS)]
    table(["One group beside the word, by SVMs", *TESTS], [alone, *(gains(g, g, "word") for g in EXTENDED)])
    for corpus in TESTS:
        labels = sorted(
            {span.label for each in labelled(corpus, "test") for span in spans_of(each.tags[NER])}
        )
        rows = [
            [system, *(shown(resampled(corpus, system, label=each)) for each in labels)] for system in SYSTEMS
        ]
        classes = answers(corpus, "EXTENDED")["training"]["classes"]
        table(
            [corpus, *labels], [*rows, ["EXTENDED's learner", *(classes[each]["learner"] for each in labels)]]
        )
    analysis = {corpus: sum(analysed(corpus, part)[1] for part in ("train", "dev")) for corpus in TESTS}
    rows = [
        [system, *(f"{answers(c, system)['seconds'] + analysis[c] * (system in PAPER):.0f}" for c in TESTS)]
        for system in ("Plain CRF", "EXTENDED", *NETWORKS)
    ]
    table(["CPU seconds to train, with analysis and selection", *TESTS], rows)
    speeds()
    rows = [[system, shown(resampled(JOINED, system))] for system in ("Plain CRF", "EXTENDED", *NETWORKS)]
    table(["Trained on AQMAR's train and dev", "F1 on its test"], rows)
    for name, report in resources.built.items():
        print(f"{name}: {report}")


if __name__ == "__main__":
    main()
