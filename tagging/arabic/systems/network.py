"""The window network for Arabic, given `WordInputs`, the stem's spelling and the paper's features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ....infra.records import Record
from ....vectors.formats.native_format import read_native, write_native
from ....vectors.table import Vectors
from ...features.batch import Block
from ...features.codes import Indices
from ...features.word_vectors import ByteVectors
from ...inference.model_files import ModelFiles
from ...inference.tagger import NetworkTagger
from ...sentence import Sentence
from ...settings import TaggerSettings
from ..features.groups import Column, Features
from ..features.names import keys_in
from ..features.word_inputs import PROCLITICS, WordInputs
from ..spelling import CLITIC_CLUSTERS
from .base import NAMES, ArabicTagger, read_shared, write_shared

STRONG_LETTERS = [point for point in range(0x621, 0x64B) if chr(point) not in "اويةمتنء"]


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
        rows, stems = inputs.stems_of(keys_in(block))
        for name, values, places in (
            ("proclitics", CLITIC_CLUSTERS, rows[:, PROCLITICS][block.word_of_token]),
            ("stem_start", [stem[:3] for stem in stems], block.word_of_token),
            ("stem_pattern", _patterns(stems), block.word_of_token),
        ):
            columns.append(Column(name, values, places))
    return {f"input.{column.name}": column for column in columns}


def _patterns(stems: list[str]) -> list[str]:
    """With its strong consonants blanked, a native word shows its pattern; a foreign one has none."""
    letters = np.frombuffer("\n".join(stems).encode("utf-32-le", "surrogatepass"), "<u4").copy()
    letters[np.isin(letters, STRONG_LETTERS, kind="table")] = ord("-")
    return letters.tobytes().decode("utf-32-le", "surrogatepass").split("\n")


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
    from ...training import Resources, fit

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
