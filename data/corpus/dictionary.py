"""From merged counts to the vocabulary: a list of words, of which every stage is a prefix.

Words come by weighted count, ties by spelling, unless a word list gives the order. Then come the
stages of additions, and the words inherited from an earlier run join the last stage.
"""

from collections.abc import Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from ...infra.errors import InputError
from ...infra.records import Record
from ...infra.running.runner import Task
from ..artifacts import load_table, save_table
from ..settings import DictionarySettings
from ..tables import NUMBER, read_table
from ..text.normaliser import SPECIALS, Normaliser
from ..text.pieces import WORD_START, Pieces, train_pieces
from .counting import is_commonest, is_eligible
from .tokenising import rows_of

KEYS_TO_TRAIN_PIECES = 500_000
MOST_SURFACES = 2_000_000


def read_word_list(path: str, normaliser: Normaliser) -> list[str]:
    """The key of the first word on each line, so a table of words and counts will do."""
    try:
        table = read_table(path, 1, comments=False)
    except InputError as error:
        raise InputError(f"dictionary.word_list: {error}") from error
    header = {}
    if any(len(row.cells) > 1 for row in table.rows[:3]):  # a plain list may well start with the word `word`
        header = table.take_header({"word": ("word", "token", "form", "term")}, ["word"])
    if not header and table.ends_in_counts():
        table.skip_title(lambda row: NUMBER.fullmatch(row.cells[-1]) or row.cells[0] in SPECIALS)
    column = header.get("word", 0)
    words = [word for row in table.rows for word in row.cell(column).split()[:1] if word not in SPECIALS]
    if not words:
        raise InputError(f"dictionary.word_list, {path}, is empty. Give a file with a word on each line.")
    return list(dict.fromkeys(map(normaliser.key, words)))


def keys_wanted(settings: DictionarySettings, listed: int) -> int:
    """How far down any order of the keys the vocabulary may reach."""
    if settings.unit == "pieces":
        return KEYS_TO_TRAIN_PIECES
    return max(settings.sizes[-1], listed) + sum(settings.additions.values())


def choose_words(
    task: Task,
    folder: str,
    merged: Sequence[Record],
    settings: DictionarySettings,
    additions: Sequence[int],
    given: str,
) -> Record:
    """`given` is a table of keys: the word list, then those `inherited`."""
    store = task.store
    keys = pa.concat_tables(load_table(store, share["keys"]) for share in merged)
    table = load_table(store, given)
    flags = table["inherited"]
    listed, inherited = (table["key"].filter(mask) for mask in (pc.invert(flags), flags))
    model = None
    if settings.unit == "pieces":
        top = _ranked(keys, "weighted", KEYS_TO_TRAIN_PIECES)
        scale = 1 / min(top["weighted"][-1].as_py(), 1)
        counts = [round(weighted * scale) for weighted in top["weighted"].to_pylist()]
        with store.create(f"{folder}/pieces", ".model") as draft:
            draft.path.write_bytes(train_pieces(top["key"].to_pylist(), counts, settings.sizes[-1]))
            words = _joined(Pieces(draft.path.read_bytes()).words[len(SPECIALS) :])
        model = draft.name
    else:
        keys = keys.filter(is_eligible(keys, settings.min_count))
        words = listed or _ranked(keys, "weighted", settings.sizes[-1])["key"]
    if not words:
        raise InputError(
            f"No word occurs {settings.min_count} times. Lower dictionary.min_count, or add text."
        )
    sizes = [*(size for size in settings.sizes if size < len(words)), len(words)]
    for stage, more in enumerate(additions):
        new = keys.filter(pc.invert(pc.is_in(keys["key"], words)))
        words = _joined(words, _ranked(new, f"addition {stage}", more)["key"])
        sizes += [len(words)] if len(words) > sizes[-1] else []
    words = _joined(SPECIALS, words)
    if inherited:
        words = _joined(pc.unique(_joined(words, inherited)))
    return {
        "words": save_table(store, f"{folder}/scratch/words", pa.table({"word": words})),
        "sizes": [*(size + len(SPECIALS) for size in sizes[:-1]), len(words)],
        "pieces": model,
    }


def write_surfaces(task: Task, folder: str, merged: Sequence[Record], dictionary: Record) -> Record:
    """Store the spellings of the vocabulary's words that may be exported, commonest first."""
    forms = pa.concat_tables(load_table(task.store, share["forms"]) for share in merged)
    keys = forms["key"]
    if dictionary["pieces"]:  # a piece stands for a surface form only if it is the whole word
        keys = pc.utf8_replace_slice(keys, 0, 0, WORD_START)
    rows = rows_of(keys, load_table(task.store, dictionary["words"])["word"], -1)
    forms = forms.append_column("row", [rows]).select(["surface", "row", "count"]).filter(rows >= 0)
    return {"name": save_table(task.store, f"{folder}/surfaces", _ranked(forms, "count", MOST_SURFACES))}


def _joined(*lists: Sequence[str] | pa.ChunkedArray) -> pa.ChunkedArray:
    chunks = (each.chunks if isinstance(each, pa.ChunkedArray) else [each] for each in lists)
    return pa.chunked_array(list(chain(*chunks)), pa.large_string())


def _ranked(table: pa.Table, column: str, most: int) -> pa.Table:
    """By count, then by the spelling in the first column."""
    order = [(column, "descending"), (table.column_names[0], "ascending")]
    commonest = table.filter(is_commonest(table[column].to_numpy(), most))
    return commonest.sort_by(order).slice(0, most)
