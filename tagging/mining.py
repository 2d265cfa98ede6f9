"""A gazetteer mined from text: an NER model reads it, and each name gets the class that it mostly had."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..infra.errors import SettingsError
from .features.gazetteer import LONGEST_NAME
from .pipe import Item, Models, tag
from .schemes import spans_of

LEAST_COUNT, LEAST_SHARE = 2, 0.6


def mine_names(model: Models, texts: Iterable[Item]) -> Iterator[tuple[str, str]]:
    """Tag the texts, and yield the class and name of each entity that recurs. They are model-labelled."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in tag(model, texts):
        if "ner" not in sentence.tags:
            raise SettingsError("This model does not find named entities. Give one trained with --task ner.")
        for start, stop, label in spans_of(sentence.tags["ner"]):
            if stop - start <= LONGEST_NAME:
                counts[" ".join(sentence.words[start:stop]).lower()][label] += 1
    for name, labels in counts.items():
        [(label, count)] = labels.most_common(1)
        if count >= max(LEAST_COUNT, LEAST_SHARE * labels.total()):
            yield label, name
