"""The `wordbreed arabic` commands as functions: from files to a model, lists or a gazetteer.

Each reads and checks all its input before any long work.
"""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...infra.errors import InputError, require
from ...infra.messages import say
from ...infra.storage.user_files import Location, check_output, parent_and_name
from ...tagging.arabic.features.names import read_lexicon
from ...tagging.arabic.features.titles import names_in
from ...tagging.arabic.projection.alignment import find_aligner
from ...tagging.arabic.projection.lists import Lists
from ...tagging.arabic.projection.parallel import SentencePair, read_parallel, read_tmx
from ...tagging.arabic.projection.projecting import project
from ...tagging.arabic.segments import attach
from ...tagging.arabic.settings import AnalyserSettings, arabic_preset
from ...tagging.arabic.systems.analyser import Analyser, fit_analyser
from ...tagging.arabic.systems.base import NER, ArabicTagger
from ...tagging.arabic.systems.fitting import ArabicResources, fit_arabic
from ...tagging.arabic.treebanks.treebank import read_analyses, read_treebank
from ...tagging.features.arabic_spelling import SPLITTER
from ...tagging.features.gazetteer import read_gazetteer
from ...tagging.files.labelled import read_sentences
from ...tagging.model_folder import load_tagger, open_destination, save_tagger
from ...tagging.sentence import Sentence
from ...vectors.formats.loading import load
from ..settings.decoding import Overrides, decode_onto


def train_arabic(
    train: Location,
    out: Location,
    settings: Overrides = (),
    *,
    dev: Location | None = None,
    column: int | str | None = None,
    vectors: Sequence[Location] = (),
    gazetteers: Sequence[Location] = (),
    lists: Location | None = None,
    lexicon: Location | None = None,
    analyser: Location | None = None,
    analysis: Location | None = None,
    dev_analysis: Location | None = None,
    preset: str = "default",
    config: str | Path | None = None,
    force: bool = False,
) -> ArabicTagger:
    """Train an Arabic NER model. `analysis` and `dev_analysis` are the user's own analyses."""
    chosen = decode_onto(arabic_preset(preset), [], config, settings)
    paired = bool(dev_analysis) == bool(dev and analysis)
    require(paired, "--dev-analysis", dev_analysis, "give it with --dev and --analysis, and only then")
    folder = open_destination(out, force)
    labelled = _labelled(train, column, analysis), _labelled(dev, column, dev_analysis) if dev else None
    resources = ArabicResources(
        gazetteers=[list(read_gazetteer(source, SPLITTER)) for source in gazetteers],
        lists=Lists.load(lists) if lists else Lists(),
        lexicon=read_lexicon(lexicon) if lexicon else {},
        analyser=_analyser(analyser) if analyser else None,
        vectors=[load(each) for each in ([vectors] if isinstance(vectors, str | os.PathLike) else vectors)],
    )
    tagger = fit_arabic(*labelled, chosen, resources, folder)
    save_tagger(tagger, out)
    return tagger


def train_arabic_analyser(
    treebanks: Sequence[Location],
    out: Location,
    settings: Overrides = (),
    *,
    vectors: Sequence[Location] = (),
    config: str | Path | None = None,
    force: bool = False,
) -> Analyser:
    """Learn clitics, POS, morphology, glosses and a parser from CoNLL-U files."""
    chosen = decode_onto(AnalyserSettings(), [], config, settings)
    folder = open_destination(out, force)
    trees = [tree for path in treebanks for tree in read_treebank(path)]
    say(f"{len(trees):,} sentences, {sum(map(len, trees)):,} words")
    analyser = fit_analyser(trees, [load(each) for each in vectors], chosen, folder)
    save_tagger(analyser, out)
    return analyser


def project_to_arabic(
    out: Location,
    *,
    english: Sequence[Location] = (),
    arabic: Sequence[Location] = (),
    tmx: Sequence[Location] = (),
    tagger: Location | None = None,
    alignments: Sequence[Location] = (),
    classes: Mapping[str, str] | None = None,
    analyser: Location | None = None,
    analyses: Sequence[Location] = (),
    force: bool = False,
) -> Lists:
    """Project English named entities, and write their lists. With no `tagger`, the English is tagged."""
    require(bool(arabic or tmx), "--arabic", [], "give it with --english, or give --tmx")
    for option, given in (("--english", english), ("--alignments", alignments), ("--analysis", analyses)):
        enough = len(given) == len(arabic) or not (given or option == "--english")
        require(enough, option, list(map(str, given)), "give one for each --arabic")
    require(bool(tagger) or not tmx, "--tagger", None, "TMX has no tags, so give an English NER model")
    _check_file(out, force)
    if tmx or not alignments:
        find_aligner()
    ner = load_tagger(tagger) if tagger else None
    require(not ner or NER in ner.tasks, "--tagger", tagger, "give a model of the task `ner`")
    parser = _analyser(analyser) if analyser else None
    read: list[SentencePair] = []
    for index, files in enumerate(zip(english, arabic, strict=True)):
        corpus = read_parallel(*files, alignments[index] if alignments else None, tagged=not tagger)
        if analyses:
            _attach([pair.arabic for pair in corpus if pair.arabic.words], analyses[index])
        read += corpus
    read += [pair for path in tmx for pair in read_tmx(path)]
    lists = project(read, classes or {}, ner, parser)
    _write(out, lists.to_bytes())
    return lists


def mine_arabic_names(run: Location, out: Location, *, force: bool = False) -> Counter[str]:
    """Write a gazetteer from the titles of a run's Wikipedia articles, and count its classes."""
    from ...data.documents.stage import document_texts
    from ...infra.storage.opening import open_store
    from ..run_folder.manifest import Manifest

    _check_file(out, force)
    store = open_store(os.fspath(run))
    stage = Manifest.read(store).stage(store, "documents")
    articles = zip(document_texts(store, stage, "title"), document_texts(store, stage), strict=True)
    names = sorted(set(names_in(articles)))
    if not names:
        raise InputError(f"{os.fspath(run)} has no Arabic titles. Give a run on Arabic Wikipedia.")
    _write(out, "".join(f"{label}\t{name}\n" for label, name in names).encode())
    return Counter(label for label, _ in names)


def _labelled(path: Location, column: int | str | None, analysis: Location | None) -> list[Sentence]:
    sentences = [Sentence(each.words, {NER: each.tags[NER]}) for each in read_sentences(path, NER, column)]
    if analysis:
        _attach(sentences, analysis)
    return sentences


def _attach(sentences: list[Sentence], path: Location) -> None:
    attach(sentences, read_analyses(path), os.fspath(path))


def _analyser(folder: Location) -> Analyser:
    analyser = load_tagger(folder)
    remedy = "give what `wordbreed arabic analyser` wrote"
    require(isinstance(analyser, Analyser), "--analyser", os.fspath(folder), remedy)
    assert isinstance(analyser, Analyser)
    return analyser


def _check_file(path: Location, force: bool) -> None:
    store, name = parent_and_name(path)
    require(force or not store.is_file(name), "--out", os.fspath(path), "add --force to replace that file")
    check_output(store, name, force, "arabic")


def _write(path: Location, data: bytes) -> None:
    """Lists and gazetteers are files that people edit, so another one that is there is kept."""
    store, name = parent_and_name(path)
    with store.writing(name) as draft:
        draft.write_bytes(data)
        if store.read(name) not in (None, data):
            store.set_aside(name)
