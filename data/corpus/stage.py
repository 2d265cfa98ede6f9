"""The corpus stage, top to bottom.

    documents -> normaliser -> held-out choice -> counts -> vocabulary -> shards

It keeps its files under its fingerprint, hands its units to the runner, and commits a record.
"""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from ...infra.errors import InputError, require
from ...infra.records import Record, fingerprint
from ...infra.running.runner import Runner, Unit
from ...infra.storage.store import Store
from ..artifacts import clear_scratch, load_parts, load_table, save_table
from ..records import VERSION, CorpusFiles, CorpusRecord, DocumentsRecord, as_corpus, as_documents
from ..report import STAGE_FORMAT
from ..settings import DictionarySettings
from ..sources.finding import select
from ..text.normaliser import Normaliser
from ..text.settings import TextSettings
from .counting import ShardText, Wanted, batches, bucket_shares, count, merge
from .dictionary import choose_words, keys_wanted, read_word_list, write_surfaces
from .held_out import choose_held_out, split_texts
from .prepared import UNKNOWN, Corpus
from .sampling import learn_normaliser, segmented_sources
from .shards import write_shard, write_validation
from .tokenising import joined, tokenise

RECIPE = 3  # raised when the same documents and settings give another corpus
LEAST_TOKENS = 500


def check_dictionary(sources: Sequence[str], text: TextSettings, dictionary: DictionarySettings) -> None:
    """Fail before any work if the word list or the additions are wrong."""
    _given(sources, Normaliser(text), dictionary)


def _given(
    sources: Sequence[str], normaliser: Normaliser, dictionary: DictionarySettings
) -> tuple[list[str], list[tuple[list[int], int]]]:
    """The word list, and each addition's sources and size."""
    listed = read_word_list(dictionary.word_list, normaliser) if dictionary.word_list else []
    additions = dictionary.additions.items()
    return listed, sorted(
        (select(pattern, sources, "dictionary.additions"), size) for pattern, size in additions
    )


def inherited_normaliser(origin: Record, text: TextSettings) -> Normaliser:
    """That of the network which a run continues. One that names none had version 1."""
    normaliser = Normaliser.from_record(origin.get("normaliser") or Normaliser(text, version=1).to_record())
    for name, value in dataclasses.asdict(text).items():
        same = value == getattr(normaliser.settings, name)
        require(same, f"text.{name}", value, "a continued run keeps its origin's")
    return normaliser


def make_corpus(
    stored: Record,
    text: TextSettings | Normaliser,
    dictionary: DictionarySettings,
    runner: Runner,
    inherited: Sequence[str] = (),
) -> Record:
    """Make the vocabulary and the shards. The words `inherited` get rows even if the text lacks them.

    `text` is the normaliser of the run that this one continues, or else the settings of one to be learnt.
    """
    store, documents = runner.store, as_documents(stored)
    normaliser = text if isinstance(text, Normaliser) else learn_normaliser(store, documents, text)
    listed, additions = _given([source["name"] for source in documents["sources"]], normaliser, dictionary)
    named_nothing = dataclasses.replace(dictionary, word_list=None, additions={})
    rules = normaliser.to_record()
    mark = fingerprint(
        RECIPE, documents["fingerprint"], rules, named_nothing, listed, additions, [*inherited]
    )
    folder = f"corpus/{mark}"
    name = f"{folder}/corpus.json"
    record = store.record(name, STAGE_FORMAT)
    if record is None:
        given = {
            "key": pa.array([*listed, *inherited], pa.large_string()),
            "inherited": np.arange(len(listed) + len(inherited)) >= len(listed),
        }
        wanted = Wanted(
            keys_wanted(dictionary, len(listed)),
            dictionary.min_count,
            dictionary.unit == "words",
            save_table(store, f"{folder}/scratch/given", pa.table(given)),
        )
        segmented = segmented_sources(store, documents, normaliser)
        made: CorpusRecord = {
            **_make(documents, normaliser, segmented, named_nothing, additions, wanted, runner, folder),
            "version": VERSION,
            "recipe": RECIPE,
            "fingerprint": mark,
            "name": name,
            "documents": documents["name"],
            "normaliser": rules,
            "segmented": segmented,
        }
        made["report"]["coverage"] = _coverage(Corpus(store, made))
        record = store.commit(name, {**made})
    clear_scratch(store, folder)
    return record


def _make(
    documents: DocumentsRecord,
    normaliser: Normaliser,
    segmented: list[int],
    settings: DictionarySettings,
    additions: list[tuple[list[int], int]],
    wanted: Wanted,
    runner: Runner,
    folder: str,
) -> CorpusFiles:
    store, scratch = runner.store, f"{folder}/scratch"
    parts = load_parts(store, documents)
    texts = list(batches(parts, documents["sources"], segmented, [sources for sources, _ in additions]))

    args = (f"{folder}/held-out", documents, settings.held_out, settings.held_out_bytes)
    [held] = runner.run("Holding out", [Unit(f"{scratch}/held-out", choose_held_out, args)])

    stems = [f"{scratch}/count-{index:05}" for index in range(len(texts))]
    units = [
        Unit(s, count, (s, b, held["file"], normaliser), b.bytes) for s, b in zip(stems, texts, strict=True)
    ]
    counted = list(zip(texts, runner.run("Tokenising", units), strict=True))
    tokens = sum(result["tokens"] for _, result in counted)
    if tokens < LEAST_TOKENS:
        raise _too_little(tokens, documents)

    forms = [(result["forms"], batch.weight, batch.additions) for batch, result in counted]
    shares = {f"{scratch}/merge-{s.start}": s for s in bucket_shares(sum(r["rows"] for _, r in counted))}
    merged = runner.run(
        "Counting", [Unit(s, merge, (s, forms, share, wanted)) for s, share in shares.items()]
    )

    choice = (folder, merged, settings, [size for _, size in additions], wanted.listed)
    [dictionary] = runner.run("Choosing words", [Unit(f"{scratch}/dictionary", choose_words, choice)])

    held_texts = [(result["held"], batch.tokenised, batch.segmented) for batch, result in counted]
    units = [
        Unit(f"{scratch}/surfaces", write_surfaces, (folder, merged, dictionary)),
        Unit(f"{scratch}/validation", write_validation, (folder, held_texts, normaliser, dictionary)),
    ]
    filled = [(batch, result) for batch, result in counted if result["tokens"]]
    for index, (_, result) in enumerate(filled):
        shard = f"shard-{index:05}"
        units.append(Unit(f"{scratch}/{shard}", write_shard, (folder, shard, result, normaliser, dictionary)))
    surfaces, validation, *shards = runner.run("Writing shards", units)
    if not validation["tokens"]:
        raise _too_little(tokens, documents)

    weighted = [(shard, batch.weight) for shard, (batch, _) in zip(shards, filled, strict=True)]
    counts = sum(
        load_table(store, shard["counts"])["count"].to_numpy() * weight for shard, weight in weighted
    )
    words = load_table(store, dictionary["words"]).append_column("count", [counts])
    return {
        "sizes": dictionary["sizes"],
        "pieces": dictionary["pieces"],
        "surfaces": surfaces["name"],
        "dictionary": save_table(store, f"{folder}/dictionary", words),
        "shards": [{"name": s["name"], "length": s["length"], "weight": weight} for s, weight in weighted],
        "validation": validation["name"],
        "held_out": held["file"],
        "report": {
            "unit": settings.unit,
            "language": normaliser.rules.language if normaliser.version > 1 else "",
            "tokens": tokens,
            "sentences": sum(shard["sentences"] for shard in shards),
            "distinct_words": sum(share["distinct"] for share in merged),
            "held_out_documents": held["documents"],
            "held_out_tokens": validation["tokens"],
            "coverage": [],
        },
    }


def _too_little(tokens: int, documents: DocumentsRecord) -> InputError:
    duplicates = documents["report"]["dropped"].get("duplicate", 0)
    hint = f", or keep the {duplicates:,} duplicates with extract.deduplicate = false" if duplicates else ""
    return InputError(
        f"There is too little text: {tokens:,} tokens, where training and validation need over "
        f"{LEAST_TOKENS}, and useful vectors millions. Give more text{hint}."
    )


def _coverage(corpus: Corpus) -> list[float]:
    """The share of the training text that each stage's dictionary knows."""
    return [
        round(1 - float(counts[UNKNOWN] / counts.sum()), 6) for counts in map(corpus.counts, corpus.sizes)
    ]


def token_lines(store: Store, stored: Record) -> Iterator[bytes]:
    """The training text as keys, a sentence a line, in chunks. Words without a row are spelled out."""
    corpus = as_corpus(stored)
    documents = as_documents(store.record(corpus["documents"], STAGE_FORMAT) or {})
    normaliser = Normaliser.from_record(corpus["normaliser"])
    for batch in batches(load_parts(store, documents), documents["sources"], corpus.get("segmented", []), []):
        yield from _lines(store, batch, corpus["held_out"], normaliser)


def _lines(store: Store, batch: ShardText, held_out: str, normaliser: Normaliser) -> Iterator[bytes]:
    tokens = tokenise(
        split_texts(store, batch.parts, held_out, []),
        normaliser,
        tokenised=batch.tokenised,
        segmented=batch.segmented,
    )
    keys = pa.concat_arrays([pa.array(["\n"], pa.large_string()), *tokens.forms["key"].chunks])
    text = tokens.ids(normaliser)
    edges = np.flatnonzero(text == 0)
    for first in range(0, len(edges) - 1, 50_000):
        ids = text[edges[first] + 1 : edges[first : first + 50_001][-1] + 1]
        yield (joined(keys.take(ids), " ").to_pybytes() + b" ").replace(b" \n ", b"\n")
