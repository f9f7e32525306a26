"""Figures of Dijkstra's algorithm: its result on a small grid, and its front."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.patches import Rectangle
from scipy.ndimage import binary_dilation
from skimage.graph import MCP_Geometric

from vesselbook import palette
from vesselbook.figures.panels import Window, show_panels
from vesselbook.figures.plots import create_axes, show_axes
from vesselbook.figures.rendering import render_normalised_image
from vessellib.scribbles.paths import Point

FRONT_FRACTIONS = (0.25, 0.5, 0.75, 1)  # of the distance to the end
FRONT_LEGEND = {
    "settled": palette.PREDICTION,
    "in the queue": palette.FALSE_POSITIVE,
    "clicks and path": palette.VESSEL,
}
SETTLED_OPACITY = 0.45
CLICK_RADIUS_PX = 2


def plot_grid_search(
    cost: np.ndarray, settled: Mapping[Point, float], path: Sequence[Point]
) -> None:
    """Plot each cell's `cost`, the distances of the `settled` cells, and `path`."""
    height, width = cost.shape
    axes = create_axes(
        xlabel="column",
        ylabel="row",
        xticks=range(width),
        yticks=range(height),
        xlim=(-0.5, width - 0.5),
        ylim=(height - 0.5, -0.5),
    )
    axes.grid(False)
    for (row, column), value in np.ndenumerate(cost):
        fill = ("grey", 0.4 * value)
        corner = (column - 0.5, row - 0.5)
        axes.add_patch(Rectangle(corner, 1, 1, facecolor=fill, edgecolor="grey"))
        axes.text(column - 0.45, row - 0.25, f"c = {value:g}", size="small")
        if (row, column) in settled:
            distance = f"D = {settled[row, column]:.2f}"
            axes.text(column - 0.45, row + 0.4, distance, size="small", weight="bold")
    rows, columns = np.transpose(path)
    axes.plot(columns, rows, "o-", alpha=0.7, label="shortest path")
    show_axes(
        axes,
        "Each pixel's cost c, and each settled pixel's distance D from the top left "
        "corner. The search ended before it settled the other pixels.",
    )


def show_search_front(
    normalised: np.ndarray, cost: np.ndarray, path: np.ndarray, window: Window
) -> None:
    """Show four states of the search that finds the (N, 2) `path` on `cost`."""
    distances, _ = MCP_Geometric(cost).find_costs([path[0]])
    end_distance = distances[*path[-1]]
    is_click = np.zeros(cost.shape, bool)
    is_click[*path[[0, -1]].T] = True
    is_click = binary_dilation(is_click, iterations=CLICK_RADIUS_PX)

    panels = {}
    for fraction in FRONT_FRACTIONS:
        # Pixels settle in order of distance, and each one enqueues its neighbours.
        is_settled = distances <= fraction * end_distance
        is_queued = binary_dilation(is_settled, np.ones((3, 3))) & ~is_settled
        rgb = render_normalised_image(normalised)
        tint = SETTLED_OPACITY * np.array(FRONT_LEGEND["settled"])
        rgb[is_settled] = (1 - SETTLED_OPACITY) * rgb[is_settled] + tint
        rgb[is_queued] = FRONT_LEGEND["in the queue"]
        rgb[is_click] = FRONT_LEGEND["clicks and path"]
        if is_settled[*path[-1]]:
            rgb[*path.T] = FRONT_LEGEND["clicks and path"]
        panels[f"{is_settled.sum():,} pixels settled"] = rgb
    show_panels(
        panels,
        "The search from the left click, at a quarter, a half, three quarters and all "
        "of the distance to the right click. It also spreads outside this window.",
        legend=FRONT_LEGEND,
        window=window,
        columns=2,
    )
