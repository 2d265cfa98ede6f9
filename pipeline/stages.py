"""The stages of a job, in a locked run folder. Each skips what its records say is done."""

import json
import time
from dataclasses import replace

from ..breeding.history import read_rounds, winners
from ..breeding.plan import Origin, Plan
from ..breeding.rounds import Rounds
from ..breeding.units import load_state
from ..data.corpus import UNKNOWN, Corpus
from ..data.prepare import DocumentPlan, make_corpus, make_documents
from ..infra.messages import say
from ..infra.records import Record
from ..infra.runner import Runner
from ..infra.store import Store
from ..lm.vectors.run_export import is_exported, write_run_export
from .guards import CORPUS_SETTINGS, TRAINING_SETTINGS, refusal
from .manifest import STAGE_FOLDERS, Manifest
from .networks import copy_network
from .probing import Watcher
from .settings import Settings
from .status import describe_round
from .views import Views


class Stages:
    def __init__(self, manifest: Manifest, settings: Settings, runner: Runner, force: bool) -> None:
        self.manifest, self.settings, self.runner, self.store = manifest, settings, runner, runner.store
        self.force = force

    def take_origin(self, source: Store, network: Record) -> None:
        if not self.manifest.origin or self.manifest.origin["fingerprint"] != network["fingerprint"]:
            copy = copy_network(network, source, self.store, f"origin/{network['fingerprint']}")
            self._drop_training("holds a training that did not start from that origin")
            self.manifest.origin, self.manifest.corpus = {**copy, "location": source.uri}, None
            say(f"Continuing from {source.uri}.", event="origin")

    def documents(self, plan: DocumentPlan) -> Record:
        self.manifest.inputs, self.manifest.sources = plan.inputs_fingerprint, plan.sources
        return make_documents(plan, self.runner)

    def corpus(self, documents: Record) -> Record:
        origin = self.manifest.origin
        words = json.loads(self.store.fetch_verified(origin["words"]).read_bytes()) if origin else []
        return make_corpus(
            documents, self.settings.text, self.settings.dictionary, self.runner, words[UNKNOWN + 1 :]
        )

    def is_prepared(self, documents: Record) -> bool:
        """Whether the run's current corpus was made from these documents with these settings."""
        manifest = self.manifest
        return bool(manifest.corpus and manifest.documents == documents["name"]) and all(
            manifest.settings.get(key, value) == value
            for key, value in self.settings.to_record().items()
            if key.startswith(CORPUS_SETTINGS)
        )

    def adopt(self, documents: Record, corpus: Record | None) -> None:
        """Make these, and the job's settings, the run's current ones."""
        manifest = self.manifest
        name = corpus["name"] if corpus else manifest.corpus if self.is_prepared(documents) else None
        if (documents["name"], name) != (manifest.documents, manifest.corpus):
            self._drop_training("was trained on another corpus or dictionary")
            manifest.documents, manifest.corpus = documents["name"], name
        manifest.settings = self.settings.to_record()
        manifest.save(self.store)

    def train(self, command: str, views: Views, probe: Watcher | None) -> None:
        settings, manifest = self.settings, self.manifest
        corpus = Corpus(self.store, manifest.stage(self.store, "corpus"))
        breeding = (
            settings.breeding if command == "breed" else replace(settings.breeding, variants=1, winners=1)
        )
        origin = Origin(manifest.origin["words"], manifest.origin["checkpoint"]) if manifest.origin else None
        plan = Plan.of(corpus, settings.seed, settings.model, settings.train, breeding, origin)
        if not manifest.training or manifest.training["fingerprint"] != plan.fingerprint:
            self._drop_training("holds another training")
            manifest.training = {
                "fingerprint": plan.fingerprint,
                "folder": plan.folder,
                "command": command,
                "rounds": breeding.rounds,
                "variants": breeding.variants,
                "windows": plan.train.windows,
                "settings": settings.to_record(),
                "started": time.time(),
            }
            manifest.save(self.store)
        views.refresh()
        rounds = Rounds(plan, self.runner, settings.cluster.checkpoint_seconds)
        if probe and rounds.last:  # a job may have ended between a round and its probe
            probe(corpus, plan.folder, rounds.last)
        for finished in rounds.play():
            loss = winners(finished)[0]["loss"]
            say(describe_round(finished, breeding.rounds), event="round", round=finished["number"], loss=loss)
            if probe:
                probe(corpus, plan.folder, finished)
            views.refresh()
        if not is_exported(self.store, plan.fingerprint):
            self._export(corpus, plan, rounds.last or {})

    def _export(self, corpus: Corpus, plan: Plan, last: Record) -> None:
        deciding = CORPUS_SETTINGS + TRAINING_SETTINGS
        settings = self.settings.to_record() | {"train.windows": plan.train.windows}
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
            "settings": {key: value for key, value in settings.items() if key.startswith(deciding)},
            "lineage": lineage,
        }
        write_run_export(
            self.store, corpus, load_state(self.store, winners(last)[0]["file"]).weights.table, provenance
        )

    def _drop_training(self, reason: str) -> None:
        if not self.force and self.manifest.has_trained(self.store):
            raise refusal(self.store, reason)
        self.manifest.training = None

    def delete_stale(self) -> None:
        """What earlier inputs or settings left behind. Called only once a job has succeeded."""
        manifest = self.manifest
        current = [manifest.documents, manifest.corpus, manifest.origin and manifest.origin["words"]]
        folders = [name.rpartition("/")[0] for name in current if name] + [
            (manifest.training or {}).get("folder")
        ]
        kept = tuple(f"{folder}/" for folder in folders if folder)
        for stage in STAGE_FOLDERS:
            self.store.delete(*(name for name in self.store.names(stage) if not name.startswith(kept)))
