"""Figures of edge refinement: one skeleton point's tangent and rays, and all edges."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from vesselbook import palette
from vesselbook.figures.panels import Window
from vesselbook.figures.plots import create_image_axes, show_axes
from vessellib.edge_aware.refinement import PARALLEL_RAY_OFFSETS_PX, Edges

SKELETON_COLOUR = palette.to_hex(palette.VESSEL)
NORMAL_COLOUR = palette.SERIES[1]
TANGENT_COLOUR = palette.SERIES[3]
RAY_LENGTH_PX = 7  # in the paper's search window of 15 pixels
MARGIN_PX = 5  # around that window


def plot_tangent(
    image: np.ndarray, point: np.ndarray, neighbours: np.ndarray, tangent: np.ndarray
) -> None:
    """Plot a skeleton `point`, its (N, 2) `neighbours`, its tangent and its normal."""
    axes = _create_point_axes(image, point)
    normal = tangent[::-1] * [1, -1]
    _plot_segment(axes, point, tangent, color=TANGENT_COLOUR, label="tangent τ")
    _plot_segment(axes, point, normal, color=NORMAL_COLOUR, label="normal n")
    label = "skeleton points in the search window"
    axes.plot(*neighbours.T[::-1], "o", ms=4, color=SKELETON_COLOUR, label=label)
    show_axes(axes, "The tangent and the normal at the worked example's point.")


def plot_rays(gradient: np.ndarray, point: np.ndarray, tangent: np.ndarray) -> None:
    """Plot the parallel rays of one skeleton `point` on the Sobel map `gradient`."""
    axes = _create_point_axes(gradient, point)
    normal = tangent[::-1] * [1, -1]
    for offset in PARALLEL_RAY_OFFSETS_PX:
        label = "rays along the normal" if offset == 0 else "_parallel ray"
        centre = point + offset * tangent
        _plot_segment(axes, centre, normal, color=NORMAL_COLOUR, label=label)
    axes.plot(*point[::-1], "o", color=SKELETON_COLOUR, label="skeleton point p")
    show_axes(axes, "The rays of one skeleton point, on the Sobel map.")


def plot_edges(image: np.ndarray, edges: Edges, window: Window, caption: str) -> None:
    """Plot the skeleton points in `window`, with every second normal to its edges."""
    axes = create_image_axes(image, window)
    endpoints = edges.points[:, None] + edges.directions * edges.distances[..., None]
    normals = LineCollection(
        list(endpoints[::2, :, ::-1]),
        colors=NORMAL_COLOUR,
        linewidth=0.8,
        label="normal, out to both boundaries",
        rasterized=True,
    )
    axes.add_collection(normals)
    axes.plot(
        *edges.points.T[::-1],
        ".",
        markersize=3,
        color=SKELETON_COLOUR,
        label="skeleton point",
        rasterized=True,
    )
    show_axes(axes, caption)


def _create_point_axes(image: np.ndarray, point: np.ndarray) -> Axes:
    """Return axes that show the search window of `point`, with a margin."""
    top, left = point - RAY_LENGTH_PX - MARGIN_PX
    bottom, right = point + RAY_LENGTH_PX + MARGIN_PX + 1
    return create_image_axes(image, (slice(top, bottom), slice(left, right)))


def _plot_segment(
    axes: Axes, centre: np.ndarray, direction: np.ndarray, color: str, label: str
) -> None:
    """Plot a line from `centre`, for `RAY_LENGTH_PX` along ± `direction`."""
    ends = centre + np.outer([-RAY_LENGTH_PX, RAY_LENGTH_PX], direction)
    axes.plot(*ends.T[::-1], color=color, label=label)
