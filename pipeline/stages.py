"""The stages of a job, in a locked run folder.

A stage that the run has finished is kept if the user gave it the same input and settings. Its fingerprint
is not computed again, so a release with other settings, defaults or recipes leaves it alone.
"""

import json
import time
from dataclasses import asdict, replace
from typing import cast

from ..breeding import plan as planning
from ..breeding.history import FinishedRound, Training, read_rounds, winners
from ..breeding.plan import Origin, Plan
from ..breeding.rounds import Rounds
from ..data.corpus import stage as prepare
from ..data.corpus.dictionary import read_word_list
from ..data.corpus.prepared import UNKNOWN, Corpus
from ..data.documents import read_plan as document_planning
from ..data.documents.stage import make_documents
from ..data.text.normaliser import Normaliser
from ..infra.messages import say
from ..infra.records import Record, fingerprint
from ..infra.running.machine import this_machine
from ..infra.running.runner import Runner
from ..lm.model.state import load_state
from .exporting import is_exported, write_run_export
from .guards import other_training, refusal
from .probing import RoundProbe
from .publishing import gate
from .request import Request
from .run_folder import housekeeping
from .run_folder.manifest import Manifest
from .run_folder.origins import copy_network
from .run_folder.status import describe_round
from .settings.schema import CORPUS_SETTINGS, deciding, first_difference
from .views.updating import Views


class Stages:
    def __init__(self, request: Request, manifest: Manifest, runner: Runner) -> None:
        self.request, self.manifest, self.runner = request, manifest, runner
        self.settings, self.store = request.settings, request.store
        self.at_start = asdict(manifest)
        if not manifest.inputs:
            manifest.period = request.period

    def take_origin(self) -> None:
        """Copy in the network of `--from`, or with `--cold` let go of the run's."""
        if self.request.cold and self.manifest.origin:
            self._drop_training("holds a training that did not start cold")
            self.manifest.origin = self.manifest.corpus = None
        if not self.request.origin:
            return
        (source, network), manifest = self.request.origin, self.manifest
        if not manifest.origin or manifest.origin["fingerprint"] != network["fingerprint"]:
            copy = copy_network(network, source, self.store, f"origin/{network['fingerprint']}")
            self._drop_training("holds a training that did not start from that origin")
            manifest.origin, manifest.corpus = {**copy, "location": source.uri}, None
            say(f"Continuing from {source.uri}.", event="origin")

    def documents(self) -> Record:
        plan, manifest = self.request.inputs, self.manifest
        if plan is None:
            return manifest.stage(self.store, "documents")
        manifest.inputs, manifest.sources = plan.inputs_fingerprint, plan.sources
        kept = self._unless_outdated(manifest.find_stage(self.store, "documents"), document_planning.RECIPE)
        if kept and kept["fingerprint"] == plan.fingerprint(kept.get("recipe", 1)):
            return kept
        return make_documents(plan, self.runner)

    def corpus(self, documents: Record) -> Corpus | None:
        """Make the corpus unless the job ends before it, and save both stages as the run's current ones."""
        manifest, settings = self.manifest, self.settings
        corpus = self._kept_corpus(documents)
        if corpus is None and self.request.goal != "documents":
            origin = manifest.origin
            words = json.loads(self.store.fetch_verified(origin["words"]).read_bytes()) if origin else []
            text = prepare.inherited_normaliser(origin, settings.text) if origin else settings.text
            corpus = prepare.make_corpus(
                documents, text, settings.dictionary, self.runner, words[UNKNOWN + 1 :]
            )
            manifest.word_list = fingerprint(self._word_list(corpus))
        names = documents["name"], corpus["name"] if corpus else None
        if names != (manifest.documents, manifest.corpus):
            self._drop_training("was trained on another corpus or dictionary")
            manifest.documents, manifest.corpus = names
        manifest.settings = settings.to_record()
        manifest.save(self.store)
        return Corpus(self.store, corpus) if corpus else None

    def plan_training(self, corpus: Corpus) -> Plan:
        """Go on with the run's training if it is the one asked for, or else begin another."""
        request, settings, manifest = self.request, self.settings, self.manifest
        breeding = (
            settings.breeding
            if request.goal == "breed"
            else replace(settings.breeding, variants=1, winners=1)
        )
        origin = Origin(manifest.origin["words"], manifest.origin["checkpoint"]) if manifest.origin else None
        same = None if other_training(manifest, request) else manifest.training
        if same and not self._must_train_again(same):
            train = replace(settings.train, windows=same["windows"])
            plan = Plan.of(corpus, settings.seed, settings.model, train, breeding, origin)
            self._mention_recipe(same)
            return replace(plan, fingerprint=same["fingerprint"])
        self._drop_training("holds another training")
        repeats = None
        if manifest.replaced and manifest.replaced["corpus"] == manifest.corpus:
            earlier = Manifest(**manifest.replaced)
            repeats = (
                None if other_training(earlier, request) else manifest.replaced["training"]["fingerprint"]
            )
        plan = Plan.of(corpus, settings.seed, settings.model, settings.train, breeding, origin, repeats)
        manifest.training = {
            "fingerprint": plan.fingerprint,
            "folder": plan.folder,
            "recipe": planning.RECIPE,
            "command": "breed" if request.goal == "breed" else "train",
            "rounds": len(plan.rounds),
            "variants": breeding.variants,
            "windows": plan.train.windows,
            "settings": settings.to_record(),
            "started": time.time(),
        }
        manifest.save(self.store)
        return plan

    def train(self, corpus: Corpus, plan: Plan, views: Views, probe: RoundProbe | None) -> FinishedRound:
        """Play the rounds that are left, and return the last one's record."""
        rounds = Rounds(plan, self.runner, self.settings.cluster.checkpoint_seconds)
        if probe and rounds.last:  # a job may have ended between a round and its probe
            probe.score_round(corpus, plan.folder, rounds.last)
        for finished in rounds.play():
            line, loss = describe_round(finished, len(plan.rounds)), winners(finished)[0]["loss"]
            say(line, event="round", round=finished["number"], loss=loss)
            if probe:
                probe.score_round(corpus, plan.folder, finished)
            views.refresh()
        assert rounds.last
        return rounds.last

    def export(self, corpus: Corpus, plan: Plan, last_round: FinishedRound) -> None:
        """Write the last winner's vectors, unless they are there, whole."""
        if is_exported(self.store, plan.fingerprint, to_publish=bool(self.request.target)):
            return
        winner = winners(last_round)[0]
        state = load_state(self.store, winner["file"])
        gate.check_better_than_chance(corpus, state.weights, plan.train, cast(float, winner["loss"]))
        lineage = [
            {
                "round": each["number"],
                **{key: winners(each)[0][key] for key in ("name", "parent", "genes", "loss")},
            }
            for each in read_rounds(self.store, plan.folder)
        ]
        provenance = {
            "fingerprint": plan.fingerprint,
            "corpus": {
                "fingerprint": corpus.fingerprint,
                "sources": self.manifest.sources,
                **corpus.record["report"],
            },
            "settings": deciding(self.settings.to_record()) | {"train.windows": plan.train.windows},
            "lineage": lineage,
        }
        threads = min(self.runner.workers, cores := this_machine().cpus) or cores
        write_run_export(self.store, corpus, state.weights.table, provenance, state.ngrams, threads)

    def finish(self) -> None:
        """Delete what the new work replaces. After a mere `prepare`, a replacement may still be pending."""
        if self.request.command or not self.manifest.training:
            self.manifest.replaced = None
        self.manifest.save(self.store)
        housekeeping.delete_stale(self.store, self.manifest, self.request.force)

    def _kept_corpus(self, documents: Record) -> Record | None:
        manifest = self.manifest
        changed = first_difference(manifest.settings, self.settings.to_record(), CORPUS_SETTINGS)
        if changed or manifest.documents != documents["name"]:
            return None
        corpus = manifest.find_stage(self.store, "corpus")
        if not (corpus and self.request.inputs):  # without inputs, a job reads none of the user's files again
            return corpus
        if listed := self._word_list(corpus):
            first = Corpus(self.store, corpus).words[UNKNOWN + 1 :][: len(listed)]
            if first != listed or manifest.word_list not in (None, fingerprint(listed)):
                return None
        return self._unless_outdated(corpus, prepare.RECIPE)

    def _word_list(self, corpus: Record) -> list[str]:
        path = self.settings.dictionary.word_list
        return read_word_list(path, Normaliser.from_record(corpus["normaliser"])) if path else []

    def _unless_outdated(self, stage: Record | None, recipe: int) -> Record | None:
        """`--force` does a stage again if this release would do it otherwise."""
        return None if stage and self.request.force and stage.get("recipe", 1) != recipe else stage

    def _must_train_again(self, training: Training) -> bool:
        """`--force` repeats a finished or outdated training, but resumes its own interrupted one."""
        if not self.request.force:
            return False
        finished = self.manifest.last_round(self.store) and not self.manifest.replaced
        return bool(finished or training.get("recipe", 1) != planning.RECIPE)

    def _mention_recipe(self, training: Training) -> None:
        if training.get("recipe", 1) != planning.RECIPE:
            finished = self.manifest.last_round(self.store)
            outcome = "It stays as it is" if finished else "Its remaining rounds follow this release's"
            say(
                f"This run began with an earlier training recipe. {outcome}; --force trains again.",
                event="recipe",
            )

    def _drop_training(self, reason: str) -> None:
        manifest = self.manifest
        if manifest.has_trained(self.store):
            if not self.request.force:
                raise refusal(self.store, reason)
            manifest.replaced = manifest.replaced or self.at_start
        manifest.training = None
