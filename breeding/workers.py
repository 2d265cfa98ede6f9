"""The work of a round, as it runs on a worker: checkpoints in, a checkpoint and its scores out."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..data.corpus.prepared import Corpus
from ..infra.records import Record
from ..infra.running.groups import joined
from ..infra.running.runner import Advance, Checkpoint, Event, Finished, Notice, Task
from ..infra.storage.store import Store
from ..lm.budget import windows_in_pass
from ..lm.engines import explaining_gpu_memory, open_engine
from ..lm.model.reshaping import merge, resize, respell
from ..lm.model.state import Position, State, first_weights, load_state
from ..lm.trainer import Trainer
from ..lm.validation import ValidationSet
from .genes import Genes
from .plan import Plan

CURVE_POINTS = 10
SHORT_RUN_STEPS = 5000
USEFUL_READINGS = 2
SECONDS_BETWEEN_REPORTS = 1.0


def _save(store: Store, stem: str, state: State) -> str:
    with store.create(stem, ".safetensors") as draft:
        state.save(draft.path)
    return draft.name


def found_lineage(task: Task, name: str, plan: Plan) -> Record:
    """The state that the first round starts from."""
    corpus, random, train = Corpus(task.store, plan.corpus), plan.random(0), plan.train
    state = State(first_weights(corpus.sizes[-1], plan.model, train.first_scale, random, train.damping))
    if train.optimiser == "adaptive" and train.windows < SHORT_RUN_STEPS * train.batch:
        # While its units are linear, the network cannot relate a centre to its context, and a short run
        # would end before they have grown as far as HardTanh's bends. So they start there.
        state.weights.bias[0] = np.sign(state.weights.bias[0])
    if plan.origin:
        earlier = load_state(task.store, plan.origin.checkpoint)
        old_words = json.loads(task.store.fetch_verified(plan.origin.words).read_bytes())
        weights = resize(respell(earlier.weights, old_words, corpus.words, random), plan.model, random)
        # AdaGrad starts afresh with the schedule, or each month would learn less than the last.
        state = State(replace(weights, squares=state.weights.squares), Position(steps=earlier.position.steps))
    return {"file": _save(task.store, name, state)}


def train_variant(
    task: Task, name: str, plan: Plan, number: int, variant: int, genes: Genes, parent: str, save_every: float
) -> Iterator[Event]:
    with explaining_gpu_memory(), joined(task.member, plan.train.device):
        yield from _train(task, name, plan, number, variant, genes, parent, save_every)


def _train(
    task: Task, name: str, plan: Plan, number: int, variant: int, genes: Genes, parent: str, save_every: float
) -> Iterator[Event]:
    stretch = plan.stretch(number, variant, genes)
    points = min(CURVE_POINTS, stretch.steps)
    so_far = task.checkpoint or {
        "file": parent,
        "steps": 0,
        "sums": [0.0] * points,
        "seconds": 0.0,
        "started": time.time(),
    }
    state = load_state(task.store, so_far["file"])
    state = replace(state, weights=resize(state.weights, genes.shape, plan.random(number, variant)))
    trainer = Trainer(
        Corpus(task.store, plan.corpus), state, plan.settings_of(genes), stretch, task.gpu, task.member
    )
    del state
    if task.member and task.member.rank:  # every member has the same weights, so the first one saves them
        yield from (Advance(0.0) for _ in trainer.run(so_far["steps"]))
        return
    if cause := trainer.engine.fallback:
        yield Notice("engine", f"{cause}. Training on the GPU with plain PyTorch, which is far slower.")
    done, sums, seconds = so_far["steps"], np.array(so_far["sums"]), so_far["seconds"]
    reported = saved = resumed = time.monotonic()
    for losses in trainer.run(done):
        now = time.monotonic()
        seconds += now - resumed
        if not np.isfinite(losses).all():
            sums[:] = np.nan
            break
        np.add.at(sums, np.arange(done, done + len(losses)) * points // stretch.steps, losses)
        done += len(losses)
        if now - reported >= min(SECONDS_BETWEEN_REPORTS, save_every) and done < stretch.steps:
            reported, stop = now, task.stopping()
            yield Advance(done / stretch.steps)
            if stop or now - saved >= save_every:
                file = _save(task.store, f"{name}.part", trainer.state)
                yield Checkpoint(
                    {**so_far, "file": file, "steps": done, "sums": sums.tolist(), "seconds": seconds}
                )
                saved = time.monotonic()
            if stop:
                return
        resumed = time.monotonic()

    record: Record = {
        "windows": done * plan.train.batch,
        "seconds": seconds,
        "started": so_far["started"],
        "curve": [],
        "engine": trainer.engine.name,
        "fallback": trainer.engine.fallback,
        "processes": task.member.size if task.member else 1,
    }
    if np.isfinite(sums).all():
        record["curve"] = (sums / np.bincount(np.arange(done) * points // done)).tolist()
        record |= _outcome(task.store, name, trainer.state, trainer.validate(plan.dictionary(number)))
    yield Finished({"loss": None, **record, "finished": time.time()})


def merge_siblings(
    task: Task, name: str, plan: Plan, number: int, parent: str, files: Sequence[str]
) -> Record:
    """One more candidate, in the shape of the first of `files`."""
    started, store, corpus = time.time(), task.store, Corpus(task.store, plan.corpus)
    # Summed updates help while the text is new, and memorise it once it repeats. So over the whole run,
    # the siblings together give a window no more weight than a few readings would, or than their mean does.
    readings = len(files) * plan.train.windows / windows_in_pass(corpus, plan.train)
    share = min(USEFUL_READINGS / readings, 1.0)
    lead = load_state(store, files[0])
    others = (load_state(store, file).weights for file in files[1:])
    state = replace(lead, weights=merge(load_state(store, parent).weights, lead.weights, others, share))
    pairs = ValidationSet.held_out(corpus, plan.dictionary(number))
    with explaining_gpu_memory():
        parts = pairs.losses(open_engine(state.weights, plan.train, task.gpu), state.weights.shape.window)
    record: Record = {"loss": None, "windows": 0, "seconds": 0.0, "curve": [], "started": started}
    return {**record, **_outcome(store, name, state, parts), "finished": time.time()}


def _outcome(store: Store, name: str, state: State, parts: list[float]) -> Record:
    """Nothing for a state that has diverged: it has no loss, and so cannot win."""
    if not (state.weights.finite and np.isfinite(parts).all()):
        return {}
    return {"file": _save(store, name, state), "loss": float(np.mean(parts)), "parts": parts}
