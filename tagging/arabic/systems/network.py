"""The window network for Arabic, given `WordInputs`, the stem's spelling and the paper's features."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ....infra.records import Record
from ....vectors.formats.native_format import read_native, write_native
from ....vectors.table import Vectors
from ...features.batch import SentenceBatch
from ...features.word_vectors import ByteVectors
from ...inference.model_files import ModelFiles
from ...inference.tagger import NetworkTagger
from ...sentence import Sentence
from ...settings import TaggerSettings
from ..features.groups import Column, Features
from ..features.word_inputs import PROCLITICS, WordInputs
from ..spelling import CLITIC_CLUSTERS, NORMALISER
from .base import NER, ArabicTagger, read_shared, write_shared

# With these blanked, a native word shows its pattern; a foreign one has none.
STRONG_CONSONANT = re.compile("(?![اويةمتنء])[\u0621-\u064a]")


@dataclass(kw_only=True)
class ArabicNetwork(ArabicTagger):
    groups: list[str]
    network: NetworkTagger
    kind = "arabic-network"

    def entity_tags(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        self.run(sentences)
        return [each.tags[NER] for each in sentences]

    def run(self, sentences: Sequence[Sentence]) -> None:
        """Fill in each task of the network."""
        batch = SentenceBatch(sentences)
        columns = _columns(batch, self.network.encoder.vectors, self.features, self.groups)
        batch.ready_columns = {name: (each.values, each.places) for name, each in columns.items()}
        self.network.annotate_batch(batch)


def _columns(
    batch: SentenceBatch, inputs: Vectors | None, features: Features, groups: Sequence[str]
) -> dict[str, Column]:
    columns = [column for group in groups for column in features.columns(group, batch)]
    if isinstance(inputs, WordInputs):
        rows, stems = inputs.stems_of(batch.keys(NORMALISER))
        for name, values, places in (
            ("proclitics", CLITIC_CLUSTERS, rows[:, PROCLITICS][batch.word_of_token]),
            ("stem_start", [stem[:3] for stem in stems], batch.word_of_token),
            ("stem_pattern", STRONG_CONSONANT.sub("-", "\n".join(stems)).split("\n"), batch.word_of_token),
        ):
            columns.append(Column(name, values, places))
    return {f"input.{column.name}": column for column in columns}


def fit_network(
    train: Mapping[str, Sequence[Sentence]],
    dev: Mapping[str, Sequence[Sentence]] | None,
    settings: TaggerSettings,
    tables: Sequence[Vectors],
    features: Features,
    groups: Sequence[str],
) -> ArabicNetwork:
    """Train one network for the tasks of `train`, with the features of `groups` as further columns."""
    from ...training import Resources, fit

    inputs = WordInputs.from_tables(tables, settings.compose) if tables else None
    names: list[str] = []

    def with_columns(task: str, sentences: Sequence[Sentence]) -> list[Sentence]:
        batch = SentenceBatch(sentences)
        columns = _columns(batch, inputs, features, groups)
        names[:] = columns
        flat = {name: np.array(each.values, object)[each.places].tolist() for name, each in columns.items()}
        return [
            Sentence(
                each.words,
                {name: values[first : first + len(each.words)] for name, values in flat.items()}
                | {task: each.tags[task]},
            )
            for first, each in zip(batch.starts.tolist(), sentences, strict=True)
        ]

    parts = [{task: with_columns(task, each) for task, each in part.items()} for part in (train, dev or {})]
    network = fit(parts[0], parts[1], replace(settings, columns=tuple(names)), Resources(inputs))
    return ArabicNetwork(features=features, groups=list(groups), network=network, training=network.training)


def write(tagger: ArabicNetwork, files: ModelFiles) -> Record:
    network, inputs, stored = tagger.network, tagger.network.encoder.vectors, None
    if isinstance(inputs, WordInputs):
        network = replace(network, encoder=replace(network.encoder, vectors=inputs.own))
        writers = (partial(write_native, vectors=each) for each in inputs.others)
        stored = {
            "others": [files.write("vectors", ".safetensors", writer) for writer in writers],
            "stems": files.write_arrays(
                "stems", {"readings": inputs.readings, "stem_numbers": inputs.stem_numbers}
            ),
        }
    shared = write_shared(tagger, files)
    return {**shared, "groups": tagger.groups, "network": files.write_tagger(network), "inputs": stored}


def read(record: Record, files: ModelFiles) -> ArabicNetwork:
    network: NetworkTagger = files.tagger(record["network"])
    if (first := network.encoder.vectors) is not None:
        stored = record["inputs"]
        others = [read_native(files.path(name), name, ByteVectors) for name in stored["others"]]
        network.encoder.vectors = WordInputs.joining(first, others, **files.arrays(stored["stems"]))
    return ArabicNetwork(**read_shared(record, files), groups=record["groups"], network=network)
