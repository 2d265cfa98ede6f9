"""The work of a round, as it runs on a worker: checkpoints in, a checkpoint and its scores out."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..data.corpus.prepared import Corpus
from ..infra.records import Record
from ..infra.running.groups import joined
from ..infra.running.runner import Advance, Checkpoint, Event, Finished, Notice, Task
from ..infra.storage.store import Store
from ..lm.engines import explaining_gpu_memory
from ..lm.model.reshaping import resize, respell
from ..lm.model.state import Floats, Position, State, first_weights, load_state
from ..lm.spelling import RARE_COUNT, Spelling
from ..lm.trainer import Trainer
from .genes import Genes
from .plan import Origin, Plan
from .schedule import Round

CURVE_POINTS = 10
SECONDS_BETWEEN_REPORTS = 1.0


@dataclass(frozen=True)
class Assignment:
    """One variant's work in one round."""

    name: str
    plan: Plan
    round: Round
    genes: Genes
    parent: str
    """The checkpoint that it starts from."""
    checkpoint_seconds: float


def _save(store: Store, stem: str, state: State) -> str:
    with store.create(stem, ".safetensors") as draft:
        state.save(draft.path)
    return draft.name


def initialise(task: Task, name: str, plan: Plan) -> Record:
    return {"file": _save(task.store, name, first_state(Corpus(task.store, plan.corpus), plan))}


def first_state(corpus: Corpus, plan: Plan) -> State:
    """Make the state that the first round starts from."""
    if plan.origin:
        return _continued(corpus, plan, plan.origin)
    train = plan.train
    weights = first_weights(corpus.sizes[0], plan.model, train.first_scale, plan.random(0), train.damping)
    if train.optimiser == "adaptive":
        # While its units are linear, the network cannot relate a centre to its context, and it takes many
        # steps for their sums to reach 1 or -1, where HardTanh bends. So they start there.
        weights.bias[0] = np.sign(weights.bias[0])
    return State(weights)


def _continued(corpus: Corpus, plan: Plan, origin: Origin) -> State:
    """An earlier run's network, with this run's words. New words start from their spelling."""
    earlier, random = load_state(corpus.store, origin.checkpoint), plan.random(0)
    old_words = json.loads(corpus.store.fetch_verified(origin.words).read_bytes())
    weights = resize(respell(earlier.weights, old_words, corpus.words, random), plan.model, random)
    # AdaGrad starts afresh with the schedule, or each month would learn less than the last.
    weights.squares[:] = plan.train.damping
    state = State(weights, Position(steps=earlier.position.steps))
    if not plan.train.ngrams:
        return state
    old_counts = dict(zip(old_words, _counts(earlier).tolist(), strict=True))
    known = np.array([word in old_counts for word in corpus.words])
    counts = corpus.counts(len(known)) + [old_counts.get(word, 0) for word in corpus.words]
    spelling = Spelling.fitted(corpus.words, weights.table, counts.astype(np.float32), known, 1)
    return replace(state, ngrams=spelling.rows())


def _counts(state: State) -> Floats:
    """How often a model met each word. One without n-grams kept no counts, but AdaGrad's sums follow them."""
    squares = state.weights.squares
    return state.ngrams.counts if state.ngrams else RARE_COUNT * (squares / squares.min() - 1)


def train_variant(task: Task, work: Assignment) -> Iterator[Event]:
    with explaining_gpu_memory(), joined(task.member, work.plan.train.device):
        yield from _train(task, work)


def _train(task: Task, work: Assignment) -> Iterator[Event]:
    plan, store = work.plan, task.store
    stretch, settings = plan.stretch(work.round, work.genes), plan.settings_of(work.round, work.genes)
    points = min(CURVE_POINTS, stretch.steps)
    so_far = task.checkpoint or {
        "file": work.parent,
        "steps": 0,
        "sums": [],
        "seconds": 0.0,
        "started": time.time(),
    }
    state = load_state(store, so_far["file"])
    state = replace(state, weights=resize(state.weights, work.genes.shape, plan.random(work.round.number)))
    trainer = Trainer(Corpus(store, plan.corpus), state, settings, stretch, task.gpu, task.member)
    del state
    done, seconds = min(so_far["steps"], stretch.steps), so_far["seconds"]
    sums = np.resize(so_far["sums"], points)
    if task.member and task.member.rank:  # every member has the same weights, so the first one saves them
        yield from (Advance(0.0) for _ in trainer.run(done))
        return
    if cause := trainer.engine.fallback:
        yield Notice("engine", f"{cause}. Training on the GPU with plain PyTorch, which is far slower.")
    reported = saved = resumed = time.monotonic()
    for losses in trainer.run(done):
        now = time.monotonic()
        seconds += now - resumed
        if not np.isfinite(losses).all():
            sums[:] = np.nan
            break
        np.add.at(sums, np.arange(done, done + len(losses)) * points // stretch.steps, losses)
        done += len(losses)
        if now - reported >= min(SECONDS_BETWEEN_REPORTS, work.checkpoint_seconds) and done < stretch.steps:
            reported, stop = now, task.stopping()
            yield Advance(done / stretch.steps, float(losses.mean()))
            if stop or now - saved >= work.checkpoint_seconds:
                file = _save(store, f"{work.name}.part", trainer.state)
                yield Checkpoint(
                    {**so_far, "file": file, "steps": done, "sums": sums.tolist(), "seconds": seconds}
                )
                saved = time.monotonic()
            if stop:
                return
        resumed = time.monotonic()

    record: Record = {
        "loss": None,
        "windows": done * settings.batch,
        "seconds": seconds,
        "started": so_far["started"],
        "curve": [],
        "engine": trainer.engine.name,
        "fallback": trainer.engine.fallback,
        "processes": task.member.size if task.member else 1,
    }
    if np.isfinite(sums).all():
        record["curve"] = (sums / np.bincount(np.arange(done) * points // done)).tolist()
        parts, state = trainer.validate(plan.dictionary(work.round)), trainer.state
        if state.weights.finite and np.isfinite(parts).all():  # or it has no loss, and so cannot win
            record |= {"file": _save(store, work.name, state), "loss": float(np.mean(parts)), "parts": parts}
    yield Finished({**record, "finished": time.time()})
