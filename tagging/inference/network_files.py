"""A network tagger in a model's folder: an ONNX graph for each task, the features' tables and the vectors."""

from dataclasses import asdict
from weakref import WeakValueDictionary

from ...data.text.normaliser import Normaliser
from ...infra.records import Record
from ...vectors.formats.native_format import read_native, write_native
from ..features.arabic_stems import StemVectors
from ..features.codes import CodeTable
from ..features.encoder import Encoder
from ..features.word_vectors import ByteVectors
from .model_files import ModelFiles
from .onnx_graph import Graph
from .passages import Layout
from .tagger import Head, NetworkTagger

# Models trained on the same vectors share them, by the checksum in their file's name.
_vectors: WeakValueDictionary[str, ByteVectors] = WeakValueDictionary()


def write(tagger: NetworkTagger, files: ModelFiles) -> Record:
    encoder, vectors = tagger.encoder, tagger.encoder.vectors
    tables = {f"vocabulary.{index}": table for index, table in enumerate(encoder.vocabularies)}
    tables |= {f"class.{name}": table for name, table in encoder.classes.items()}
    if encoder.gazetteer is not None:
        tables["gazetteer"] = encoder.gazetteer
    arrays = {
        f"{name}.{part}": array for name, table in tables.items() for part, array in vars(table).items()
    }
    stems = None
    if isinstance(vectors, StemVectors):
        stems, vectors = _write_stems(vectors, files), vectors.own
    heads = []
    for task, head in tagger.heads.items():
        assert isinstance(head.scorer, Graph)
        arrays[f"transitions.{task}"] = head.transitions
        heads.append(
            {
                "task": task,
                "tags": head.tags,
                "graph": files.write_bytes("graph", ".onnx", head.scorer.serialised),
            }
        )
    return {
        "normaliser": encoder.normaliser.to_record(),
        "vectors": vectors and _write_vectors(vectors, files),
        "stems": stems,
        "features": {
            "spelling": encoder.spelling,
            "classes": list(encoder.classes),
            "columns": encoder.columns,
        },
        "vocabularies": len(encoder.vocabularies),
        "tables": files.write_arrays("tables", arrays),
        "layout": asdict(tagger.layout),
        "heads": heads,
        "cascade": [files.write_tagger(each) for each in tagger.cascade],
        "finder": tagger.finder and files.write_tagger(tagger.finder),
        "training": tagger.training,
    }


def read(record: Record, files: ModelFiles) -> NetworkTagger:
    arrays, features = files.arrays(record["tables"]), record["features"]

    def table(name: str) -> CodeTable:
        return CodeTable(arrays[f"{name}.codes"], arrays[f"{name}.values"])

    vectors = record["vectors"] and _shared_vectors(record["vectors"], files)
    if stems := record.get("stems"):
        others = [_shared_vectors(name, files) for name in stems["others"]]
        vectors = StemVectors.joining(vectors, others, **files.arrays(stems["stems"]))
    encoder = Encoder(
        Normaliser.from_record(record["normaliser"]),
        vectors,
        features["spelling"],
        {name: table(f"class.{name}") for name in features["classes"]},
        table("gazetteer") if "gazetteer.codes" in arrays else None,
        features["columns"],
        [table(f"vocabulary.{index}") for index in range(record["vocabularies"])],
    )
    heads = {
        each["task"]: Head(
            each["tags"], arrays[f"transitions.{each['task']}"], Graph(files.path(each["graph"]))
        )
        for each in record["heads"]
    }
    return NetworkTagger(
        encoder,
        Layout(record["layout"]["window"], record["layout"]["recurrent"]),
        heads,
        [files.tagger(each) for each in record["cascade"]],
        record["finder"] and files.tagger(record["finder"]),
        record["training"],
    )


def _write_stems(vectors: StemVectors, files: ModelFiles) -> Record:
    arrays = {"readings": vectors.readings, "stem_numbers": vectors.stem_numbers}
    others = [_write_vectors(each, files) for each in vectors.others]
    return {"others": others, "stems": files.write_arrays("stems", arrays)}


def _write_vectors(vectors: ByteVectors, files: ModelFiles) -> str:
    return files.write("vectors", ".safetensors", lambda path: write_native(path, vectors))


def _shared_vectors(name: str, files: ModelFiles) -> ByteVectors:
    if (vectors := _vectors.get(name)) is None:
        vectors = _vectors[name] = read_native(files.path(name), files.store.locate(name), ByteVectors)
    return vectors
