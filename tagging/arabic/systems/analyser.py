"""An analyser learnt from treebanks, for users who have no tools of their own.

One network tags each word with its cut into clitics, and its stem's POS and morphology. Clitics get their
commonest analysis and stems their commonest gloss, and UDPipe parses the segments.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar
from zlib import crc32

from ....data.text.normaliser import Normaliser
from ....infra.records import Record
from ....infra.storage.store import Store
from ....vectors.table import Vectors
from ...features.arabic_spelling import SPLITTER, fold, key, letters, stored_splitter
from ...inference.model_files import ModelFiles
from ...sentence import Sentence
from ..features.groups import Features
from ..segments import COLUMNS, NOTHING, Segment, describe, stem_among
from ..settings import AnalyserSettings
from ..treebanks.cuts import WHOLE, apply_cut, cut_of
from ..treebanks.dependencies import add_syntax
from ..treebanks.parser import Parser, train_parser
from ..treebanks.treebank import Word
from .network import ArabicNetwork, fit_network

Tree = list[Word]
LEAST_USES = 3


@dataclass
class Analyser:
    network: ArabicNetwork
    clitics: dict[str, list[str]]
    """Each clitic's POS and morphology."""
    glosses: dict[str, str]
    parser: Parser | None
    training: Record = field(default_factory=dict)
    kind = "arabic-analyser"
    tasks: ClassVar[list[str]] = list(COLUMNS)
    needs: ClassVar[list[str]] = []
    normaliser: Normaliser = SPLITTER

    def annotate(self, sentences: Sequence[Sentence]) -> None:
        tagged = [Sentence(each.words) for each in sentences]
        self.network.run(tagged)
        for sentence, found in zip(sentences, tagged, strict=True):
            morphology = found.tags.get("morphology", [NOTHING] * len(found.words))
            rows = zip(found.words, found.tags["cut"], found.tags["pos"], morphology, strict=True)
            words = [self._segments(*row) for row in rows]
            segments = [segment for word in words for segment in word]
            if self.parser:
                self.parser.parse(segments)
            add_syntax(segments)
            describe(sentence, words)

    def _segments(self, word: str, cut: str, pos: str, morphology: str) -> list[Segment]:
        before, stem, after = apply_cut(word, cut)
        segments = [Segment(form, *self.clitics.get(form, ())) for form in before + after]
        segments.insert(len(before), Segment(stem, pos, morphology, self.glosses.get(fold(stem), NOTHING)))
        return segments


def fit_analyser(
    trees: Sequence[Tree], tables: Sequence[Vectors], settings: AnalyserSettings, folder: Store
) -> Analyser:
    """Train an analyser, and score it on held-out sentences. Those with no morphology or heads help too."""
    sentences = list(map(_sentence, trees))
    for task, plain in (("cut", WHOLE), ("morphology", NOTHING)):
        uses = Counter(tag for each in sentences for tag in each.tags[task])
        for each in sentences:
            each.tags[task] = [tag if uses[tag] >= LEAST_USES else plain for tag in each.tags[task]]
    held = _held_out(sentences, settings.network.dev_share)
    parts: list[dict[str, list[Sentence]]] = [defaultdict(list), defaultdict(list)]
    for sentence, is_held in zip(sentences, held, strict=True):
        for task, tags in sentence.tags.items():
            if set(tags) != {NOTHING}:
                parts[is_held][task].append(sentence)
    dev = {task: parts[1][task] for task in parts[0] if parts[1][task]}
    network = fit_network(parts[0], dev, settings.network, tables, Features(), (), folder)
    analyser = Analyser(network, *_commonest(trees), None, {"dev": network.training["dev"]})
    parsed: list[list[list[Segment]]] = [[], []]
    for tree, is_held in zip(trees, held, strict=True):
        segments = [segment for word in tree for segment in word.segments]
        if all(segment.head is not None for segment in segments):
            parsed[is_held].append(segments)
    if parsed[0] and settings.parser_epochs:
        analyser.parser = train_parser(parsed[0], settings.parser_epochs)
        if parsed[1]:
            analyser.training["dev"]["heads"] = _attachment(analyser.parser, parsed[1])
    return analyser


def _sentence(tree: Tree) -> Sentence:
    tags: dict[str, list[str]] = {"cut": [], "pos": [], "morphology": []}
    for form, segments in tree:
        stem = stem_among(segments)
        tags["cut"].append(cut_of(form, [segment.form for segment in segments], stem))
        tags["pos"].append(segments[stem].pos)
        tags["morphology"].append(segments[stem].morphology)
    return Sentence([word.form for word in tree], tags)


def _held_out(sentences: Sequence[Sentence], share: float) -> list[bool]:
    """By a sentence's first letters, so that one that two treebanks share falls on one side."""
    return [crc32(letters("".join(each.words[:12]))[:20].encode()) < share * 2**32 for each in sentences]


def _commonest(trees: Sequence[Tree]) -> tuple[dict[str, list[str]], dict[str, str]]:
    tags, bundles, glosses = (Counter[tuple[str, str]]() for _ in range(3))
    for _, segments in (word for tree in trees for word in tree):
        stem = segments[stem_among(segments)]
        glosses[fold(stem.form), stem.gloss] += 1
        for clitic in (each for each in segments if each is not stem):
            tags[key(clitic.form), clitic.pos] += 1
            bundles[key(clitic.form), clitic.morphology] += 1
    pos, morphology, gloss = (
        dict(pair for pair, _ in reversed(counts.most_common()) if pair[1] != NOTHING)
        for counts in (tags, bundles, glosses)
    )
    return {form: [tag, morphology.get(form, NOTHING)] for form, tag in pos.items()}, gloss


def _attachment(parser: Parser, trees: Sequence[list[Segment]]) -> float:
    """The percentage of heads that are right, given the treebank's own segments and tags."""
    right = 0
    for gold in trees:
        parser.parse(found := [replace(segment) for segment in gold])
        right += sum(ours.head == theirs.head for ours, theirs in zip(found, gold, strict=True))
    return 100 * right / sum(map(len, trees))


def write(analyser: Analyser, files: ModelFiles) -> Record:
    return {
        "network": files.write_tagger(analyser.network),
        "clitics": analyser.clitics,
        "glosses": files.write_json("glosses", analyser.glosses),
        "parser": analyser.parser and files.write_bytes("parser", ".udpipe", analyser.parser.serialised),
        "training": analyser.training,
        "normaliser": analyser.normaliser.to_record(),
    }


def read(record: Record, files: ModelFiles) -> Analyser:
    return Analyser(
        files.tagger(record["network"]),
        record["clitics"],
        files.json(record["glosses"]),
        record["parser"] and Parser(files.path(record["parser"]).read_bytes()),
        record["training"],
        stored_splitter(record),
    )
