"""The window network for Arabic, given `WordInputs`, the stem's spelling and the paper's features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...infra.records import Record
from ...lm.vectors.native_format import read_native, write_native
from ...lm.vectors.table import Vectors
from ..block import Block
from ..codes import Indices
from ..models import Files
from ..sentence import Sentence
from ..settings import TaggerSettings
from ..tagger import NetworkTagger
from ..word_vectors import ByteVectors
from .base import NAMES, ArabicTagger, read_shared, write_shared
from .features import Column, Features
from .word_inputs import WordInputs

WEAK_LETTERS = "اويةمتنء"
PATTERN = {letter: "-" for letter in range(0x621, 0x64B) if chr(letter) not in WEAK_LETTERS}
"""With its other consonants blanked, a native word shows its pattern, and a foreign one that it has none."""


class _Prepared(Block):
    """A block whose columns are ready, and never become lists of strings."""

    columns: dict[str, Column]

    def column(self, name: str) -> tuple[list[str], Indices]:
        return (
            (self.columns[name].values, self.columns[name].places)
            if name in self.columns
            else super().column(name)
        )


@dataclass(kw_only=True)
class ArabicNetwork(ArabicTagger):
    groups: list[str]
    network: NetworkTagger
    kind = "arabic-network"

    def names(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        self.run(sentences)
        return [each.tags[NAMES] for each in sentences]

    def run(self, sentences: Sequence[Sentence]) -> None:
        """Fill in each task of the network."""
        block = _Prepared(sentences)
        block.columns = {}
        block.columns = _columns(block, self.network.encoder.vectors, self.features, self.groups)
        self.network.annotate_block(block)


def _columns(
    block: Block, inputs: Vectors | None, features: Features, groups: Sequence[str]
) -> dict[str, Column]:
    columns = [column for group in groups for column in features.columns(group, block)]
    if isinstance(inputs, WordInputs):
        readings = list(map(inputs.reading, block.words))
        for name, values in {
            "proclitics": [proclitics for proclitics, _ in readings],
            "stem_start": [stem[:3] for _, stem in readings],
            "stem_pattern": [stem.translate(PATTERN) for _, stem in readings],
        }.items():
            columns.append(Column(name, values, block.word_of_token))
    return {f"input.{column.name}": column for column in columns}


def fit_network(
    train: Mapping[str, Sequence[Sentence]],
    dev: Mapping[str, Sequence[Sentence]] | None,
    settings: TaggerSettings,
    tables: Sequence[Vectors],
    features: Features,
    groups: Sequence[str],
    sides: Sequence[str] = (),
) -> ArabicNetwork:
    """`sides` are columns that it learns to predict beside its tasks, and so need not be given later."""
    from ..training import Resources, fit

    inputs = WordInputs.from_tables(tables, settings.compose) if tables else None
    names: list[str] = []

    def with_columns(task: str, sentences: Sequence[Sentence]) -> list[Sentence]:
        block = Block(sentences)
        columns = _columns(block, inputs, features, groups)
        names[:] = columns
        flat = {name: np.array(each.values, object)[each.places].tolist() for name, each in columns.items()}
        return [
            Sentence(
                each.words,
                {name: values[first : first + len(each.words)] for name, values in flat.items()}
                | {name: each.tags[name] for name in (task, *sides)},
            )
            for first, each in zip(block.starts.tolist(), sentences, strict=True)
        ]

    parts = [{task: with_columns(task, each) for task, each in part.items()} for part in (train, dev or {})]
    network = fit(parts[0], parts[1], replace(settings, columns=tuple(names)), Resources(inputs))
    return ArabicNetwork(features=features, groups=list(groups), network=network, training=network.training)


def write(tagger: ArabicNetwork, files: Files) -> Record:
    network, inputs, others = tagger.network, tagger.network.encoder.vectors, []
    if isinstance(inputs, WordInputs):
        network = replace(network, encoder=replace(network.encoder, vectors=inputs.own))
        others = [
            files.write("vectors", ".safetensors", partial(write_native, vectors=each))
            for each in inputs.others
        ]
    return {
        **write_shared(tagger, files),
        "groups": tagger.groups,
        "network": files.write_tagger(network),
        "other_vectors": others,
    }


def read(record: Record, files: Files) -> ArabicNetwork:
    network: NetworkTagger = files.tagger(record["network"])
    if network.encoder.vectors is not None:
        others = [read_native(files.path(name), name, ByteVectors) for name in record["other_vectors"]]
        network.encoder.vectors = WordInputs.joining(network.encoder.vectors, others)
    return ArabicNetwork(**read_shared(record, files), groups=record["groups"], network=network)
