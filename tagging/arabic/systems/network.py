"""The general tagger, given the paper's features for Arabic as further columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....infra.records import Record
from ....infra.storage.store import Store
from ....vectors.table import Vectors
from ...features.arabic_stems import StemVectors
from ...features.batch import SentenceBatch
from ...inference.model_files import ModelFiles
from ...inference.tagger import NetworkTagger
from ...sentence import Sentence
from ...settings import TaggerSettings
from ..features.groups import Column, Features
from .base import NER, ArabicTagger, read_shared, write_shared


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
        columns = _columns(batch, self.features, self.groups)
        batch.ready_columns = {name: (each.values, each.places) for name, each in columns.items()}
        self.network.annotate_batch(batch)


def _columns(batch: SentenceBatch, features: Features, groups: Sequence[str]) -> dict[str, Column]:
    return {f"input.{column.name}": column for group in groups for column in features.columns(group, batch)}


def fit_network(
    train: Mapping[str, Sequence[Sentence]],
    dev: Mapping[str, Sequence[Sentence]] | None,
    settings: TaggerSettings,
    tables: Sequence[Vectors],
    features: Features,
    groups: Sequence[str],
    folder: Store | None = None,
) -> ArabicNetwork:
    """Train one network for the tasks of `train`, with the features of `groups` as further columns."""
    from ...training import Resources, fit

    vectors = StemVectors.from_tables(tables, settings.compose) if tables else None
    names: list[str] = []

    def with_columns(task: str, sentences: Sequence[Sentence]) -> list[Sentence]:
        batch = SentenceBatch(sentences)
        columns = _columns(batch, features, groups)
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
    network = fit(parts[0], parts[1], replace(settings, columns=tuple(names)), Resources(vectors), folder)
    return ArabicNetwork(features=features, groups=list(groups), network=network, training=network.training)


def write(tagger: ArabicNetwork, files: ModelFiles) -> Record:
    return {
        **write_shared(tagger, files),
        "groups": tagger.groups,
        "network": files.write_tagger(tagger.network),
    }


def read(record: Record, files: ModelFiles) -> ArabicNetwork:
    network = files.tagger({"stems": record.get("inputs")} | record["network"])  # version 1 has them out here
    return ArabicNetwork(**read_shared(record, files), groups=record["groups"], network=network)
