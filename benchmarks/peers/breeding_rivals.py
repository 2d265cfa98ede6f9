"""Other ways to search the hyperparameters: random search, and Ray Tune's population-based training.

Each trains four whole models, which is over twice breeding's compute. One starts where breeding does, and
the others anywhere in breeding's ranges. They take a plan of equal rounds with one variant.
"""

import math
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from wordbreed.breeding.genes import Genes, Space, search_space
from wordbreed.breeding.plan import Plan
from wordbreed.breeding.settings import DECAYS
from wordbreed.breeding.workers import first_state
from wordbreed.data.corpus.prepared import Corpus
from wordbreed.infra.running.ray_session import ray_session
from wordbreed.lm.model.reshaping import resize
from wordbreed.lm.model.settings import TrainSettings
from wordbreed.lm.model.state import State
from wordbreed.lm.trainer import Trainer


def space_of(plan: Plan) -> Space:
    """Breeding's ranges for the decays begin at 0, so the rivals get narrower ones around good values."""
    decays = {name: (getattr(TrainSettings, name) / 10, getattr(TrainSettings, name) * 10) for name in DECAYS}
    return search_space({}, plan.model, plan.train) | decays


def fitted(plan: Plan, values: dict[str, float]) -> Genes:
    """The nearest genes that are in range."""
    values = {name: min(max(values[name], low), high) for name, (low, high) in space_of(plan).items()}
    sizes = {"window": round((values["window"] - 1) / 2) * 2 + 1, "hidden": round(values["hidden"])}
    return replace(plan.first_genes, **values | sizes)


def starting_genes(plan: Plan) -> list[Genes]:
    space, random = space_of(plan), plan.random(99)
    draws = [
        {name: math.exp(random.uniform(*np.log(ends))) for name, ends in space.items()} for _ in range(3)
    ]
    return [plan.first_genes, *(fitted(plan, draw) for draw in draws)]


def one_round(
    corpus: Corpus, plan: Plan, number: int, genes: Genes, state: State | None
) -> tuple[float, State]:
    planned = plan.rounds[number - 1]
    state = state or first_state(corpus, replace(plan, model=genes.shape))
    state = replace(state, weights=resize(state.weights, genes.shape, plan.random(number)))
    trainer = Trainer(corpus, state, plan.settings_of(planned, genes), plan.stretch(planned, genes))
    list(trainer.run())
    return float(np.nan_to_num(np.mean(trainer.validate(plan.dictionary(planned))), nan=9)), trainer.state


def random_search(corpus: Corpus, plan: Plan) -> float:
    def final_loss(genes: Genes) -> float:
        state = None
        for planned in plan.rounds:
            loss, state = one_round(corpus, plan, planned.number, genes, state)
        return loss

    return min(map(final_loss, starting_genes(plan)))


def tune_pbt(corpus: Corpus, plan: Plan) -> float:
    def trial(config: dict) -> None:
        from ray import tune

        state, done = None, 0
        if checkpoint := tune.get_checkpoint():
            state, done = (
                State.load(Path(checkpoint.path, "state")),
                int(Path(checkpoint.path, "round").read_text()),
            )
        for number in range(done + 1, plan.breeding.rounds + 1):
            loss, state = one_round(corpus, plan, number, fitted(plan, config), state)
            with tempfile.TemporaryDirectory() as folder:
                state.save(Path(folder, "state"))
                Path(folder, "round").write_text(str(number))
                tune.report(
                    {"loss": loss, "round": number}, checkpoint=tune.Checkpoint.from_directory(folder)
                )

    with ray_session(None, 1) as ray, tempfile.TemporaryDirectory() as storage:
        import random
        import sys

        from ray import tune
        from ray.tune.schedulers import PopulationBasedTraining
        from ray.tune.search.basic_variant import BasicVariantGenerator

        ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
        random.seed(plan.seed)
        np.random.seed(plan.seed)
        space = {name: tune.loguniform(*ends) for name, ends in space_of(plan).items()}
        starts = [{name: asdict(genes)[name] for name in space} for genes in starting_genes(plan)]
        config = tune.TuneConfig(
            metric="loss",
            mode="min",
            num_samples=len(starts),
            scheduler=PopulationBasedTraining(
                "round", perturbation_interval=1, hyperparam_mutations=space, synch=True
            ),
            search_alg=BasicVariantGenerator(points_to_evaluate=starts),
            reuse_actors=True,
        )
        run = tune.RunConfig(storage_path=storage, verbose=0, stop={"round": plan.breeding.rounds})
        best = (
            tune.Tuner(trial, param_space=space, tune_config=config, run_config=run).fit().get_best_result()
        )
        return best.metrics["loss"]
