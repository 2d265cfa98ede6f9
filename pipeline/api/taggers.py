"""`train_tagger`: from labelled files and settings to a model's folder. All is read and checked first."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...infra.errors import require
from ...infra.messages import say
from ...infra.storage.user_files import Location
from ...tagging import settings as tagger_settings
from ...tagging.features.encoder import normaliser_for
from ...tagging.features.gazetteer import read_gazetteer
from ...tagging.features.word_classes import read_brown_clusters
from ...tagging.files.labelled import read_sentences
from ...tagging.inference.tagger import NetworkTagger
from ...tagging.model_folder import load_tagger, open_destination, save_tagger
from ...tagging.sentence import ROLES
from ...vectors.formats.loading import load
from ...vectors.table import Vectors
from ..settings.decoding import Overrides, decode_onto


def train_tagger(
    train: Mapping[str, Location],
    out: Location,
    settings: Overrides = (),
    *,
    dev: Mapping[str, Location] | None = None,
    columns: Mapping[str, int | str] | None = None,
    vectors: Location | Vectors | None = None,
    gazetteers: Sequence[Location] = (),
    clusters: Location | None = None,
    cascade: Sequence[Location] = (),
    preset: str = "default",
    config: str | Path | None = None,
    force: bool = False,
) -> NetworkTagger:
    """Train one tagger for all the tasks of `train`. It, `dev` and `columns` are keyed by task."""
    dev, columns = dev or {}, columns or {}
    require(
        bool(train) and {*dev, *columns} <= set(train),
        "--task",
        list(train),
        "give each task a training file",
    )
    start = tagger_settings.preset(preset, train)
    chosen = decode_onto(start, [], config, settings)
    folder = open_destination(out, force)
    labelled = [
        {task: read_sentences(path, task, columns.get(task)) for task, path in files.items()}
        for files in (train, dev)
    ]
    classes = read_brown_clusters(clusters) if clusters else None
    earlier = [_cascade_model(each) for each in cascade]
    table = vectors if vectors is None or isinstance(vectors, Vectors) else load(vectors)
    normaliser = normaliser_for(table, labelled[0]) if gazetteers else None
    names = [name for source in gazetteers for name in read_gazetteer(source, normaliser)]
    for task, sentences in labelled[0].items():
        words = [word for sentence in sentences for word in sentence.words]
        known = f", {(table.lookup.rows(words) >= 0).mean():.1%} with a vector" if table else ""
        say(f"{task}: {len(sentences):,} sentences, {len(words):,} words{known}")

    from ...tagging.training import Resources, fit

    tagger = fit(labelled[0], labelled[1], chosen, Resources(table, names, classes, earlier), folder)
    save_tagger(tagger, out)
    return tagger


def _cascade_model(folder: Location) -> NetworkTagger:
    tagger = load_tagger(folder)
    fits = isinstance(tagger, NetworkTagger) and ROLES not in tagger.tasks
    require(fits, "--cascade", os.fspath(folder), "give a window tagger from `wordbreed tagger train`")
    assert isinstance(tagger, NetworkTagger)
    return tagger
