"""A map of some words and their neighbours: their unit vectors, projected on two principal components."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from ...infra.errors import require
from ...infra.storage.user_files import Location, parent_and_name
from ..arrays import unit
from ..table import Neighbours, Vectors

FORMATS = ("png", "svg", "pdf")
MOST_WORDS = 1000
CREATOR = "A word map by Wordbreed"  # in the file's metadata, so that only our own maps are drawn over
# Where a label may go, in points from its dot, in order of preference.
PLACES = [(x, y) for y in (2, -9, 12, -19, 22, -29) for x in (4, -4)]


def draw_map(vectors: Vectors, found: Mapping[str, Neighbours], to: Location) -> None:
    """Each word of `found` is in bold, and shares a colour with its neighbours."""
    store, name = parent_and_name(to)
    format = PurePosixPath(name).suffix.lower().lstrip(".")
    require(format in FORMATS, "plot", name, "end it in .png, .svg or .pdf")
    ours = not store.exists(name) or CREATOR.encode() in (store.read(name) or b"")
    require(
        ours, "plot", store.locate(name), "it exists and is not a map of Wordbreed's; choose another path"
    )
    groups = {word: group for group, word in enumerate(found)}
    asked_rows = set(map(vectors.row, found))
    rows: dict[str, int] = {}
    for group, neighbours in enumerate(found.values()):
        for word, _ in neighbours:
            if (row := vectors.lookup.index[word]) not in asked_rows and word not in groups:
                groups[word], rows[word] = group, row
    require(
        len(groups) <= MOST_WORDS, "plot", name, f"a map holds at most {MOST_WORDS:,} words; ask for fewer"
    )
    points = _project(np.vstack([vectors.vectors(list(found)), vectors.table[list(rows.values())]]))

    figure = Figure(figsize=(11, 8), dpi=130)
    axes = figure.add_axes((0.03, 0.03, 0.94, 0.94))
    axes.set_axis_off()
    axes.margins(0.1)
    colours = [colormaps["tab10"](group % 10) for group in groups.values()]
    axes.scatter(points[:, 0], points[:, 1], s=14, c=colours)
    axes.autoscale_view()
    taken: list[Bbox] = []
    for word, point, colour in zip(groups, points.tolist(), colours, strict=True):
        _label(axes, word, point, colour, word in found, taken)
    with store.writing(name) as path, rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, format=format, bbox_inches="tight", metadata={"Creator": CREATOR})


def _project(table: np.ndarray) -> np.ndarray:
    units = unit(table)
    left, sizes, _ = np.linalg.svd(units - units.mean(axis=0), full_matrices=False)
    return np.pad(left * sizes, ((0, 0), (0, 1)))[:, :2]  # the padding is for a table with one component


def _label(
    axes: Axes, word: str, point: Sequence[float], colour: Sequence[float], bold: bool, taken: list[Bbox]
) -> None:
    """Put a word beside its dot, in the first place where it covers no other."""
    style = {"color": colour, "fontsize": 12 if bold else 9, "fontweight": "bold" if bold else "normal"}
    label = axes.annotate(word, (point[0], point[1]), (0, 0), textcoords="offset points", parse_math=False)
    label.set(**style)
    for x, y in [*PLACES, PLACES[0]]:
        label.set(position=(x, y), horizontalalignment="left" if x > 0 else "right")
        box = label.get_window_extent()
        if not box.count_overlaps(taken):
            break
    taken.append(box)
