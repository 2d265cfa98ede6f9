"""`fit`: from labelled sentences to a tagger.

Dev is split off if need be, a cascade tags everything, the encoder learns its vocabularies, each member of
the ensemble is trained, and their average is exported. A role tagger also gets a finder of predicates.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import torch

from ...data.text.normaliser import Normaliser
from ...infra.errors import InputError, require
from ...infra.messages import say
from ...infra.storage.store import Store
from ...vectors.table import Vectors
from ..features.arabic_stems import StemVectors, is_arabic
from ..features.batch import SentenceBatch
from ..features.encoder import Encoder, normaliser_for
from ..features.gazetteer import Name, index_names
from ..features.word_classes import WordClasses, corpus_casing
from ..features.word_vectors import ByteVectors
from ..inference.passages import Inputs, Layout
from ..inference.tagger import Head, NetworkTagger, cascaded
from ..inference.viterbi import Scores
from ..schemes import predicate_tags
from ..scoring.metrics import score
from ..sentence import PREDICATES, ROLES, Frame, Sentence
from ..settings import SPELLING, TaggerSettings
from ..splitting import in_runs, split_dev
from .checkpoints import Checkpoint
from .examples import Examples
from .export import export
from .loop import Training, half_precision, seeded, tensors
from .network import TaggingNetwork

Data = Mapping[str, Sequence[Sentence]]
"""Labelled sentences, by task."""
SAMPLE_BATCHES = 8
FINDER = {"mix": 64, "window": 5, "hidden": 128, "layers": 0, "recurrent": 0, "batch": 1024, "ensemble": 1}


@dataclass(frozen=True)
class Resources:
    vectors: Vectors | None = None
    gazetteer: Sequence[Name] = ()
    clusters: WordClasses | None = None
    cascade: Sequence[NetworkTagger] = ()


def fit(
    train: Data,
    dev: Data | None,
    settings: TaggerSettings,
    resources: Resources | None = None,
    folder: Store | None = None,
) -> NetworkTagger:
    """Train a tagger for all the tasks of `train`. A task with no `dev` has some of its own held out.

    With the model's `folder`, checkpoints are kept there, and a training that was killed goes on from them.
    """
    resources = resources or Resources()
    require(
        settings.device != "cuda" or torch.cuda.is_available(), "device", "cuda", "this machine has no GPU"
    )
    splits = {
        task: _split(task, sentences, (dev or {}).get(task), settings) for task, sentences in train.items()
    }
    encoder = _encoder(settings, resources, normaliser_for(resources.vectors, train))
    require(
        not set(train) & set(encoder.columns), "--cascade", list(train), "a task cannot be its own feature"
    )
    tagger = _fit(splits, encoder, settings, resources.cascade, folder)
    if ROLES in splits:
        marked = ([_marked(each) for each in part] for part in splits[ROLES])
        finding = replace(settings, epochs=-(-settings.epochs // 2), **FINDER)  # type: ignore[arg-type]
        tagger.finder = _fit({PREDICATES: [*marked]}, replace(encoder, columns=[]), finding, (), folder)
    return tagger


def _split(
    task: str, train: Sequence[Sentence], dev: Sequence[Sentence] | None, settings: TaggerSettings
) -> list[Sequence[Sentence]]:
    if dev is None:
        runs = in_runs(train, count=200, longest=20)
        count = round(len(runs) * settings.dev_share)
        train, dev = split_dev(runs, np.linspace(len(runs) - 1, 0, count, endpoint=False, dtype=int))
    if not dev or not any(each.frames if task == ROLES else each.words for each in train):
        raise InputError(f"There is too little labelled text to train `{task}`. Give at least two sentences.")
    return [train, dev]


def _marked(sentence: Sentence) -> Sentence:
    tags = predicate_tags(sentence.frames, len(sentence.words))
    return Sentence(
        sentence.words,
        {PREDICATES: tags} | {name: sentence.tags[name] for name in {"pos"} & set(sentence.tags)},
    )


def _encoder(settings: TaggerSettings, resources: Resources, normaliser: Normaliser) -> Encoder:
    vectors, classes = resources.vectors, [resources.clusters]
    if vectors and "stems" in settings.features and is_arabic(normaliser):
        vectors = StemVectors.of(vectors, settings.compose)
        normaliser = vectors.normaliser or normaliser
    if vectors and "casing" in settings.features:
        classes.append(corpus_casing(vectors))
    table = ByteVectors.of(vectors, settings.compose) if vectors else None
    cascaded_tasks = (task for each in resources.cascade for task in each.tasks if task != ROLES)
    # Tuning the vectors needs the word's id, which comes first.
    wanted = {*settings.features, *["word"] * (settings.vectors == "tuned" or not vectors)}
    return Encoder(
        normaliser,
        table,
        sorted((name for name in SPELLING if name in wanted), key=lambda name: name != "word"),
        {name: codes for each in classes if each for name, codes in each.tables(normaliser).items()},
        index_names(resources.gazetteer, normaliser) if resources.gazetteer else None,
        [*settings.columns, *cascaded_tasks, *(table.COLUMNS if table else ())],
    )


def _fit(
    splits: Mapping[str, list[Sequence[Sentence]]],
    encoder: Encoder,
    settings: TaggerSettings,
    cascade: Sequence[NetworkTagger],
    folder: Store | None,
) -> NetworkTagger:
    batches = {
        task: [cascaded(cascade, SentenceBatch(part)) for part in parts] for task, parts in splits.items()
    }
    encoder.fit(SentenceBatch([each for train, _ in batches.values() for each in train.sentences]))
    tasks = [Examples(task, train, encoder, settings) for task, (train, _) in batches.items()]
    layout = Layout(settings.window, bool(settings.recurrent))
    devs = [_Dev(task, dev, encoder, layout) for task, (_, dev) in batches.items()]
    device = torch.device("cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu")

    def judge(network: TaggingNetwork, epoch: int) -> float:
        scores = {
            each.task: dev.score(
                Head(each.labels.tags, _transitions([network], index), partial(_scores, network, index))
            )
            for index, (each, dev) in enumerate(zip(tasks, devs, strict=True))
        }
        found = ", ".join(f"{task} {value:.2f}" for task, value in scores.items())
        say(f"Epoch {epoch} of {settings.epochs}, on dev: {found}", event="epoch", epoch=epoch, scores=scores)
        return sum(scores.values())

    networks = []
    for member in range(settings.ensemble):
        if settings.ensemble > 1:
            say(f"Network {member + 1} of {settings.ensemble}")
        with torch.random.fork_rng([device] * (device.type == "cuda")):
            seeded(settings.seed, member)
            network = TaggingNetwork(encoder, settings, tasks)
            decisive = _decisive(network, settings, batches, tasks, devs)
            checkpoint = Checkpoint.of(folder, decisive) if folder else None
            networks.append(
                Training(network.to(device), tasks, layout, settings).run(member, judge, checkpoint)
            )
    heads, random = {}, np.random.default_rng(settings.seed)
    for index, each in enumerate(tasks):
        samples = [step.inputs for step in islice(each.endless(layout, random), SAMPLE_BATCHES)]
        heads[each.task] = Head(
            each.labels.tags, _transitions(networks, index), export(networks, index, samples)
        )
    found = {dev.task: dev.score(heads[dev.task]) for dev in devs}
    return NetworkTagger(
        encoder, layout, heads, list(cascade), training={"settings": asdict(settings), "dev": found}
    )


class _Dev:
    def __init__(self, task: str, gold: SentenceBatch, encoder: Encoder, layout: Layout) -> None:
        self.task, self.gold, self.encoded, self.layout = task, gold, encoder.encode(gold), layout

    def score(self, head: Head) -> float:
        gold = list(self.gold.sentences)
        found = [Sentence(each.words, frames=[Frame(at, []) for at, _ in each.frames or ()]) for each in gold]
        head.annotate(self.task, self.layout, self.gold.with_sentences(found), self.encoded)
        return float(score(self.task, gold, found)["score"])


def _decisive(
    network: TaggingNetwork,
    settings: TaggerSettings,
    batches: Mapping[str, list[SentenceBatch]],
    tasks: Sequence[Examples],
    devs: Sequence[_Dev],
) -> Iterator[object]:
    """Everything that the trained weights depend on. The first weights tell an ensemble's members apart."""
    yield settings, list(batches), network.words.look_up.scale
    yield from (weight.numpy() for weight in network.state_dict().values())
    yield from (each for parts in batches.values() for part in parts for each in part.sentences)
    for train, dev in zip(tasks, devs, strict=True):
        yield from (*train.encoded, *dev.encoded)


@torch.no_grad()
def _scores(network: TaggingNetwork, task: int, inputs: Inputs) -> Scores:
    device = next(network.parameters()).device
    with half_precision(device):
        scores: Scores = network(task, tensors(inputs, device))[0].float().cpu().numpy()
    return scores


def _transitions(networks: Sequence[TaggingNetwork], task: int) -> Scores:
    mean: Scores = np.mean([network.transitions[task].detach().cpu().numpy() for network in networks], axis=0)
    return mean
