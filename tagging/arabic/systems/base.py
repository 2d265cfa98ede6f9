"""What the Arabic taggers share: their features' resources, an analyser, and how those are stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ....data.text.normaliser import Normaliser
from ....infra.errors import SettingsError
from ....infra.records import Record
from ...features.arabic_spelling import SPLITTER, stored_splitter
from ...features.codes import CodeTable
from ...inference.model_files import ModelFiles
from ...inference.tagger import Tagger
from ...sentence import Sentence
from ..features.groups import Features
from ..projection.lists import Lists
from ..segments import is_analysed

NER = "ner"


@dataclass
class ArabicTagger:
    features: Features = field(default_factory=Features)
    analyser: Tagger | None = None
    training: Record = field(default_factory=dict)
    tasks: ClassVar[list[str]] = [NER]
    needs: ClassVar[list[str]] = []
    normaliser: Normaliser = field(default=SPLITTER, kw_only=True)

    def annotate(self, sentences: Sequence[Sentence]) -> None:
        for sentence in sentences:
            sentence.tags[NER] = []
        filled = [each for each in sentences if each.words]
        copies = filled
        if self.features.analysed:
            copies = [Sentence(each.words, dict(each.tags)) for each in filled]
            require_analysed(copies, self.analyser)
        for sentence, tags in zip(filled, self.entity_tags(copies) if copies else [], strict=True):
            sentence.tags[NER] = tags

    def entity_tags(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """Give IOBES tags to sentences that have words and, if the features need it, an analysis."""
        raise NotImplementedError


def require_analysed(sentences: Sequence[Sentence], analyser: Tagger | None) -> None:
    if bare := [each for each in sentences if not is_analysed(each)]:
        if analyser is None:
            raise SettingsError(
                "This model learnt from your own tools' analyses, so it needs them here too. "
                "Give --analysis FILE, or train it with --analyser."
            )
        analyser.annotate(bare)


def write_shared(tagger: ArabicTagger, files: ModelFiles) -> Record:
    features = tagger.features
    tables = enumerate(features.gazetteers)
    arrays = {f"{number}.{part}": array for number, table in tables for part, array in vars(table).items()}
    return {
        "gazetteers": files.write_arrays("gazetteers", arrays),
        "lists": files.write_bytes("lists", ".json", features.lists.to_bytes()),
        "lexicon": files.write_json("lexicon", features.lexicon),
        "analysed": features.analysed,
        "analyser": tagger.analyser and files.write_tagger(tagger.analyser),
        "training": tagger.training,
        "normaliser": tagger.normaliser.to_record(),
    }


def read_shared(record: Record, files: ModelFiles) -> dict[str, Any]:
    arrays = files.arrays(record["gazetteers"])
    features = Features(
        [
            CodeTable(arrays[f"{number}.codes"], arrays[f"{number}.values"])
            for number in range(len(arrays) // 2)
        ],
        Lists.load(files.path(record["lists"])),
        files.json(record["lexicon"]),
        record["analysed"],
    )
    analyser = record["analyser"] and files.tagger(record["analyser"])
    return {
        "features": features,
        "analyser": analyser,
        "training": record["training"],
        "normaliser": stored_splitter(record),
    }
