"""Other ways to spend breeding's compute: random search, and Ray Tune's population-based training.

Each has four lineages. One starts where breeding does, and the others anywhere in breeding's ranges.
"""

import math
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from wordbreed.breeding.genes import Genes, search_space
from wordbreed.breeding.plan import Plan
from wordbreed.data.corpus.prepared import Corpus
from wordbreed.infra.running.ray_session import ray_session
from wordbreed.lm.model.reshaping import resize
from wordbreed.lm.model.state import State, first_weights
from wordbreed.lm.trainer import Trainer


def fitted(plan: Plan, values: dict[str, float]) -> Genes:
    """The nearest genes that are in range."""
    space = search_space({}, plan.first_genes)
    values = {name: min(max(values[name], low), high) for name, (low, high) in space.items()}
    sizes = {"window": round((values["window"] - 1) / 2) * 2 + 1, "hidden": round(values["hidden"])}
    return replace(plan.first_genes, **values | sizes)


def starting_genes(plan: Plan) -> list[Genes]:
    space, random = search_space({}, plan.first_genes), plan.random(99)
    draws = [
        {name: math.exp(random.uniform(*np.log(ends))) for name, ends in space.items()} for _ in range(3)
    ]
    return [plan.first_genes, *(fitted(plan, draw) for draw in draws)]


def one_round(
    corpus: Corpus, plan: Plan, number: int, genes: Genes, state: State | None
) -> tuple[float, State]:
    train = genes.applied_to(plan.train)
    state = state or State(first_weights(corpus.sizes[-1], genes.shape, train.first_scale, plan.random(0)))
    state = replace(state, weights=resize(state.weights, genes.shape, plan.random(number)))
    trainer = Trainer(corpus, state, train, plan.stretch(number, 0, genes))
    list(trainer.run())
    return float(np.nan_to_num(np.mean(trainer.validate(plan.dictionary(number))), nan=9)), trainer.state


def random_search(corpus: Corpus, plan: Plan) -> tuple[float, State]:
    def lineage(genes: Genes) -> tuple[float, State]:
        state = None
        for number in range(1, plan.breeding.rounds + 1):
            loss, state = one_round(corpus, plan, number, genes, state)
        return loss, state

    return min(map(lineage, starting_genes(plan)), key=lambda result: result[0])


def tune_pbt(corpus: Corpus, plan: Plan) -> tuple[float, State]:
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

    with ray_session(None, 4) as ray, tempfile.TemporaryDirectory() as storage:
        import random
        import sys

        from ray import tune
        from ray.tune.schedulers import PopulationBasedTraining
        from ray.tune.search.basic_variant import BasicVariantGenerator

        ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
        random.seed(plan.seed)
        np.random.seed(plan.seed)
        space = {name: tune.loguniform(*ends) for name, ends in search_space({}, plan.first_genes).items()}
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
        return best.metrics["loss"], State.load(Path(best.checkpoint.path, "state"))
