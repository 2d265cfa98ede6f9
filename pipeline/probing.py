"""The tagging probe on each round's winner. It only watches: training never reads its record."""

import time
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from ..breeding.history import FinishedRound, winners
from ..data.corpus.prepared import UNKNOWN, Corpus
from ..data.text.pieces import Pieces
from ..infra.errors import InputError, Stopped, WordbreedError
from ..infra.messages import redact, say
from ..infra.records import Record
from ..lm.model.state import load_state
from ..tagging.probe import Probe
from ..vectors.table import Vectors
from .exporting import as_composer
from .run_folder.probe_record import read_probe, write_probe
from .settings.schema import ProbeSettings


@dataclass(frozen=True)
class RoundProbe:
    probe: Probe
    file: str

    def score_round(self, corpus: Corpus, training: str, finished: FinishedRound) -> None:
        """Score a round's winner, unless that is done. Other labelled text starts the record anew."""
        probe, record, number = self.probe, read_probe(corpus.store, training), finished["number"]
        earlier = record["rounds"] if record and record["fingerprint"] == probe.fingerprint else []
        if earlier and earlier[-1]["round"] >= number:
            return
        try:
            result = probe.score(_winning_vectors(corpus, finished))
        except WordbreedError as error:
            if isinstance(error, Stopped):
                raise
            say(f"Round {number} was not probed. {error}", event="probe", level="warning")
            return
        title = f"{probe.task} {'F1' if result['metric'] == 'f1' else 'accuracy'}"
        record = {
            "fingerprint": probe.fingerprint,
            "file": PurePath(redact(self.file)).name,
            "title": title,
            "rounds": [*earlier, {"round": number, "score": result["score"], "finished": time.time()}],
        }
        write_probe(corpus.store, training, record)
        say(
            f"Round {number}: {title} {result['score']:.2f}",
            event="probe",
            round=number,
            score=result["score"],
        )


def open_probe(settings: ProbeSettings, saved: Record) -> RoundProbe | None:
    """Read `probe.file`. One that the run has read before may have moved, which must not stop a resume."""
    if not settings.file:
        return None
    try:
        return RoundProbe(Probe.of_file(settings.file, settings.task, settings.column or None), settings.file)
    except InputError as error:
        if saved.get("probe.file") != redact(settings.file):
            raise
        say(f"Rounds will not be probed. {error}", event="probe", level="warning")
        return None


def _winning_vectors(corpus: Corpus, finished: FinishedRound) -> Vectors:
    """The rows trained so far. Later words are spelled with n-grams, and later pieces with earlier ones."""
    state, size = load_state(corpus.store, winners(finished)[0]["file"]), finished["dictionary"] + UNKNOWN + 1
    table = state.weights.table[:size]
    if not corpus.pieces_model:
        return Vectors(corpus.words[:size], table, corpus.normaliser, composer=as_composer(state.ngrams))
    pieces = Pieces(corpus.pieces_model)
    later = [table[pieces.within(row, size)].mean(axis=0) for row in range(size, len(corpus.words))]
    return Vectors(corpus.words, np.vstack([table, *later]), corpus.normaliser, corpus.pieces_model)
