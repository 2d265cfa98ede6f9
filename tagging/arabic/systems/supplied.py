"""A tagger that is given the user's own analyses: a file with one for each sentence, in order."""

import os
from collections.abc import Sequence

from ....infra.errors import InputError, SettingsError
from ....infra.storage.user_files import Location
from ...inference.tagger import Tagger
from ...sentence import Sentence
from ..segments import attach
from ..treebanks.treebank import read_analyses
from .base import NER, ArabicTagger


class WithAnalyses:
    def __init__(self, tagger: Tagger, path: Location) -> None:
        if not (isinstance(tagger, ArabicTagger) and tagger.features.analysed):
            raise SettingsError(
                "--analysis goes with one Arabic model that was trained with analyses. Leave it out."
            )
        self.tagger, self.source, self.analyses, self.used = tagger, os.fspath(path), read_analyses(path), 0
        self.tasks, self.needs, self.normaliser = tagger.tasks, tagger.needs, tagger.normaliser

    def annotate(self, sentences: Sequence[Sentence]) -> None:
        copies = [Sentence(each.words) for each in sentences]
        filled = [each for each in copies if each.words]
        analyses = self.analyses[self.used : self.used + len(filled)]
        attach(filled[: len(analyses)], analyses, self.source, self.used + 1)
        if len(analyses) < len(filled):
            raise InputError(
                f"{self.source} analyses only {len(self.analyses):,} sentences, and the text goes on. "
                "Give one analysis for each."
            )
        self.used += len(filled)
        self.tagger.annotate(copies)
        for sentence, copy in zip(sentences, copies, strict=True):
            sentence.tags[NER] = copy.tags[NER]
