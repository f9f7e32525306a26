"""Flow diagrams of boxes and arrows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from vesselbook import palette
from vesselbook.figures.display import show_figure
from vesselbook.figures.plots import FIGURE_WIDTH

ROW_HEIGHT = 0.72  # inches
# Translucent, so that text in the page's colour is legible in light and dark mode.
BOX_COLOURS = {
    "data": to_rgba("grey", 0.15),
    "learned": to_rgba(palette.SERIES[0], 0.3),
    "fixed rule": to_rgba(palette.SERIES[1], 0.3),
}


class Box(NamedTuple):
    """A node of a diagram, centred at `x` (from 0 to 1) in `row` (from 0, down)."""

    x: float
    row: float
    text: str
    kind: Literal["data", "learned", "fixed rule"]


def show_diagram(
    boxes: Mapping[str, Box], chains: Sequence[Sequence[str]], caption: str
) -> None:
    """Show boxes, with an arrow between the consecutive names of each chain."""
    row_count = max(box.row for box in boxes.values()) + 1
    legend_rows = 0.6
    figure = Figure((FIGURE_WIDTH, ROW_HEIGHT * (row_count + legend_rows)))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, 1), ylim=(row_count + legend_rows - 0.5, -0.5))
    axes.set_axis_off()

    frames = {}
    for name, box in boxes.items():
        style = {
            "boxstyle": "round,pad=0.35",
            "facecolor": BOX_COLOURS[box.kind],
            "edgecolor": "grey",
        }
        text = axes.text(box.x, box.row, box.text, ha="center", va="center", bbox=style)
        frames[name] = text.get_bbox_patch()
    for chain in chains:
        for source, target in pairwise(chain):
            arrow = {
                "arrowstyle": "-|>",
                "color": "black",
                "patchA": frames[source],
                "patchB": frames[target],
            }
            tail = (boxes[source].x, boxes[source].row)
            head = (boxes[target].x, boxes[target].row)
            axes.annotate("", head, tail, arrowprops=arrow)

    kinds = dict.fromkeys(box.kind for box in boxes.values())
    handles = [Patch(fc=BOX_COLOURS[kind], ec="grey", label=kind) for kind in kinds]
    axes.legend(handles=handles, loc="lower center", ncols=len(kinds), frameon=False)
    show_figure(figure, caption)
