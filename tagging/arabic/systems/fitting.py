"""`fit_arabic`: the best system that the resources allow, or the one that the settings name."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from ....infra.errors import InputError
from ....infra.messages import say
from ....infra.storage.store import Store
from ....vectors.table import Vectors
from ...features.arabic_spelling import fold
from ...features.gazetteer import Name
from ...schemes import spans_of
from ...sentence import Sentence
from ..features.groups import Features
from ..features.names import index_arabic_names
from ..projection.lists import Lists
from ..segments import is_analysed
from ..settings import NEED_ANALYSIS, ArabicSettings, groups_in
from .analyser import Analyser
from .base import NER, ArabicTagger, require_analysed
from .baseline import fit_frequencies
from .network import fit_network
from .selection import ClassifierTrials, fit_classifiers


@dataclass(frozen=True)
class ArabicResources:
    vectors: Sequence[Vectors] = ()
    gazetteers: Sequence[Sequence[Name]] = ()
    lists: Lists = field(default_factory=Lists)
    lexicon: dict[str, str] = field(default_factory=dict)
    """English glosses, by Arabic word."""
    analyser: Analyser | None = None

    def features(self, *, analysed: bool) -> Features:
        glosses = (self.analyser.glosses if self.analyser and not analysed else {}) | self.lexicon
        lexicon = {fold(word): gloss[0].isupper() for word, gloss in glosses.items()}
        return Features(list(map(index_arabic_names, self.gazetteers)), self.lists, lexicon, analysed)


def fit_arabic(
    train: Sequence[Sentence],
    dev: Sequence[Sentence] | None,
    settings: ArabicSettings,
    resources: ArabicResources,
    folder: Store | None = None,
) -> ArabicTagger:
    """Train an Arabic NER system. Sentences with no analysis get the analyser's, if the system uses one."""
    if len(train) < 2 or not any(spans_of(each.tags[NER]) for each in train):
        raise InputError("There is too little to learn from. Give two sentences or more, with entities.")
    system = settings.system
    if system == "best":
        system = "network" if resources.vectors else "classifiers"
    if resources.vectors and system != "network":
        say("Only the network uses --vectors.", level="warning")
    tagger: ArabicTagger
    if system == "frequency":
        tagger = fit_frequencies(train)
    else:
        wanted = groups_in(settings.network_features if system == "network" else settings.features)
        possible = resources.analyser is not None or all(map(is_analysed, train))
        features = resources.features(analysed=possible and bool(set(wanted) & set(NEED_ANALYSIS)))
        if features.analysed:
            require_analysed([*train, *(dev or ())], resources.analyser)
        elif possible:
            say("No feature here needs an analysis, so tagging will need none. See `network_features`.")
        groups = features.available(wanted)
        say(f"Training the {system} with {', '.join(groups) or 'no lists'}.")
        if system == "network":
            parts = {NER: train}, {NER: dev} if dev else None
            tagger = fit_network(*parts, settings.network, resources.vectors, features, groups, folder)
        else:
            trials = ClassifierTrials(train, dev, features, settings.dev_share)
            tagger = fit_classifiers(trials, groups, settings, with_dev=not dev)
        tagger.analyser = resources.analyser if features.analysed else None
    tagger.training = {**tagger.training, "system": system, "settings": asdict(settings)}
    return tagger
