"""Dependency parsing with UDPipe, from segments that already have their POS and morphology."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ufal import udpipe

from ....infra.errors import InputError
from ...features.arabic_spelling import fold
from ..segments import NOTHING, Segment

# Far smaller than UDPipe's defaults, which take hours on a full treebank.
OPTIONS = {
    "transition_system": "projective",
    "transition_oracle": "static",
    "structured_interval": 0,
    "embedding_form": 16,
    "embedding_upostag": 12,
    "embedding_feats": 8,
    "embedding_deprel": 8,
    "hidden_layer": 48,
    "single_root": 0,
}


def train_parser(trees: Iterable[Sequence[Segment]], epochs: int) -> "Parser":
    sentences, error = udpipe.Sentences(), udpipe.ProcessingError()
    for segments in trees:
        sentence = _sentence(segments)
        for number, segment in enumerate(segments, 1):
            sentence.setHead(number, (segment.head or 0) + 1, segment.relation)
        sentences.append(sentence)
    options = ";".join(f"{name}={value}" for name, value in {**OPTIONS, "iterations": epochs}.items())
    model = udpipe.Trainer.train(
        "morphodita_parsito", sentences, udpipe.Sentences(), "none", "none", options, error
    )
    if error.occurred():
        raise InputError(f"UDPipe cannot learn from this treebank: {error.message}")
    return Parser(model)


class Parser:
    def __init__(self, serialised: bytes) -> None:
        self.serialised = serialised
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "parser")).write_bytes(serialised)
            self._model = udpipe.Model.load(str(path))
        if self._model is None:
            raise InputError("UDPipe cannot load this model's parser. Train the analyser again.")

    def parse(self, segments: Sequence[Segment]) -> None:
        """Fill in `head` and `relation`."""
        sentence = _sentence(segments)
        self._model.parse(sentence, "beam_search=1")
        words = sentence.words
        for number, segment in enumerate(segments, 1):
            word = words[number]
            segment.head, segment.relation = word.head - 1, word.deprel


def _sentence(segments: Sequence[Segment]) -> Any:
    sentence = udpipe.Sentence()
    for segment in segments:
        word = sentence.addWord(fold(segment.form))
        word.upostag = segment.pos
        word.feats = "" if segment.morphology == NOTHING else segment.morphology
    return sentence
