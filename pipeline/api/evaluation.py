"""`evaluate`: the vectors' own measures and, beside them, the tagging probe."""

from collections.abc import Sequence

from ...infra.records import Record
from ...infra.storage.user_files import Location
from ...tagging.probe import Probe
from ...vectors.evaluation import comparison
from ...vectors.table import Vectors


def evaluate(
    *vectors: Vectors | Location,
    similarity: Sequence[Location] = (),
    analogies: Sequence[Location] = (),
    text: Sequence[Location] = (),
    tagging: Sequence[Location] = (),
    task: str | None = None,
    column: int | str | None = None,
) -> list[Record]:
    """A result for each of `vectors`. With no files, the three sets that gensim ships.

    `tagging` has labelled files; `task` and `column` choose their tags.
    """
    probes = {name: Probe.of_file(path, task, column).score for name, path in comparison.named(tagging)}
    return comparison.evaluate(*vectors, similarity=similarity, analogies=analogies, text=text, probes=probes)
